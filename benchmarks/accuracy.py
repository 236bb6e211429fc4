"""Score the installed `weaklabel` command against its peers. docs/accuracy.md gives the method.

Flags that are not listed here go on to `weaklabel fit`, which is how ablations are run.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy_tasks import KEY, PEER_SECONDS, PEERS, Task, add_choices, chosen


def write_task(task: Task, folder: Path) -> list[str]:
    """Write the files that a user would have, and return the flags that name the labels."""
    train, flags = task.train.assign(row_id=np.arange(len(task.train))), ["--id", "row_id"]
    if task.lower is not None:
        train = train.assign(y_lower=task.lower, y_upper=task.upper)
        flags += ["--lower", "y_lower", "--upper", "y_upper"]
    if task.exact is not None:
        train = train.assign(y_exact=task.exact)
        flags += ["--target", "y_exact"]
    if task.pairs is not None:
        pairs = pd.DataFrame(task.pairs, columns=["winner", "loser"])
        pairs.to_csv(folder / "pairs.csv", index=False)
        flags += ["--pairs", "pairs.csv"]
    if task.quantiles:
        flags += ["--quantiles", ",".join(f"{p}={q}" for p, q in task.quantiles.items())]
    train.to_csv(folder / "train.csv", index=False)
    task.test.to_csv(folder / "test.csv", index=False)
    return [*flags, "--bounds", "0,inf"]


def measure_ours(task: Task, extra: list[str]) -> dict[str, float]:
    """Fit and predict through the command line."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def call(*args: str) -> None:
            command = [sys.executable, "-m", "weaklabel", *args]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            if done.returncode:
                sys.exit(f"{task.dataset}/{task.scenario}: {done.stderr.strip()[-400:]}")

        flags, began = write_task(task, folder), time.perf_counter()
        call("fit", "train.csv", *flags, "--out", "run", *extra)
        wall = time.perf_counter() - began
        call("predict", "run", "test.csv", "--out", "out.csv")
        out = pd.read_csv(folder / "out.csv")
        summary = json.loads((folder / "run" / "summary.json").read_text())
    return grade(task, out, summary) | {"wall": wall}


def measure_in_python(task: Task, budget: float) -> dict[str, float]:
    """Fit and predict through `autotune`, in this process."""
    import weaklabel as wl

    began = time.perf_counter()
    model = wl.autotune(task.train, **task.labels(), budget=budget)
    wall = time.perf_counter() - began
    return grade(task, model.predict_frame(task.test), model.summary) | {"wall": wall}


def grade(task: Task, out: pd.DataFrame, summary: dict) -> dict[str, float]:
    error = task.error(out["prediction"].to_numpy())
    inside = (out["lower"] <= task.y_test) & (task.y_test <= out["upper"])
    rmse = np.sqrt(error * np.var(task.y_test))
    low, high = summary.get("estimated_rmse_range", (np.nan, np.nan))
    return {
        "ours": error,
        "cover90": inside.mean(),
        "rmse_claim": summary["estimated_rmse"] / rmse,
        "holds": low <= rmse <= high,
        "ratio": high / low,
    }


def report(table: pd.DataFrame) -> None:
    excess = table[["ours", "peer"]].sub(table["oracle"], axis=0).clip(lower=0)
    by_scenario, excess = excess.groupby("scenario").sum(), excess.sum()
    print(table.round(3).to_string())
    print("gain by scenario:", (by_scenario.peer / by_scenario.ours).round(2).to_dict())
    print(
        f"gain {excess['peer'] / max(excess['ours'], 1e-9):.2f}x, "
        f"wins {(table.ours <= table.peer).sum()}/{len(table)}, "
        f"worst task {(table.ours / table.peer).max():.2f}x its peer, "
        f"bands right in {table.cover90.between(0.86, 0.94).sum()} "
        f"(least {table.cover90.min():.2f}), "
        f"RMSE claim right in {table.rmse_claim.between(0.85, 1.15).sum()}, "
        f"range holds in {table.holds.sum()} (median ratio {table.ratio.median():.2f}), "
        f"slowest fit {table.wall.max():.1f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add_choices(parser)
    parser.add_argument("--budget", type=float, default=PEER_SECONDS, help="seconds a task")
    parser.add_argument("--trials", help="a count in place of the budget")
    parser.add_argument("--python", action="store_true", help="call autotune, not the command")
    parser.add_argument("--out", help="a CSV file for each task's figures")
    args, extra = parser.parse_known_args()
    extra += ["--trials", args.trials] if args.trials else ["--budget", str(args.budget)]
    stored, rows = pd.read_csv(PEERS, index_col=KEY), {}
    for task in chosen(args):
        key = task.dataset, task.scenario
        ours = measure_in_python(task, args.budget) if args.python else measure_ours(task, extra)
        rows[key] = ours | dict(stored.loc[key])
        print(*key, f"{ours['ours']:.3f}", file=sys.stderr)
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(KEY)
    report(table)
    if args.out:
        table.to_csv(args.out)


if __name__ == "__main__":
    main()
