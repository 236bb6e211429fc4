"""The share of test rows whose predicted median lies inside their interval, on published folds.

The ten ChIP-seq tables are those of Barnwal, Cho and Hocking (2022), from Hocking et al. (2017),
published in the GitHub repository hcho3/XGBoostAFTPaperCode. Give each as a CSV file with its
features and the columns sequenceID, y_lower, y_upper and fold.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import weaklabel as wl


def inside(table, fold, trials):
    train, test = table[table.fold != fold], table[table.fold == fold]
    model = wl.autotune(
        train, lower="y_lower", upper="y_upper", drop=["sequenceID", "fold"], trials=trials
    )
    median = model.predict_quantiles(test, [0.5])[:, 0]
    return np.mean((test.y_lower <= median) & (median <= test.y_upper))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--trials", type=int, default=8)
    args, shares = parser.parse_args(), []
    for path in args.files:
        table = pd.read_csv(path)
        shares.append(np.mean([inside(table, fold, args.trials) for fold in table.fold.unique()]))
        print(f"{shares[-1]:6.1%}  {path}", flush=True)
    print(f"{np.mean(shares):6.1%}  mean")


if __name__ == "__main__":
    main()
