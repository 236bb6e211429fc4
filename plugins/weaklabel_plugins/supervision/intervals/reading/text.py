"""A column of intervals written as text, read together, since each can settle another."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from weaklabel.cells import fold, is_missing, is_no_answer, limit_side, numerals, quote, units
from weaklabel_plugins.supervision.intervals.reading import brackets as rules
from weaklabel_plugins.supervision.intervals.reading import phrases
from weaklabel_plugins.supervision.intervals.reading.brackets import Bracket
from weaklabel_plugins.supervision.intervals.reading.phrases import Amount, Phrase

_ZERO = re.compile(r"never|nothing|zero|nil|no (income|earnings)|none at all")
_TICK_SEPARATORS = [
    re.compile(each) for each in (r" ?[;|] ?| / | or ", r", ", r",(?!\d{3}\b) ?", r", ?")
]
#: Each phrase, with the index of its text. A text with several ticks has several.
type _Pieces = list[tuple[int, Phrase]]


class TextError(Exception):
    """One of the texts cannot be read. The message continues a sentence that starts with it."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


class Parsed(NamedTuple):
    """What was read, with an entry in each list for each text.

    Attributes
    ----------
    bounds : (lower, upper). Blanks, refusals and texts such as `ND` are (-inf, inf).
    notes : what was assumed.
    strict : whether the lower and the upper bound are themselves excluded.
    sides : -1 for a text such as `ND`, which is below a limit that it does not give; 1 if above.
    unit : the unit or currency of the bounds, or "".
    has_unit : whether the text itself names one.
    """

    bounds: list[tuple[float, float]]
    notes: list[str]
    strict: list[tuple[bool, bool]]
    sides: list[int]
    unit: str
    has_unit: list[bool]


def parse_intervals(
    texts: Sequence[str], hint: numerals.Hint = "", counts: Sequence[int] | None = None
) -> Parsed:
    """Read a column's distinct texts, each of which is held by `counts` rows.

    Raises
    ------
    TextError : for the first text that cannot be read.
    """
    tidied = [numerals.spell(text) for text in texts]
    flagged = _has_lab_flags(tidied)
    sides = [-1 if text in ("U", "UJ") else limit_side(text) for text in tidied]
    words = [fold(phrases.without_box_number(text)) for text in tidied]
    zeros = [at for at, word in enumerate(words) if _ZERO.fullmatch(word)]
    known = set(tidied)
    pieces = [
        (at, _native(phrase) if isinstance(texts[at], numerals.Native) else phrase)
        for at, (text, word) in enumerate(zip(tidied, words, strict=True))
        if not (sides[at] or at in zeros or is_missing(word) or is_no_answer(word))
        for phrase in _phrases(at, text, known, flagged)
    ]
    unit, currency = _common_units(pieces, counts or [1] * len(texts))
    mark = _decimal_mark(pieces, hint)
    found = {k: _evaluate(at, phrase, mark, unit) for k, (at, phrase) in enumerate(pieces)}
    notes = [f"The intervals are in {quote(unit)}, and so are the predictions."] if unit else []
    if "none" in words:
        zeros += _none_as_zero(words, found, notes)
    for adjust in (rules.keep_starts, rules.close_gaps, rules.floor_money):
        if changed := adjust(found):
            found |= changed
            k, example = next(iter(changed.items()))
            others = f", and {len(changed) - 1} more likewise" if len(changed) > 1 else ""
            text = quote(texts[pieces[k][0]])
            notes.append(f"Read {text} as {example[0]:f} to {example[1]:f}{others}.")
    whole = _join_ticks(texts, pieces, found, notes)
    whole |= dict.fromkeys(zeros, Bracket(Decimal(0), Decimal(0)))
    bounds, strict = [(-math.inf, math.inf)] * len(texts), [(False, False)] * len(texts)
    for at, b in whole.items():
        bounds[at] = float(b.lower), float(b.upper)
        strict[at] = b.strict_lower and b.lower.is_finite(), b.strict_upper and b.upper.is_finite()
    named = {at for at, numeral in _numerals(pieces) if numeral.unit or numeral.currency}
    has_unit = [at in named for at in range(len(texts))]
    return Parsed(bounds, notes, strict, sides, f"{currency} {unit}".strip(), has_unit)


def _has_lab_flags(texts: Sequence[str]) -> bool:
    """Whether U and J are flags here. On every one of many values, they are units or joules."""
    flags = [phrases.lab_flags(text) for text in texts if any(map(str.isdigit, text))]
    if len(set(flags)) == 1 and (len(flags) > 10 or any("-" in text for text in texts)):
        return False
    return any(re.search("U|J|ND", each) for each in flags) or (
        any(flags) and any(map(limit_side, texts))
    )


def _native(phrase: Phrase) -> Phrase:
    lower, upper = (
        side and side._replace(numeral=side.numeral._replace(native=True))
        for side in (phrase.lower, phrase.upper)
    )
    return phrase._replace(lower=lower, upper=upper)


def _phrases(index: int, text: str, known: set[str], flagged: bool) -> list[Phrase]:
    """The text's one phrase, or one for each box that was ticked."""
    whole = phrases.read_phrase(text, flagged=flagged)
    for separator in _TICK_SEPARATORS if len(text) < 2000 else ():
        parts = [part for part in separator.split(text) if part]
        # "1-2,3" could end in a decimal, unless other rows ticked "1-2" and "3" alone.
        if parts == [text] or (whole and not known.issuperset(parts)):
            continue
        read = [phrases.read_phrase(p, flagged=False) for p in parts if not is_no_answer(p)]
        ticks = [phrase for phrase in read if phrase]
        if len(ticks) == len(read) and not all(phrase.exact for phrase in ticks):
            return ticks
    if whole:
        return [whole]
    garbled = "" if text.isascii() else " If a sign is garbled, name the code page with --encoding."
    raise TextError(
        index, f"is not an interval. Write it like 10-20, <5, 50k+, (2,3], 7 or ND.{garbled}"
    )


def _numerals(pieces: _Pieces) -> list[tuple[int, numerals.Numeral]]:
    return [(at, side.numeral) for at, p in pieces for side in (p.lower, p.upper) if side]


def _common_units(pieces: _Pieces, counts: Sequence[int]) -> tuple[str, str]:
    """The commonest unit and currency. Mixed currencies are refused, and so is a stray word."""
    found = _numerals(pieces)
    money = {(at, n.currency) for at, n in found if n.currency}
    measures = {(at, n.unit) for at, n in found if n.unit}
    # A code says more than a bare sign, and so shows up a second dollar.
    coded = [pair for pair in money if units.key(pair[1]) != "$"]
    currency = units.commonest((sign, counts[at]) for at, sign in sorted(coded or money))
    unit = units.commonest((name, counts[at]) for at, name in sorted(measures))
    priced = {at for at, _ in money}
    for at, sign in sorted(money | {pair for pair in measures if money and pair[0] not in priced}):
        if not units.same(sign, currency) and not sign.startswith("per "):
            raise TextError(at, str(units.UnitError(sign, currency)))
    written = {at for at, n in found if not n.native or n.unit or unit == "%"}
    if unit and units.key(unit) != "year" and 2 * len(dict(measures)) <= len(written):
        at, name = min(measures)
        raise TextError(
            at,
            f"is not an interval like the rest, which have no {quote(name)}. Write every row in "
            "the same unit.",
        )
    bare = written - dict(measures).keys()
    if len({units.key(name) for _, name in measures}) > 1:
        for at, n in found:
            if at in bare and n.digits.strip("0.,"):
                raise TextError(at, "has no unit, and the other rows mix several. Add its unit.")
    return unit, currency


def _decimal_mark(pieces: _Pieces, hint: numerals.Hint) -> str:
    amounts = [(at, n) for at, n in _numerals(pieces) if not n.native]
    found = [numeral for _, numeral in amounts]
    edges = [n.digits for n in found if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", n.digits)]
    # Nobody writes a bracket's edge as 10,000 to mean ten; nor as 10.000, for money or beside 500.
    if edges and all(edge.endswith(("00", "99", "001", "250", "750")) for edge in edges):
        ranges = any(p.lower and p.upper and not p.exact for _, p in pieces)
        if all("," in edge for edge in edges):
            hint = "." if ranges or hint != "," else hint
        elif any(n.currency for n in found) or (
            ranges and any(n.digits.isdigit() and len(n.digits) == 3 for n in found)
        ):
            hint = ","
        elif ranges and not hint:
            hint = "?"
    elif hint == "." and any(units.key(n.currency) == "EUR" for n in found):
        hint = ""  # the text of an answer does not follow the rest of its file
    try:
        return numerals.decimal_mark(found, hint)
    except numerals.AmbiguousError as error:
        raise TextError(amounts[error.index][0], f"has a number that {error}") from None


def _evaluate(index: int, phrase: Phrase, mark: str, unit: str) -> Bracket:
    first, last = phrase.lower, phrase.upper
    lower = _value(index, first, mark) if first else Decimal("-inf")
    upper = _value(index, last, mark) if last else Decimal("inf")
    exponent = upper.as_tuple().exponent
    step = (
        Decimal(1).scaleb(exponent) if phrase.rounded and isinstance(exponent, int) else Decimal(0)
    )
    unscaled, spelt_out = None, False
    if first and last and last.power and not phrase.exact:
        spelt_out = bool(first.power or (first.numeral.currency and last.numeral.currency))
        if not first.power and lower.scaleb(last.power) <= upper:
            # 10-20k starts at ten thousand, and 500-2k at five hundred.
            unscaled, lower = lower, lower.scaleb(last.power)
    own = [side.numeral.unit for side in (first, last) if side and side.numeral.unit]
    if any(not units.same(each, unit) for each in own):
        lower = _convert(index, lower, own[0], unit)
        upper, following = (_convert(index, end, own[-1], unit) for end in (upper, upper + step))
        step, unscaled = following - upper if step else step, None
    if lower > upper:
        raise TextError(index, f"runs downwards, from {lower:f} to {upper:f}. Swap the two.")
    if float(lower) == math.inf or float(upper) == -math.inf:
        raise TextError(index, "holds no finite value. Correct it, or leave the cell empty.")
    money = any(side.numeral.currency for side in (first, last) if side)
    strict = phrase.strict_lower, phrase.strict_upper
    return Bracket(lower, upper, *strict, step, money, unscaled, spelt_out)


def _value(index: int, amount: Amount, mark: str) -> Decimal:
    plain = numerals.plain(amount.numeral, mark)
    if plain is None or re.search(r"[eE][-+]?0*[1-9]\d{3}", plain):
        raise TextError(
            index,
            f"has the number {quote(amount.numeral.digits)}, which is not written like the rest. "
            "Use one decimal mark throughout.",
        )
    return (amount.numeral.sign * Decimal(plain)).scaleb(amount.power)


def _convert(index: int, value: Decimal, source: str, target: str) -> Decimal:
    try:
        return Decimal(str(units.convert(np.array([float(value)]), source, target)[0]))
    except units.UnitError as error:
        raise TextError(index, str(error)) from None


def _none_as_zero(words: list[str], found: rules.Brackets, notes: list[str]) -> list[int]:
    nones = [at for at, word in enumerate(words) if word == "none"]
    zero = rules.none_is_zero(found, any(is_missing(w) and w != "none" for w in words))
    if zero is None:
        raise TextError(
            nones[0], "could be the answer 0 or a blank. Write 0, or NA where there was no answer."
        )
    notes.append(f'Read "None" as {0 if zero else "a blank"}.')
    return nones if zero else []


def _join_ticks(
    texts: Sequence[str], pieces: _Pieces, found: rules.Brackets, notes: list[str]
) -> rules.Brackets:
    """Each text's bracket. With several ticks, it runs from the first to the last."""
    ticks = defaultdict(list)
    for k, (at, _) in enumerate(pieces):
        ticks[at].append(found[k])
    whole = {at: own[0] for at, own in ticks.items()}
    several = [at for at, own in ticks.items() if len(own) > 1]
    for at in several:
        own = sorted(ticks[at], key=lambda b: b[:2])
        if any(a.upper > b.lower for a, b in itertools.pairwise(own)):
            raise TextError(at, "holds ranges that overlap. Write it as one range, like 10-20.")
        whole[at] = own[0]._replace(upper=own[-1].upper, strict_upper=own[-1].strict_upper)
    if several:
        notes.append(
            f"An answer with several ticks, such as {quote(texts[several[0]])}, was read as one "
            "range from its lowest box to its highest."
        )
    return whole
