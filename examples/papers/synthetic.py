"""The synthetic experiment of Nambu, Kohjima and Yamamoto: pairs, quantiles and a tiny network."""

import numpy as np
from scipy.special import expit
from sweeps import Experiment, draw_pairs, parser

from weaklabel_plugins.models.mlp import MLP

options = parser(__doc__).parse_args()
rng = np.random.default_rng(0)
X = rng.uniform(-1, 1, (2000, 2))
y = expit(X @ np.array([[2, -1.5], [1.5, -2]]).T + [0.5, -0.5]) @ [2, -2]
y += rng.uniform(0, 0.3, 20)[rng.integers(20, size=len(y))]  # each of 20 groups has an offset

network = {"width": 2, "depth": 1, "activation": "sigmoid", "epochs": 64}
Experiment(X, y, draw_pairs(y, 1024, rng), MLP, network, options).run(
    batches=2 ** np.arange(6, 11),
    converged={"rate": 0.03, "epochs": 256},
    unseen=np.arange(1600, 2000),
)
