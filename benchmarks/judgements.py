"""Scores from comparisons alone, against choix's Bradley–Terry fit: accuracy, and then speed.

Each FOLDER holds `pairs.csv` (winner, loser, judge) and `items.csv`, whose columns are `item` first
and the true value last. The comparisons are split into five folds. choix is given the best of four
penalties, chosen on the test folds. The timed log is synthetic.

    python benchmarks/judgements.py [FOLDER ...] [--comparisons 1000000] [--rounds 100]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import choix
import numpy as np
import pandas as pd
from scipy.stats import spearmanr

import weaklabel as wl

PENALTIES, ITEMS = (0.001, 0.01, 0.1, 1.0), 200


def measured(score, ends, truth):
    """The share of unseen comparisons that are called right, and Spearman's ρ with the truth."""
    fold, right = np.random.default_rng(0).permutation(len(ends)) % 5, []
    for k in range(5):
        right += list(np.sign(score(fold != k)[ends[fold == k]] @ [1, -1]) / 2 + 0.5)
    return np.mean(right), spearmanr(score(fold >= 0), truth)[0]


def accuracy(folder):
    items, pairs = (pd.read_csv(folder / name) for name in ("items.csv", "pairs.csv"))
    position = pd.Index(items["item"]).get_indexer
    ends = np.column_stack([position(pairs[side]) for side in ("winner", "loser")])
    truth = items.iloc[:, -1]

    def ours(seen):
        model = wl.autotune(items[["item"]], id="item", pairs=pairs[seen], trials=1, jobs=1)
        return model.estimates["prediction"].to_numpy()

    def theirs(alpha):
        return lambda seen: choix.ilsr_pairwise(len(items), ends[seen].tolist(), alpha, tol=1e-5)

    peer = np.max([measured(theirs(alpha), ends, truth) for alpha in PENALTIES], axis=0)
    for name, (called, rho) in {"weaklabel": measured(ours, ends, truth), "choix": peer}.items():
        print(f"{folder.name}, {name}: {called:.2%} called, Spearman {rho:.4f}", flush=True)


def speed(count, rounds):
    random = np.random.default_rng(0)
    worth, left = random.normal(size=ITEMS), random.integers(ITEMS, size=count)
    right = (left + random.integers(1, ITEMS, count)) % ITEMS
    won = worth[left] - worth[right] + random.logistic(size=count) > 0
    names = np.array([f"model-{k}" for k in range(ITEMS)])
    log = {"model_a": names[left], "model_b": names[right]}
    with tempfile.TemporaryDirectory() as folder:
        path, run = Path(folder, "log.csv"), Path(folder, "run")
        pd.DataFrame(log | {"winner": np.where(won, "model_a", "model_b")}).to_csv(
            path, index=False
        )
        began = time.perf_counter()
        command = [sys.executable, "-m", "weaklabel", "fit", "--pairs", path, "--out", run]
        subprocess.run(command, check=True, capture_output=True)
        seconds = time.perf_counter() - began
        found = pd.read_csv(run / "estimates.csv").set_index("item").loc[names]
    standard = (worth - worth.mean()) / worth.std()
    held = np.mean((found["lower"] <= standard) & (standard <= found["upper"]))
    print(f"weaklabel, the whole command: {seconds:.1f} s; its bands hold {held:.0%}", flush=True)
    ends = np.column_stack([np.where(won, left, right), np.where(won, right, left)])
    began = time.perf_counter()
    for k in range(rounds + 1):  # choix's quickest way in is a matrix of wins
        wins = np.bincount((random.choice(ends, count) if k else ends) @ [ITEMS, 1], None, ITEMS**2)
        choix.ilsr_pairwise_dense(wins.reshape(ITEMS, ITEMS).astype(float))
    print(
        f"choix on a matrix of wins, {rounds} bootstrap rounds: {time.perf_counter() - began:.1f} s"
    )
    began = time.perf_counter()
    choix.ilsr_pairwise(ITEMS, ends.tolist())
    once = time.perf_counter() - began
    print(f"choix on the pairs: {once:.1f} s a fit, so {once * (rounds + 1):.0f} s with the rounds")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="*", metavar="FOLDER")
    parser.add_argument("--comparisons", type=int, default=1_000_000, help="0 skips the timing")
    parser.add_argument("--rounds", type=int, default=100)
    options = parser.parse_args()
    for folder in options.folders:
        accuracy(folder)
    if options.comparisons:
        speed(options.comparisons, options.rounds)


if __name__ == "__main__":
    main()
