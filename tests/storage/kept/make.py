"""Write the run folders that tests keep for the current format, from synthetic data.

Run it once when `FORMAT` rises, with that number as its argument, and keep the earlier folders.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import weaklabel as wl

ROWS = 80


def runs():
    """The table, and the keywords of each run."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=ROWS).round(3), "day": np.arange(ROWS) // 2})
    table["shop"] = np.tile(["north", "south"], ROWS // 2)
    y = 6 + 2 * table["a"].to_numpy() + rng.normal(size=ROWS)
    left, judge = rng.integers(ROWS, size=400), rng.integers(4, size=400)
    right = (left + rng.integers(1, ROWS, 400)) % ROWS
    lead = y[left] - y[right] + rng.normal(size=400) * (1 + judge)
    result = np.select([lead > 0.3, lead < -0.3], ["left", "right"], "tie")
    pairs = pd.DataFrame({"left": left, "right": right, "result": result, "judge": judge})
    brackets = {"lower": y // 2 * 2, "upper": y // 2 * 2 + 2}
    return table, {
        "brackets": brackets | {"weight": rng.choice([1.0, 3.0], ROWS)},
        "pairs": {"pairs": pairs, "quantiles": {0.25: 4.5, 0.5: 6.0, 0.75: 7.5}},
        "series": {
            "target": y.round().clip(0, 8),
            "event": y < 7.5,
            "order": "day",
            "group": "shop",
        },
    }


def main():
    folder = Path(__file__).with_name(f"format-{sys.argv[1]}")
    shutil.rmtree(folder, ignore_errors=True)
    table, keywords = runs()
    for name, own in keywords.items():
        wl.autotune(table, **own, models=["linear"], trials=2, jobs=1, out=folder / name)
        for derived in ("report.html", "leaderboard.csv", "estimates.csv"):
            (folder / name / derived).unlink()


if __name__ == "__main__":
    main()
