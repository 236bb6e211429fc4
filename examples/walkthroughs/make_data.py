"""Write the synthetic data of the walk-throughs into the current folder.

With a file of suggested pairs as its argument, it plays the judge and fills in that file instead.
"""

import sys

import numpy as np
import pandas as pd


def survey():
    random, n = np.random.default_rng(1), 1500
    age, hours = random.integers(20, 66, n), random.integers(10, 51, n)
    degree = random.choice(["none", "school", "university"], n)
    bonus = 0.2 * (degree == "school") + 0.55 * (degree == "university")
    income = np.exp(random.normal(9.3 + 0.025 * hours - (age - 48) ** 2 / 1500 + bonus, 0.35))
    brackets = ["Under $15,000", "$15,000 to 24,999", "$25,000 to 39,999", "$40,000 to 59,999"]
    answer = np.array([*brackets, "$60,000 or more"])[np.digitize(income, [15e3, 25e3, 4e4, 6e4])]
    answer[random.random(n) < 0.08] = "Refused"
    columns = {"age": age, "hours": hours, "degree": degree, "income": answer}
    columns["weight"] = np.where(age < 35, 1.6, 0.8)  # the young are harder to reach
    return pd.DataFrame({"person": [f"P{k:04}" for k in range(n)], **columns})


def wells():
    random, n = np.random.default_rng(2), 600
    site = random.integers(0, 60, n)
    depth, ph = random.uniform(5, 80, n).round(1), random.normal(7.2, 0.6, n).round(2)
    level = 1 - 0.025 * depth + 0.9 * (ph - 7.2) + random.normal(0, 0.2, 60)[site]
    arsenic, limit = np.exp(random.normal(level, 0.4)), random.choice([0.5, 1.0], n)
    return pd.DataFrame(
        {
            "site": [f"S{k:02}" for k in site],
            "aquifer": np.where(depth < 35, "shallow", "deep"),
            "depth": depth,
            "ph": ph,
            "flag": np.where(arsenic < limit, "<", "="),
            "arsenic": np.maximum(arsenic, limit).round(2),
        }
    )


def sales():
    random, days = np.random.default_rng(3), pd.date_range("2024-01-01", periods=730)
    price, promotion = random.choice([2.5, 3.0, 3.5], len(days)), random.random(len(days)) < 0.2
    weekend = days.day_of_week >= 5
    demand = random.poisson(np.exp(4.9 - 0.3 * price + 0.35 * promotion + 0.25 * weekend))
    stock = random.integers(55, 90, len(days))
    return pd.DataFrame(
        {
            "date": days,
            "weekday": days.day_name(),
            "price": price,
            "promotion": np.where(promotion, "yes", "no"),
            "sold": np.minimum(demand, stock),
            "stock_left": (demand < stock).astype(int),
        }
    )


def essays():
    """The essays, and their true marks, of which the files hold twelve."""
    random, n = np.random.default_rng(4), 200
    words, errors, sources = random.integers(200, 900, n), *random.poisson([[6], [3]], (2, n))
    marks = random.normal(48 + 0.03 * words - 2 * errors + 2.5 * sources, 5)
    columns = {"words": words, "spelling_errors": errors, "sources": sources}
    table = pd.DataFrame({"essay": [f"E{k:03}" for k in range(n)], **columns})
    return table, pd.Series(marks, table["essay"])


def judged(pairs, marks):
    gap = marks[pairs["left"]].to_numpy() - marks[pairs["right"]].to_numpy()
    gap = gap + np.random.default_rng(len(pairs)).normal(0, 3, len(pairs))
    return pairs.assign(result=np.select([gap > 0.5, gap < -0.5], ["left", "right"], "tie"))


def main():
    table, marks = essays()
    if sys.argv[1:]:
        judged(pd.read_csv(sys.argv[1]), marks).to_csv(sys.argv[1], index=False)
        return
    random = np.random.default_rng(5)
    pairs = [random.choice(marks.index, 2, replace=False) for _ in range(1200)]
    pairs = judged(pd.DataFrame(pairs, columns=["left", "right"]), marks)
    pairs["judge"] = random.choice([f"J{k}" for k in range(1, 9)], len(pairs))
    careless = pairs["judge"] == "J8"
    pairs.loc[careless, "result"] = random.choice(["left", "right"], careless.sum())
    table["mark"] = marks.round().to_numpy()
    table.loc[12:, "mark"] = np.nan
    files = {"essays": table, "judgements": pairs}
    for name, whole in {"survey": survey(), "wells": wells(), "sales": sales()}.items():
        files |= {name: whole[:-100], f"{name}_new": whole[-100:]}
    for name, frame in files.items():
        frame.to_csv(f"{name}.csv", index=False)


if __name__ == "__main__":
    main()
