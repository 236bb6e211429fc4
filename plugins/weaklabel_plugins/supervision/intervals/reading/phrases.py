"""The grammar of one cell: `10-20`, `<5`, `50k+`, `(2,3]`, `$1000 to 2999`, `0.5 U`."""

import re
from typing import NamedTuple

from weaklabel.cells import limit_side, numerals, units

_POWERS = {"k": 3, "thousand": 3, "m": 6, "mn": 6, "mm": 6, "million": 6}
_POWERS |= {"b": 9, "bn": 9, "billion": 9}
_KEYWORD = r"(?:to|and|or|through|plus|up|under|over|max|more|less|per|an?)\b"
_PERIOD = re.compile(r"(?i)(?: ?/ ?| per | an? )(hour|hr|day|week|month|mo|year|yr|annum)\b")
_AMOUNT = re.compile(
    rf"(?P<sign>[-+])?(?:(?P<before>{units.CURRENCY}) ?)?(?P<inner>-)?"
    rf"(?P<digits>{numerals.DIGITS}|inf(?:inity)?\b|∞)"
    rf"(?:(?P<gap> ?)(?P<power>{'|'.join(_POWERS)})(?![\w/]))?"
    rf"(?: ?(?P<after>{units.CURRENCY}|dollars|euros?))?(?P<plus>\+(?= ?[^\W\d]))?"
    rf"(?: ?(?!{_KEYWORD})(?P<unit>{units.UNIT})(?: old)?)?",
    re.IGNORECASE,
)
_BELOW = r"<|lt|under|below|(?:less|fewer|lower|younger) than"
_UP_TO = r"<=|=<|≤|le|up to|at most|no more than|max(?:imum|\.)?|less than or equal to"
_ABOVE = r">|gt|over|above|(?:more|greater|higher|older) than"
_FROM = (
    r">=|=>|≥|ge|from|at least|no less than|min(?:imum|\.)?"
    r"|(?:more|greater|higher|older) than or equal to"
)
_JOIN = r" ?(?:-|to|through|\.\.\.?|~) ?"
#: Each shape, with `a` for the lower bound and `b` for the upper; and whether it is excluded.
_SHAPES = [
    (re.compile(pattern, re.IGNORECASE), strict)
    for pattern, strict in [
        (r"(?:= ?|exactly )?(?P<a>(?P<b>.+))", False),
        (rf"(?:{_BELOW}) ?(?P<b>.+)", True),
        (rf"(?:{_UP_TO}) ?(?P<b>.+)", False),
        (r"(?P<b>.+) (?:or|and|&) (?:less|fewer|under|below|lower|younger)", False),
        (rf"(?:{_FROM}) ?(?P<a>.+)", False),
        (rf"(?:{_ABOVE}) ?(?P<a>.+)", True),
        (
            r"(?P<a>.+?)(?: ?\+| plus| (?:or|and|&) (?:more|over|above|up|higher|greater|older))",
            False,
        ),
    ]
]
_RANGE_START = re.compile(rf"(?i)(?:between|{_FROM}|(?P<above>{_ABOVE})) ?")
_RANGE_JOIN = re.compile(
    rf"(?i)(?:{_JOIN}|,? (?:but|and) )(?:(?:{_UP_TO}) ?|(?P<below>{_BELOW}) ?)?"
)
_NOTATION = re.compile(r"[\[(\]] ?(.+?) ?[\])\[]")
_BOX_NUMBER = re.compile(r"(?:\(\d\d?\)|\[\d\d?\]|\d\d?[.):]|\d\d? ?=|[a-zA-Z][.)]) +")
#: A laboratory's letters: U is a non-detect, and the others qualify a value that was measured.
LAB_FLAGS = re.compile(r"(?!N$)(?:ND|[UJBDEHNP])(?:[ ,;/]{0,2}[UJBDEHNP*+-]){0,3}")
_FLAGGED = re.compile(rf"(.*?(?:\d| ))\(?({LAB_FLAGS.pattern})\)?(?: ({units.UNIT}))?")
_WORDED = re.compile(r"([^\d(\[]+?)(?: at)?[ (\[:,@<>=]*((?:\d|(?<![a-zA-Z])\.)[^)\]]*)[)\]]?")


class Amount(NamedTuple):
    """A number, and the power of ten that a `k` or an `M` after it stands for."""

    numeral: numerals.Numeral
    power: int


class Phrase(NamedTuple):
    """A cell's bounds as they are written. None is an open side."""

    lower: Amount | None
    upper: Amount | None
    strict_lower: bool = False
    strict_upper: bool = False
    #: Whether the upper bound is only the last value inside, as the 24 of `18-24`.
    rounded: bool = False

    @property
    def exact(self) -> bool:
        """Whether it is one number."""
        return self.lower == self.upper


def is_nondetect(flags: str) -> bool:
    """Whether a laboratory's letters say that nothing was detected."""
    return "U" in flags or flags.startswith("ND")


def lab_flags(text: str) -> str:
    """The letters after a result, such as the U of `0.5 U`; or ""."""
    return match[2] if (match := _FLAGGED.fullmatch(text)) else ""


def without_box_number(text: str) -> str:
    """`Under $5,000` for a codebook's `(1) Under $5,000`."""
    return text[match.end() :] if (match := _BOX_NUMBER.match(text)) else text


def read_phrase(text: str, *, flagged: bool) -> Phrase | None:
    """Read tidy text, or return None. Letters after a number are a unit unless `flagged`."""
    if len(text) > 200:
        return None
    text = text.replace("⩽", "≤").replace("⩾", "≥").replace("≦", "≤").replace("≧", "≥")
    text = re.sub(r"(?<=\d) ?\*+$", "", text)  # a footnote's star
    if flagged and (match := _FLAGGED.fullmatch(text)):
        phrase = _plain(f"{match[1].strip()} {match[3] or ''}".strip())
        if phrase and phrase.exact and is_nondetect(match[2]):
            return Phrase(None, phrase.upper, strict_upper=True)
        return phrase
    if phrase := _plain(text) or _per_period(text):
        return phrase
    if match := _WORDED.fullmatch(text):  # ND (0.5)
        side = -1 if match[1] in ("U", "UJ") else limit_side(match[1])
        if match[1] in ("J", "E"):
            return _plain(match[2])
        if side:
            return _plain(("<" if side < 0 else ">") + match[2])
    if (rest := without_box_number(text)) != text:
        phrase = _plain(rest) or _per_period(rest)
    return phrase if phrase and not phrase.exact else None


def _plain(text: str) -> Phrase | None:
    return _notation(text) or _one_amount(text) or _range(text)


def _per_period(text: str) -> Phrase | None:
    """`$10-20 per hour`: the period joins the unit, so that two periods are never pooled."""
    periods = {units.key(period.lower()) for period in _PERIOD.findall(text)}
    if len(periods) != 1 or not (phrase := _plain(_PERIOD.sub("", text))):
        return None
    per = "per " + periods.pop().replace("annum", "year")
    unit = next((side.numeral.unit for side in phrase[:2] if side and side.numeral.unit), "")
    lower, upper = (
        side and side._replace(numeral=side.numeral._replace(unit=f"{unit} {per}".strip()))
        for side in (phrase.lower, phrase.upper)
    )
    return phrase._replace(lower=lower, upper=upper)


def _amount(text: str, *, plus: bool = False) -> Amount | None:
    match = _AMOUNT.fullmatch(text.strip())
    if not match or (match["sign"] and match["inner"]) or bool(match["plus"]) != plus:
        return None
    currency = match["before"] or match["after"] or ""
    if match["before"] and match["after"]:  # $5 CAD
        if not units.same(match["before"], match["after"]):
            return None
        currency = match["after"]
    power, unit = match["power"] or "", match["unit"] or ""
    # Without a currency these are metres, millimetres, molar and a laboratory's flag.
    if not currency and (power in ("m", "mm", "mM") or (power in ("M", "B") and match["gap"])):
        if unit:
            return None
        power, unit = "", power
    sign = -1 if "-" in (match["sign"], match["inner"]) else 1
    return Amount(
        numerals.Numeral(sign, match["digits"], currency, unit), _POWERS.get(power.lower(), 0)
    )


def _one_amount(text: str) -> Phrase | None:
    for shape, strict in _SHAPES:
        if match := shape.fullmatch(text):
            sides = {side: _amount(part) for side, part in match.groupdict().items()}
            if all(sides.values()):
                lower, upper = sides.get("a"), sides.get("b")
                rounded = not strict and not lower
                return Phrase(lower, upper, strict and not upper, strict and not lower, rounded)
    amount = _amount(text, plus=True)  # "65+ years"
    return amount and Phrase(amount, None)


def _range(text: str) -> Phrase | None:
    start = _RANGE_START.match(text)
    text = text[start.end() :] if start else text
    # A dash may also be a sign or part of an exponent, so try each in turn.
    for join in _RANGE_JOIN.finditer(text):
        lower, upper = _amount(text[: join.start()]), _amount(text[join.end() :])
        if lower and upper and (start or join[0].strip().lower() != "and"):
            above, below = bool(start and start["above"]), bool(join["below"])
            return Phrase(lower, upper, above, below, not below)
    return None


def _notation(text: str) -> Phrase | None:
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
        Phrase(lower, upper, text[0] != "[", text[-1] != "]")
        for lower, upper in splits
        if lower and upper
        if len(splits) == 1 or not any(re.match(r"0\d", s.numeral.digits) for s in (lower, upper))
    ]
    return found[0] if len(found) == 1 else None
