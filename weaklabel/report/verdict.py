"""The plain words on how far to trust a model."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from weaklabel.base.text import number, title
from weaklabel.contracts.description import Description, Finding, Measure
from weaklabel.report.charts import percent

_MEASURES = {
    "loss": Measure("Loss per label (lower is better)"),
    "impossible": Measure("Labels that were given no chance"),
}
type Descriptions = Mapping[str, Description]
_FEW_ROWS = 100


def learnt(summary: Mapping[str, Any], labels: Descriptions) -> str:
    """What was learnt from which labels."""
    sources = []
    for name, each in labels.items():
        own = [_count(count, noun) for noun, count in each.counts.items() if count]
        sources += own or [f"labels of the type “{name}”"]
    listed = " and ".join(filter(None, [", ".join(sources[:-1]), sources[-1]]))
    rows, columns = _count(summary["rows"], "row"), len(summary["features"])
    if not columns:
        return f"This model learnt how a number is spread over {rows} from {listed}."
    return (
        f"This model predicts a number from {_count(columns, 'column')}. "
        f"It learnt from {listed}, over {rows}."
    )


def gain(summary: Mapping[str, Any]) -> float:
    """The share of the no-feature error that the model removes."""
    return float(1 - summary["estimated_rmse"] / (summary["baseline_rmse"] or 1))


def quality(summary: Mapping[str, Any], factors: tuple[float, float] | None) -> str:
    """How good it is against a baseline with no features."""
    error, baseline = number(summary["estimated_rmse"]), number(summary["baseline_rmse"])
    if not summary["features"]:
        return (
            f"With no features, every new row gets the same prediction, off by about {error}. "
            "The result to use is each row’s own estimate, given its labels."
        )
    if factors:
        ours, blind = (number(factor, 2) for factor in factors)
        return (
            "The values span orders of magnitude. For new rows, expect half of them to be within "
            f"a factor of {ours} of the predicted median, against {blind} with no features. "
            "The largest few values decide the mean and the RMSE, so use the median."
        )
    start = f"For a new row, expect to be off by about {error}. Guessing the average for every row"
    if gain(summary) < 0.02:
        return f"{start} would be off by {baseline}, so by this measure the model is no real help."
    return (
        f"{start} would be off by {baseline}, so the features remove "
        f"{percent(gain(summary))} of the error."
    )


def tiles(
    summary: Mapping[str, Any], factors: tuple[float, float] | None, own: float | None
) -> list[tuple[str, str, str]]:
    """Three headline figures, each with a heading and a gloss."""
    ends = " to ".join(map(number, summary.get("estimated_rmse_range") or ()))
    gloss = f"estimated RMSE; likely {ends}" if ends else "estimated RMSE"
    error = ("Typical error", gloss, number(summary["estimated_rmse"]))
    baseline = ("Baseline", "with no features", number(summary["baseline_rmse"]))
    if not summary["features"] and own is not None:
        return [("Own estimates", "estimated RMSE", number(own)), baseline]
    if factors:
        ours, blind = (f"×{number(factor, 2)}" for factor in factors)
        return [
            ("Typical miss", "as a factor", ours),
            ("Baseline", "with no features", blind),
            (
                "Estimated RMSE",
                f"likely {ends}; " * bool(ends) + f"baseline {baseline[2]}",
                error[2],
            ),
        ]
    return [error, baseline, ("Error removed", "by the features", percent(max(gain(summary), 0)))]


def findings(
    summary: Mapping[str, Any], labels: Descriptions, calibration: Mapping[str, pd.DataFrame]
) -> list[Finding]:
    """How far to trust it."""
    found = [_evidence(summary, labels)]
    found += [(_bands if name == "values" else _odds)(each) for name, each in calibration.items()]
    if summary["extrapolated"]:
        text = "Many values lie beyond every label, where the model can only assume: see the notes."
        found.append(Finding("care", text))
    found += [finding for each in labels.values() for finding in each.findings]
    if summary["rows"] < _FEW_ROWS:
        found.append(Finding("care", "With so few rows, every figure on this page is rough."))
    if summary.get("interrupted"):
        found.append(Finding("care", "The search was interrupted. This is the best model so far."))
    text = "All of this holds only for rows like those that the model learnt from."
    return [*found, Finding("note", text)]


def measures(
    summary: Mapping[str, Any], baseline: Mapping[str, float], known: Mapping[str, Measure]
) -> list[list[str]]:
    """Each held-out measure's meaning, with its value for the model and with no features."""
    rows = []
    for name, value in summary["heldout"].items():
        meaning, share = {**known, **_MEASURES}.get(name, Measure(title(name)))
        write = "{:.1%}".format if share else number
        rows.append([meaning, write(value), write(baseline[name]) if name in baseline else "–"])
    return rows


def _evidence(summary: Mapping[str, Any], labels: Descriptions) -> Finding:
    held = summary["heldout"]
    if not held:
        return Finding(
            "care",
            "No rows were held out, so the estimated error comes from the rows that trained the "
            "model, and may be too low.",
        )
    if "rmse" not in held:
        return Finding(
            "note",
            "The error is estimated, not measured: no true value was there to check it on. "
            "It follows from how well the model foretold labels that it had not seen, and it runs "
            "low if the target has more extreme values than the labels reveal.",
        )
    text = f"On exact values that the model had not seen, the error was {number(held['rmse'])}."
    if not all(each.exact or each.quantiles for each in labels.values()):
        text += (
            " Rows with exact values may not be typical, so the estimated error covers all rows."
        )
    alike = 2 / 3 < held["rmse"] / (summary["estimated_rmse"] or 1) < 1.25
    return Finding("good" if alike else "care", text)


def _bands(table: pd.DataFrame) -> Finding:
    below, settled = table["observed"].to_numpy(), table["settled"].iloc[[1, -2]].min()
    inside, chance = below[-2] - below[1], _chance(table)
    text = f"Judging by held-out labels, the 90% bands hold {percent(inside)} of the values."
    if abs(inside - 0.9) > 0.03 + 0.3 * chance:
        return Finding("care", f"{text} They are too {'narrow' if inside < 0.9 else 'wide'}.")
    if (table["observed"] - table["forecast"]).abs().max() > 0.08 + 0.5 * chance:
        return Finding("care", f"{text} Inside them, the forecast has the wrong shape.")
    if settled < 0.7:
        doubt = f"{percent(1 - settled)} of the labels are too wide to test one end of their band."
        return Finding("note", f"{text} That is weak evidence: {doubt}")
    return Finding("good", text)


def _odds(table: pd.DataFrame) -> Finding:
    stated, observed = table["forecast"].mean(), table["observed"].mean()
    return Finding(
        "good" if abs(stated - observed) <= 0.02 + 0.5 * _chance(table) else "care",
        f"In comparisons that it had not seen, the model expected to be right {percent(stated)} "
        f"of the time, and was right {percent(observed)} of the time.",
    )


def _chance(table: pd.DataFrame) -> float:
    """Three standard errors of a share p, when multiplied by √(p(1 − p))."""
    return float(3 / table["labels"].iloc[0] ** 0.5)


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
