"""The appliances energy experiment of Nambu, Kohjima and Yamamoto: an LSTM on 2-step windows.

The data is "Appliances energy prediction" (Candanedo, Feldheim and Deramaix, 2017), published in
the UCI Machine Learning Repository as energydata_complete.csv.
"""

import numpy as np
import pandas as pd
from sweeps import Experiment, draw_pairs, parser

from weaklabel_plugins.models.lstm import LSTM

arguments = parser(__doc__)
arguments.add_argument("data", help="the path of energydata_complete.csv")
options = arguments.parse_args()
table = pd.read_csv(options.data).drop(columns="date")
y = table.pop("Appliances").to_numpy(float)[1:]
steps = ((table - table.mean()) / table.std()).to_numpy()
X = np.stack([steps[:-1], steps[1:]], axis=1)

pairs = draw_pairs(y, 4096, np.random.default_rng(0))
Experiment(X, y, pairs, LSTM, {"width": 2, "epochs": 256}, options).run(
    batches=2 ** np.arange(6, 13),
    converged={"rate": 0.05, "epochs": 128},
    unseen=np.arange(len(y) * 4 // 5, len(y)),  # the last fifth in time
)
