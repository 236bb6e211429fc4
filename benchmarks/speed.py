"""Speed and memory, beside the peers in the same run. All the data is synthetic.

lifelines needs pandas 2 and CatBoost has no build for Python 3.15, so they get an environment of
their own. Only the cases `linear` and `pairs` need it:

    python3.14 -m venv peers && peers/bin/pip install lifelines catboost
    python benchmarks/speed.py [CASE ...] [--peers peers/bin/python] [--scale 1]

It prints a Markdown table. Run it on an idle machine. A `--scale` below 1 shrinks rows and
budgets, which checks the script and says nothing about the targets.
"""

import argparse
import os
import platform
import sys
import tempfile
import time
from pathlib import Path

import speed_calls
import speed_peers
import speed_scale
from speed_tools import Bench

CASES = {
    case.__name__: case
    for case in (
        speed_peers.linear,
        speed_peers.trees,
        speed_peers.pairs,
        speed_peers.kernel,
        speed_peers.lstm,
        speed_scale.budget,
        speed_scale.large_intervals,
        speed_scale.huge,
        speed_scale.large_pairs,
        speed_scale.growth,
        speed_scale.predict,
        speed_scale.driver,
        speed_calls.calls,
        speed_calls.encoders,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--scale", type=float, default=1.0, help="a factor on rows and budgets")
    parser.add_argument(
        "--peers", default=sys.executable, help="a Python that has lifelines and CatBoost"
    )
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"unknown cases {sorted(unknown)}. Choose from {', '.join(CASES)}")
    print(f"{platform.platform()}, {os.cpu_count()} cores, scale {args.scale:g}\n")
    print("| Case | Work | Measured | Target | Met |\n|---|---|---|---|---|")
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.scale, Path(folder), args.peers)
        for name in args.cases or CASES:
            for row in CASES[name](bench):
                met = "" if row.met is None else "yes" if row.met else "**no**"
                print(
                    f"| {name} | {row.work} | {row.measured} | {row.target} | {met} |", flush=True
                )
    print(f"\nIn all, {time.perf_counter() - began:.0f} s.")


if __name__ == "__main__":
    main()
