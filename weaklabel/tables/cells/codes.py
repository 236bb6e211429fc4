"""Numbers that stand for an answer rather than measure one."""

import re

import numpy as np

from weaklabel.base.types import Floats, Ints

_CODE = re.compile(r"-?(9+[4-9]|9{2,}\.9+|8{2,}|7{2,}|6{3,})|-[1-9]")
#: No price or top code ends like this.
_NEVER_A_VALUE = np.array([10.0**digits - less for digits in range(5, 10) for less in (4, 3, 2)])
_MOST_CODES = 6
_MOST_BOXES = 40


def is_code(value: float) -> bool:
    """Whether a number is spelt like a survey's code for no answer: 99, 9998, 777 or -9."""
    return bool(_CODE.fullmatch(f"{value:.15g}"))


def missing_codes(values: Floats) -> list[float]:
    """The values, such as 99998 or -9, that look like a code and stand apart from the rest."""
    least, most = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    inner = any((values == code).any() for code in _NEVER_A_VALUE[most >= _NEVER_A_VALUE])
    if not (
        inner or is_code(most) or (least < 0 and is_code(least)) or np.isinf([least, most]).any()
    ):
        return []  # which spares most columns a sort
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    high, low = _run_of_codes(distinct[::-1], 1), _run_of_codes(distinct, -1)
    if len(distinct) - high - low < 2 or counts.sum() < 10:
        return []
    found = _far(distinct[low:], counts[low:], high)
    kept = len(distinct) - len(found)
    found += [-code for code in _far(-distinct[:kept][::-1], counts[:kept][::-1], low)]
    if low and distinct[low] >= 0 and 2 < counts[:low].sum() < counts[low:].sum():
        # Real negatives would have at least as many neighbours on the other side of zero.
        near = counts[low:][distinct[low:] <= 2 - distinct[low - 1]].sum()
        found += distinct[:low].tolist() if 2 * near < counts[:low].sum() else []
    heaped = distinct[np.isin(distinct, _NEVER_A_VALUE) & (counts >= 3 * np.median(counts))]
    return sorted({*found, *heaped.tolist()})


def _run_of_codes(ordered: Floats, sign: int) -> int:
    """How many of the first values have this sign and are spelt like a code."""
    looks = [sign * v > 0 and is_code(v) for v in ordered[:_MOST_CODES]]
    return next((at for at, look in enumerate(looks) if not look), len(looks))


def _far(distinct: Floats, counts: Ints, run: int) -> list[float]:
    """Those of the last `run` values that lie beyond a gap which a long tail would not leave."""
    for first in range(max(2, len(distinct) - run), len(distinct)):
        gap, span = distinct[first] - distinct[first - 1], distinct[first - 1] - distinct[0]
        heaped = counts[first:].max() > 1
        if gap > 2 and gap >= span * (0.5 if heaped else 3) and (heaped or distinct[first] > 90):
            return list(distinct[first:].tolist())
    return []


def are_box_numbers(values: Floats) -> bool:
    """Whether the values could be the numbers of a question's boxes: 1, 2, 3 and perhaps 99."""
    values = values[np.isfinite(values)]
    distinct = np.unique(values)
    if len(values) < max(10, 2 * len(distinct)) or (distinct != distinct.round()).any():
        return False
    boxes = [v for v in distinct[: 2 * _MOST_BOXES] if not is_code(v)]
    return len(boxes) > 1 and boxes[0] >= 0 and boxes[-1] <= min(_MOST_BOXES, 3 * len(boxes) + 2)
