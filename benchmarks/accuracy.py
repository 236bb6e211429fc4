"""Score the installed `weaklabel` command against its peers. docs/accuracy.md gives the method.

Flags that are not listed here go on to `weaklabel fit`, which is how ablations are run.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy_tasks import SCENARIOS, SUITES, Task, tasks

KEY = ["dataset", "scenario"]
PEERS = Path(__file__).with_name("accuracy_peers.csv")
PEER_SECONDS = 30


def measure_peers(task: Task) -> dict[str, object]:
    """The oracle's error, and that of the best peer with hindsight."""
    from accuracy_peers import oracle, peers_for

    warnings.simplefilter("ignore")
    errors = {}
    for peer in peers_for(task.scenario):
        try:
            errors[peer.__name__] = np.nanmin([task.error(p) for p in peer(task, PEER_SECONDS)])
        except Exception as error:  # a peer that fails does not compete
            print(task.dataset, task.scenario, peer.__name__, repr(error)[:80], file=sys.stderr)
    best = min(errors, key=errors.get)
    ceiling = min(map(task.error, oracle(task, PEER_SECONDS)))
    return {"oracle": ceiling, "peer": errors[best], "peer_name": best}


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
    claim = summary["estimated_rmse"] / np.sqrt(error * np.var(task.y_test))
    return {"ours": error, "cover90": inside.mean(), "rmse_claim": claim}


def report(table: pd.DataFrame) -> None:
    excess = table[["ours", "peer"]].sub(table["oracle"], axis=0).clip(lower=0).sum()
    print(table.round(3).to_string())
    print(
        f"gain {excess['peer'] / max(excess['ours'], 1e-9):.2f}x, "
        f"wins {(table.ours <= table.peer).sum()}/{len(table)}, "
        f"worst task {(table.ours / table.peer).max():.2f}x its peer, "
        f"bands right in {table.cover90.between(0.86, 0.94).sum()} "
        f"(least {table.cover90.min():.2f}), "
        f"RMSE claim right in {table.rmse_claim.between(0.85, 1.15).sum()}, "
        f"slowest fit {table.wall.max():.1f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--suite", choices=SUITES, default="development")
    parser.add_argument("--datasets", nargs="+", help="only these tables of the suite")
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=SCENARIOS)
    parser.add_argument("--budget", type=float, default=PEER_SECONDS, help="seconds a task")
    parser.add_argument("--trials", help="a count in place of the budget")
    parser.add_argument("--python", action="store_true", help="call autotune, not the command")
    parser.add_argument("--measure-peers", action="store_true", help="do not use stored figures")
    args, extra = parser.parse_known_args()
    extra += ["--trials", args.trials] if args.trials else ["--budget", str(args.budget)]
    suite = SUITES[args.suite]
    suite = {name: suite[name] for name in args.datasets or suite}
    stored, rows = pd.read_csv(PEERS, index_col=KEY), {}
    for task in tasks(suite, tuple(args.scenarios)):
        key = task.dataset, task.scenario
        ours = measure_in_python(task, args.budget) if args.python else measure_ours(task, extra)
        rows[key] = ours | (measure_peers(task) if args.measure_peers else dict(stored.loc[key]))
        print(*key, f"{ours['ours']:.3f}", file=sys.stderr)
    report(pd.DataFrame.from_dict(rows, orient="index").rename_axis(KEY))


if __name__ == "__main__":
    main()
