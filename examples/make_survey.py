"""Write `synthetic_survey.csv`: made-up respondents whose income is known only by its bracket.

Every row is synthetic, drawn from the formula below. None describes a real person.
"""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

EDGES = [20_000, 30_000, 45_000, 65_000, 90_000]
EDUCATION = {"school": 0.0, "college": 0.2, "degree": 0.45, "doctorate": 0.65}
REGIONS = {"north": -0.1, "east": 0.0, "south": 0.0, "capital": 0.2}


def make_survey(rows: int = 500, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """The table, and the true incomes that it hides."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "respondent": [f"S{number:04d}" for number in range(1, rows + 1)],
            "age": rng.integers(20, 68, rows),
            "hours": rng.normal(38, 8, rows).clip(10, 60).round(),
            "education": rng.choice(list(EDUCATION), rows, p=[0.35, 0.3, 0.28, 0.07]),
            "region": rng.choice(list(REGIONS), rows),
        }
    )
    log_income = (
        np.log(40_000 * table["hours"] / 38)
        - ((table["age"] - 50) / 36) ** 2
        + table["education"].map(EDUCATION)
        + table["region"].map(REGIONS)
    )
    income = np.exp(log_income.to_numpy() + rng.normal(0, 0.25, rows))
    between = [f"${low:,} to ${high:,}" for low, high in pairwise(EDGES)]
    brackets = np.array([f"Under ${EDGES[0]:,}", *between, f"${EDGES[-1]:,} or more"])
    answers = brackets[np.searchsorted(EDGES, income)]
    table["income"] = np.where(rng.random(rows) < 0.05, "Refused", answers)
    table["hours"] = table["hours"].astype("Int64").mask(rng.random(rows) < 0.03)
    return table, income


if __name__ == "__main__":
    path = Path(__file__).with_name("synthetic_survey.csv")
    make_survey()[0].to_csv(path, index=False, lineterminator="\n")
