"""What the brackets of one question say about one another."""

import itertools
from decimal import Decimal
from typing import NamedTuple


class Bracket(NamedTuple):
    """Exact bounds, so that `1.1k` is 1100 and the last digit typed is known."""

    lower: Decimal
    upper: Decimal
    strict_lower: bool = False
    strict_upper: bool = False
    #: One unit of the upper bound's last digit, if that bound is the last value inside.
    step: Decimal = Decimal(0)
    money: bool = False
    #: The lower bound as it is written, where it took the `k` or `M` of the upper.
    unscaled: Decimal | None = None
    #: Whether each end has its own multiplier or currency sign.
    spelt_out: bool = False


type Brackets = dict[int, Bracket]


def keep_starts(brackets: Brackets) -> Brackets:
    """`$10-$20k` starts at 10,000, but `$1-$10k` beside `$10k-$20k` starts at 1."""
    doubtful = {at: b for at, b in brackets.items() if b.unscaled}
    if not doubtful:
        return {}
    ends = {end for b in brackets.values() for end in (b.upper, b.upper + b.step, b.upper + 1)}
    habit = any(b.spelt_out and b.unscaled is None for b in brackets.values())

    def literal(b: Bracket) -> bool:
        first = b.unscaled == 1 and b.lower == 1000 and (habit or (b.spelt_out and b.upper >= 5000))
        return b.lower not in ends and b.lower < b.upper and (b.unscaled in ends or first)

    return {at: b._replace(lower=b.unscaled or b.lower) for at, b in doubtful.items() if literal(b)}


def close_gaps(brackets: Brackets) -> Brackets:
    """`18-24` beside `25-34` runs up to 25: nobody falls between two brackets of one question."""
    spans = sorted({b[:2] for b in brackets.values() if b.lower < b.upper})
    closed = [span for span in spans if span[0].is_finite() and span[1].is_finite()]
    # The top bracket has no neighbour, and in a small sample neither have others.
    nines = all(upper > 0 and int(upper) % 100 == 99 for _, upper in closed)
    apart = all(a[1] < b[0] for a, b in itertools.pairwise(closed))
    one_question = apart and all(a[1] <= b[0] for a, b in itertools.pairwise(spans))
    starts = {lower for lower, _ in spans} if one_question else set()
    return {
        at: b._replace(upper=b.upper + b.step, strict_upper=True)
        for at, b in brackets.items()
        if b.step and b.lower < b.upper and b.upper not in starts
        if b.upper + b.step in starts or (nines and b.step == 1 and b.lower.is_finite())
    }


def floor_money(brackets: Brackets) -> Brackets:
    """`Under $1000` starts at 0, unless the column shows that amounts can be negative."""
    spans = [b for b in brackets.values() if b.lower or b.upper]
    if any(b.upper <= 0 or (b.lower.is_finite() and b.lower < 0) for b in spans):
        return {}
    return {
        at: b._replace(lower=Decimal(0))
        for at, b in brackets.items()
        if b.money and b.lower.is_infinite() and b.upper.is_finite()
    }


def none_is_zero(brackets: Brackets, has_blanks: bool) -> bool | None:
    """Whether `None` is the answer 0, or a program's word for a blank. None if it could be both."""
    spans = [b for b in brackets.values() if b.lower < b.upper]
    if not spans or any(b.lower.is_finite() and b.lower <= 0 for b in brackets.values()):
        return False
    first = min(b.lower if b.lower.is_finite() else b.upper for b in brackets.values())
    if any(b.lower == b.upper and b.lower % 1 for b in brackets.values()):
        return None  # among measurements, it may also be "none detected"
    return True if first <= 1 or has_blanks else None
