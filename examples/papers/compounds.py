"""The compound experiment of Kashima, Yamasaki, Saigo and Inokuchi, on other molecules.

The paper's own 59 compounds were not available. `--esol` applies its "clearly inactive" protocol
to solubilities (Delaney, 2004), published as datasets/delaney-processed.csv in the repository
github.com/deepchem/deepchem. `--aromatase` uses real qualifiers: the IC50s of the target
CHEMBL1978, published by ChEMBL (EMBL-EBI), as a CSV with the columns canonical_smiles,
standard_relation and standard_value in nM.
"""

import itertools
from functools import partial

import numpy as np
import pandas as pd
from intervals import baselines, parser, report, tuned

from weaklabel_plugins.encoders.smiles import Smiles

GAMMAS = (0.1, 0.5, 2.0)


def split(smiles, truth, labels, seed, size=None):
    """Hold out a fifth of the molecules, or all but `size`. `truth` is each row's bounds."""
    rng = np.random.default_rng(seed)
    names, molecule = np.unique(smiles, return_inverse=True)
    molecule = rng.permutation(len(names))[molecule]
    train = molecule < (size or 0.8 * len(names))
    encoder = Smiles()
    encoder.fit(list(smiles[train]))
    X = encoder.transform(list(smiles)).sign()  # binary, as in the paper, and sparse
    data = X[train], *labels(train, rng), X[~train], molecule[train], GAMMAS
    methods = {
        "EM": partial(tuned, *data),
        "EM, the paper's σ": partial(tuned, *data, sigma="paper"),
    }
    return baselines(*data) | methods, *truth[:, ~train]


def esol(table):
    y = table["measured log solubility in mols per litre"].to_numpy()

    def labels(train, rng):
        """Half of the lowest third are known only to be at most that third's top value."""
        top = np.quantile(y[train], 1 / 3)
        low = np.flatnonzero(y[train] <= top)
        hidden = np.isin(np.arange(train.sum()), rng.permutation(low)[: len(low) // 2])
        return np.where(hidden, -np.inf, y[train]), np.where(hidden, top, y[train])

    return partial(split, table["smiles"].str.strip().to_numpy(), np.array([y, y]), labels)


def aromatase(table):
    table = table.dropna(subset=["canonical_smiles", "standard_relation"])
    table = table[(table["standard_value"] > 0) & (table["standard_relation"] != "~")]
    y, relation = 9 - np.log10(table["standard_value"].to_numpy()), table["standard_relation"]
    lower = np.where(relation.str.contains(">"), -np.inf, y)  # a higher IC50 is a lower pIC50
    upper = np.where(relation.str.contains("<"), np.inf, y)
    smiles, truth = table["canonical_smiles"].to_numpy(), np.array([lower, upper])
    return partial(split, smiles, truth, lambda train, rng: truth[:, train])


arguments = parser(__doc__, splits=5)
arguments.add_argument("--esol", help="the path of delaney-processed.csv")
arguments.add_argument("--aromatase", help="the path of the CHEMBL1978 table")
arguments.add_argument("--molecules", type=int, help="train on this many; the paper had 59")
options = arguments.parse_args()
if not (options.esol or options.aromatase):
    arguments.error("give --esol, --aromatase or both")
for read, path in ((esol, options.esol), (aromatase, options.aromatase)):
    if path:
        make = partial(read(pd.read_csv(path)), size=options.molecules)
        report(read.__name__, map(make, itertools.count()), options)
