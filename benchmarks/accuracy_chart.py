"""Draw the README's chart from files that `accuracy.py --out` wrote, one for each budget.

python benchmarks/accuracy_chart.py 1s.csv 3s.csv 10s.csv
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from accuracy_tasks import PEER_SECONDS

CHART = Path(__file__).parents[1] / "docs" / "error-and-time.svg"
OURS, THEIRS = "#1f6fb2", "#b3541e"


def main(paths: list[str]) -> None:
    runs = [pd.read_csv(path) for path in paths]
    seconds = [run["wall"].mean() for run in runs]
    ours = [(run["ours"] - run["oracle"]).clip(lower=0).mean() for run in runs]
    peer = (runs[0]["peer"] - runs[0]["oracle"]).clip(lower=0).mean()
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 11})
    figure, axes = plt.subplots(figsize=(7, 3.4), layout="constrained")
    axes.plot(seconds, ours, "o-", color=OURS)
    axes.axhline(peer, color=THEIRS, linestyle=":")
    axes.plot(PEER_SECONDS, peer, "s", color=THEIRS)
    label = {"ha": "right", "textcoords": "offset points"}
    axes.annotate("weaklabel", (seconds[-1], ours[-1]), (0, -18), color=OURS, **label)
    name = "the best of XGBoost, CatBoost and lifelines in each task"
    axes.annotate(name, (PEER_SECONDS, peer), (0, 8), color=THEIRS, **label)
    axes.set(xscale="log", xlabel="Seconds a fit", ylabel="Mean excess error", ylim=(0, 1.2 * peer))
    axes.set_xticks([1, 3, 10, 30], ["1", "3", "10", "30"])
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(CHART, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))


if __name__ == "__main__":
    main(sys.argv[1:])
