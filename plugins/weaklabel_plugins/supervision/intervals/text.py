"""Intervals written as text: `10-20`, `<5`, `50k+`, `(2,3]`, `$1000 to 2999`."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from weaklabel.cells import is_missing, is_no_answer, numerals, quote, tidy

_POWERS = {"k": 3, "thousand": 3, "m": 6, "mn": 6, "mm": 6, "million": 6}
_POWERS |= {"b": 9, "bn": 9, "billion": 9}
_KEYWORD = r"(?:to|and|or|through|plus|up|under|over|max|more|less)\b"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+])?(?:(?P<before>{numerals.CURRENCY}) ?)?(?P<inner>-)?"
    rf"(?P<digits>{numerals.DIGITS}|inf(?:inity)?\b|∞)"
    rf"(?:(?P<gap> ?)(?P<power>{'|'.join(_POWERS)})(?![\w/]))?"
    rf"(?: ?(?P<after>{numerals.CURRENCY}|dollars|euros))?(?P<plus>\+(?= ?[^\W\d]))?"
    rf"(?: ?(?!{_KEYWORD})(?P<unit>%|°[CF]?|[^\W\d_]+(?:/[^\W_]+)?)(?: old)?)?",
    re.IGNORECASE,
)
_BELOW = r"<|lt|under|below|(?:less|fewer|lower|younger) than"
_UP_TO = r"<=|=<|≤|le|up to|at most|no more than|max(?:imum|\.)?|less than or equal to"
_FROM = (
    r">=?|=>|≥|g[te]|over|above|from|at least|no less than|min(?:imum|\.)?"
    r"|(?:more|greater|higher|older) than(?: or equal to)?"
)
_JOIN = r" ?(?:-|to|through|\.\.\.?|~) ?"
#: Each shape, with `a` for the lower bound and `b` for the upper; and whether `b` is included.
_SHAPES = [
    (re.compile(pattern, re.IGNORECASE), included)
    for pattern, included in [
        (r"(?:= ?|exactly )?(?P<a>(?P<b>.+))", False),
        (rf"(?:{_BELOW}) ?(?P<b>.+)", False),
        (rf"(?:{_UP_TO}) ?(?P<b>.+)", True),
        (r"(?P<b>.+) (?:or|and|&) (?:less|fewer|under|below|lower|younger)", True),
        (rf"(?:{_FROM}) ?(?P<a>.+)", False),
        (
            r"(?P<a>.+?)(?: ?\+| plus| (?:or|and|&) (?:more|over|above|up|higher|greater|older))",
            False,
        ),
    ]
]
_RANGE_START = re.compile(rf"(?i)(?:between|{_FROM}) ?")
_RANGE_JOIN = re.compile(
    rf"(?i)(?:{_JOIN}|,? (?:but|and) )(?:(?P<below>{_BELOW})(?!=) ?|(?:{_UP_TO}) ?)?"
)
_NOTATION = re.compile(r"[\[(\]] ?(.+?) ?[\])\[]")


class TextError(Exception):
    """One of the texts cannot be read. The message continues a sentence that starts with it."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


class _Amount(NamedTuple):
    numeral: numerals.Numeral
    power: int


class _Phrase(NamedTuple):
    lower: _Amount | None
    upper: _Amount | None
    #: Whether the upper bound is the last value inside, as the 24 of `18-24`.
    included: bool = False


class _Bracket(NamedTuple):
    lower: Decimal
    upper: Decimal
    #: One unit of the upper bound's last digit, if that bound is included; otherwise 0.
    step: Decimal
    money: bool


def parse_intervals(
    texts: Sequence[str], hint: numerals.Hint = ""
) -> tuple[list[tuple[float, float]], list[str]]:
    """Read a column's distinct texts together, since each can settle how to read another.

    Returns
    -------
    bounds : (lower, upper) for each text. Blanks and refusals are (-inf, inf).
    notes : what was assumed.

    Raises
    ------
    TextError : for the first text that cannot be read.
    """
    phrases = {
        index: _phrase(index, text)
        for index, text in enumerate(texts)
        if not (is_missing(text) or is_no_answer(text))
    }
    amounts = [(index, side.numeral) for index, p in phrases.items() for side in p[:2] if side]
    notes = _check_units(amounts)
    mark = _decimal_mark(amounts, hint)
    brackets = {index: _evaluate(index, phrase, mark) for index, phrase in phrases.items()}
    for adjust in (_close_gaps, _floor_money):
        if changed := adjust(brackets):
            brackets |= changed
            index, example = next(iter(changed.items()))
            others = f", and {len(changed) - 1} more likewise" if len(changed) > 1 else ""
            notes.append(f"Read {quote(texts[index])} as {example[0]:f} to {example[1]:f}{others}.")
    bounds = [(-math.inf, math.inf)] * len(texts)
    for index, bracket in brackets.items():
        bounds[index] = float(bracket.lower), float(bracket.upper)
    return bounds, notes


def _phrase(index: int, text: str) -> _Phrase:
    text = tidy(text).replace("⩽", "≤").replace("⩾", "≥")
    if len(text) <= 200 and (phrase := _notation(text) or _one_amount(text) or _range(text)):
        return phrase
    raise TextError(
        index,
        "is not an interval. Write it like 10-20, <5, 50k+, (2,3] or 7, or leave the cell empty.",
    )


def _amount(text: str, *, plus: bool = False) -> _Amount | None:
    match = _AMOUNT.fullmatch(text.strip())
    if not match or (match["sign"] and match["inner"]) or bool(match["plus"]) != plus:
        return None
    currency = match["before"] or match["after"] or ""
    power, unit = match["power"] or "", match["unit"] or ""
    # Without a currency these are metres, millimetres and molar.
    if not currency and (power in ("m", "mm", "mM") or (power == "M" and match["gap"])):
        if unit:
            return None
        power, unit = "", power
    sign = -1 if "-" in (match["sign"], match["inner"]) else 1
    return _Amount(
        numerals.Numeral(sign, match["digits"], currency, unit), _POWERS.get(power.lower(), 0)
    )


def _one_amount(text: str) -> _Phrase | None:
    for shape, included in _SHAPES:
        if match := shape.fullmatch(text):
            sides = {side: _amount(part) for side, part in match.groupdict().items()}
            if all(sides.values()):
                return _Phrase(sides.get("a"), sides.get("b"), included)
    amount = _amount(text, plus=True)  # "65+ years"
    return amount and _Phrase(amount, None)


def _range(text: str) -> _Phrase | None:
    start = _RANGE_START.match(text)
    text = text[start.end() :] if start else text
    # A dash may also be a sign or part of an exponent, so try each in turn.
    for join in _RANGE_JOIN.finditer(text):
        lower, upper = _amount(text[: join.start()]), _amount(text[join.end() :])
        if lower and upper and (start or join[0].strip().lower() != "and"):
            return _Phrase(lower, upper, not join["below"])
    return None


def _notation(text: str) -> _Phrase | None:
    """`(2,3]` and its kin. The comma between the bounds must be the only one that can be."""
    if not (match := _NOTATION.fullmatch(text)):
        return None
    inside = match[1]
    separator = next((each for each in (";", ", ", ",") if each in inside), None)
    if separator is None:
        return _range(inside)
    cuts = re.finditer(separator, inside)
    splits = [(_amount(inside[: cut.start()]), _amount(inside[cut.end() :])) for cut in cuts]
    found = [
        _Phrase(lower, upper)
        for lower, upper in splits
        if lower and upper
        if len(splits) == 1 or not any(re.match(r"0\d", s.numeral.digits) for s in (lower, upper))
    ]
    return found[0] if len(found) == 1 else None


def _check_units(amounts: list[tuple[int, numerals.Numeral]]) -> list[str]:
    """Refuse mixed currencies or units, and a word that only a few of the texts end in."""
    signs = [(at, n.currency.upper()) for at, n in amounts if len(n.currency) == 1]
    units = [(at, re.sub(r"(?<=\w{3})s$", "", n.unit)) for at, n in amounts if n.unit]
    units = [(at, unit.lower() if unit.isalpha() and len(unit) > 2 else unit) for at, unit in units]
    for found in (signs, units):
        usual = Counter(unit for _, unit in found).most_common(1)
        for index, unit in found:
            if unit != usual[0][0]:
                raise TextError(
                    index,
                    f"is in {quote(unit)}, but other rows are in {quote(usual[0][0])}. "
                    "Write every row in the same unit.",
                )
    if not units:
        return []
    index, unit = units[0]
    if unit != "year" and 2 * len(dict(units)) <= len(dict(amounts)):
        raise TextError(
            index,
            f"is not an interval like the rest, which have no {quote(unit)}. Write every row in "
            "the same unit, or leave the cell empty.",
        )
    return [f"The intervals are in {quote(unit)}, and so are the predictions."]


def _decimal_mark(amounts: list[tuple[int, numerals.Numeral]], hint: numerals.Hint) -> str:
    found = [numeral for _, numeral in amounts]
    # Nobody writes a bracket's edge as 10,000 to mean ten.
    edges = [n.digits for n in found if re.fullmatch(r"[1-9]\d{0,2},\d{3}", n.digits)]
    if edges and all(edge.endswith(("00", "999", "001")) for edge in edges):
        hint = "."
    try:
        return numerals.decimal_mark(found, hint)
    except numerals.AmbiguousError as error:
        raise TextError(amounts[error.index][0], f"has a number that {error}") from None


def _evaluate(index: int, phrase: _Phrase, mark: str) -> _Bracket:
    first, last = phrase.lower, phrase.upper
    lower = _value(index, first, mark) if first else Decimal("-inf")
    upper = _value(index, last, mark) if last else Decimal("inf")
    if first and last and not first.power and lower.scaleb(last.power) <= upper:
        lower = lower.scaleb(last.power)  # 10-20k starts at ten thousand, 500-2k at five hundred
    if lower > upper:
        raise TextError(index, f"runs downwards, from {lower:f} to {upper:f}. Swap the two.")
    if float(lower) == math.inf or float(upper) == -math.inf:
        raise TextError(index, "holds no finite value. Correct it, or leave the cell empty.")
    exponent = upper.as_tuple().exponent
    step = Decimal(1).scaleb(exponent) if phrase.included and isinstance(exponent, int) else 0
    money = any(side.numeral.currency for side in (first, last) if side)
    return _Bracket(lower, upper, Decimal(step), money)


def _value(index: int, amount: _Amount, mark: str) -> Decimal:
    """Exact, so that `1.1k` is 1100 and the last digit typed is known."""
    plain = numerals.plain(amount.numeral.digits, mark)
    if plain is None or re.search(r"[eE][-+]?0*[1-9]\d{3}", plain):
        raise TextError(
            index,
            f"has the number {quote(amount.numeral.digits)}, which is not written like the rest. "
            "Use one decimal mark throughout.",
        )
    return (amount.numeral.sign * Decimal(plain)).scaleb(amount.power)


def _close_gaps(brackets: dict[int, _Bracket]) -> dict[int, _Bracket]:
    """`18-24` beside `25-34` runs up to 25: nobody falls between two brackets of one question."""
    spans = sorted({b[:2] for b in brackets.values() if b.lower < b.upper})
    closed = [span for span in spans if span[0].is_finite() and span[1].is_finite()]
    # The top bracket has no neighbour, and in a small sample neither have others.
    nines = all(upper > 0 and int(upper) % 100 == 99 for _, upper in closed)
    apart = all(a[1] < b[0] for a, b in itertools.pairwise(closed))
    one_question = apart and all(a[1] <= b[0] for a, b in itertools.pairwise(spans))
    starts = {lower for lower, _ in spans} if one_question else set()
    return {
        index: b._replace(upper=b.upper + b.step)
        for index, b in brackets.items()
        if b.step and b.lower < b.upper and b.upper not in starts
        if b.upper + b.step in starts or (nines and b.step == 1 and b[:2] in closed)
    }


def _floor_money(brackets: dict[int, _Bracket]) -> dict[int, _Bracket]:
    """`Under $1000` starts at 0, unless the column shows that amounts can be negative."""
    spans = [b for b in brackets.values() if b.lower or b.upper]
    if any(b.upper <= 0 or (b.lower.is_finite() and b.lower < 0) for b in spans):
        return {}
    return {
        index: b._replace(lower=Decimal(0))
        for index, b in brackets.items()
        if b.money and b.lower.is_infinite() and b.upper.is_finite()
    }
