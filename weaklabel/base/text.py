"""Numbers and facts about labels, as people read them."""

import math
from collections.abc import Mapping
from typing import Any

_COUNTS = {
    "exact": "Exact values",
    "between": "Between two bounds",
    "at_least": "“At least” a bound",
    "at_most": "“At most” a bound",
    "unlabelled": "Rows with no value or bound",
    "pairs": "Comparisons",
    "ties": "Of which ties",
}


def number(value: Any, digits: int = 3) -> str:
    """A number to so many significant digits, with an exponent only if it is extreme."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "–" if value is None else str(value)
    if math.isnan(value):
        return "–"
    if isinstance(value, int) or not value:
        text = f"{int(value):,}"
    elif 1e9 <= abs(value) < 1e12:
        text = f"{value / 1e9:.{digits}g}bn"
    elif 1e-4 <= abs(value) < 1e9:
        places = digits - 1 - math.floor(math.log10(abs(value)))
        text = f"{round(value, places):,.{max(places, 0)}f}"
        text = text.rstrip("0").rstrip(".") if "." in text else text
    else:
        text = f"{value:.{digits}g}"
    return text.replace("-", "−")


def title(key: str) -> str:
    """A key of a summary, as a heading."""
    return key.replace("_", " ").capitalize()


def known_quantiles(facts: Mapping[str, Any]) -> list[tuple[float, float]]:
    """The (level, value) pairs in what a label type's `describe` gave, if it has any."""
    if "levels" in facts and "values" in facts:
        return list(zip(facts["levels"], facts["values"], strict=True))
    return []


def label_facts(facts: Mapping[str, Any]) -> list[tuple[str, str]]:
    """What a label type's `describe` gave, as headings and values. Counts of 0 are left out."""
    if quantiles := known_quantiles(facts):
        return [(f"{100 * level:g}% quantile", number(value, 6)) for level, value in quantiles]
    return [(_COUNTS.get(k, title(k)), number(v, 6)) for k, v in facts.items() if v != 0]


def islands(labels: Mapping[str, Mapping[str, Any]]) -> int | None:
    """How many separate groups the comparisons form, or None if there are no comparisons."""
    counts = [facts["connected_groups"] for facts in labels.values() if "connected_groups" in facts]
    return max(counts, default=None)


def islands_sentence(count: int) -> str:
    """What that number of groups means for the fit."""
    if count == 1:
        return "The comparisons are connected: a chain of them links any two compared rows."
    return (
        f"The comparisons are not connected: they form {count:,} groups that are never compared "
        "with one another. Only the features and any other labels place one group against the next."
    )
