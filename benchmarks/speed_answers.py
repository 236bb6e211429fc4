"""Wall times of `stats`, `impute`, `predict` for decisions and `explain`.

Each runs on a synthetic CSV file of income brackets with six features, through Python (after a
first call has done the imports) and through the command line (a whole process).

    python benchmarks/speed_answers.py [--rows 1000 200000]
"""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd

import weaklabel as wl

SIDES = np.array([0, 15, 25, 35, 50, 75, 100, 150, np.inf])
LABELS = {"lower": "low", "upper": "high"}
CALLS = {
    "stats": {**LABELS, "by": "region", "below": 20},
    "impute": {**LABELS, "draws": 20},
    "predict": {**LABELS, "levels": "0.5,0.95", "above": 60, "keep": "region"},
    "explain": {},
}


def write(rows, path):
    rng = np.random.default_rng(rows)
    X, region = rng.normal(size=(rows, 5)), rng.integers(4, size=rows)
    y = np.exp(3.7 + X @ [0.3, 0.2, 0.1, 0, 0] + 0.1 * region + rng.normal(0, 0.5, rows))
    box, names = np.searchsorted(SIDES, y), np.array(["north", "east", "south", "west"])
    table = pd.DataFrame(X.round(3)).add_prefix("x")
    table.assign(region=names[region], low=SIDES[box - 1], high=SIDES[box]).to_csv(
        path, index=False
    )


def seconds(call, *args, **keywords):
    began = time.perf_counter()
    call(*args, **keywords)
    return round(time.perf_counter() - began, 2)


def main(sizes):
    write(1000, "small.csv")
    model = wl.autotune("small.csv", **LABELS, trials=8, out="run")
    functions = [wl.stats, wl.impute, model.predict_frame, model.explain]
    print(f"The model is {model.summary['model']}, of {len(model.blend.members)} members.")
    print("| Command | Rows | Python, s | Command line, s |\n|---|---|---|---|")
    for rows in sizes:
        write(rows, "data.csv")
        for (name, keywords), function in zip(CALLS.items(), functions, strict=True):
            function("small.csv", **keywords)
            flags = [f"--{key}={value}" for key, value in keywords.items()]
            run = ["run"] * (name in ("predict", "explain"))
            line = [
                sys.executable,
                "-m",
                "weaklabel",
                name,
                *run,
                "data.csv",
                *flags,
                "--out=o.csv",
            ]
            ours = seconds(function, "data.csv", **keywords)
            whole = seconds(subprocess.run, line, check=True, capture_output=True)
            print(f"| `{name}` | {rows:,} | {ours} | {whole} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 200_000])
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main(parser.parse_args().rows)
