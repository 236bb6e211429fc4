"""Numbers as people write them: `1,234.5`, `1.234,5`, `$ 12`, `(40)`, `15 %`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from weaklabel.base.text import tidy
from weaklabel.tables.cells.units import CURRENCY, UNIT, key

#: What the rest of a file says of its decimal mark. With "?" even `1.234` is in doubt.
type Hint = Literal[".", ",", "?", ""]

DIGITS = r"(?:\d{1,3}(?:[ ']\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*\.?|[.,]\d+)(?:[eE][-+]?\d+)?"
_CELL = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{CURRENCY})? ?(?P<inner>[-(])?"
    rf"(?P<digits>{DIGITS}|(?i:inf(?:inity)?)|∞)(?P<minus>-)?"
    rf"(?: ?(?P<after>{CURRENCY}|%|°[CF]?)| (?P<unit>{UNIT}|[^\W\d][\w/]*))?(?P<close>\))?"
)
_MULTIPLIER = re.compile(r"(?i)k|b|bn|mn|thousand|million|billion|(?-i:M)")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"
_POWER_OF_TEN = re.compile(
    rf"(?:(?<=\d) ?([x×*·]) ?|(?<![\d.,]))10(?:\^([-+−]?\d+)|([⁺⁻]?[{_RAISED[:10]}]+))"
)
_GROUPED = r"(?:\d*|[1-9]\d{0,2}(?:G\d{2,3})*G\d{3})(?:D\d*)?(?:[eE][-+]?\d+)?"
_VALID = {
    ".": re.compile(_GROUPED.replace("G", "[, ']").replace("D", r"\.")),
    ",": re.compile(_GROUPED.replace("G", "[. ']").replace("D", ",")),
}


class AmbiguousError(Exception):
    """A value has two readings and nothing around it says which. Holds the value's index."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


class Native(str):
    """The text of a number that was stored as one, so that its point is a decimal point."""

    __slots__ = ()


class Numeral(NamedTuple):
    """A cell that looks like a number, before its separators are understood."""

    sign: int
    digits: str
    currency: str
    unit: str
    native: bool = False


def spell(text: str) -> str:
    """Tidy text, with `2×10³` as `2e3`.

    Any other raised or circled digit, outside a unit such as m², becomes U+FFFD. It is a footnote
    or a sign from another code page, and tidying would make a plain digit of it.
    """
    if text.isascii() and "^" not in text:
        return tidy(text)
    text = _POWER_OF_TEN.sub(lambda m: f"{'e' if m[1] else '1e'}{tidy(m[2] or m[3])}", text)
    return tidy(
        "".join(
            "\ufffd" if unicodedata.category(char) == "No" and not before.isalpha() else char
            for before, char in zip(" " + text, text, strict=False)
        )
    )


def split(text: str) -> Numeral | None:
    """Take a cell apart, or return None if it is no number."""
    match = _CELL.fullmatch(spell(text))
    if not match or bool(match["close"]) != bool(match["open"] or match["inner"] == "("):
        return None
    signs = [match["sign"] == "-", match["inner"] == "-", match["minus"], match["close"]]
    unit, currency = match["after"] or match["unit"] or "", match["before"] or ""
    if sum(map(bool, signs)) > 1 or _MULTIPLIER.fullmatch(unit):
        return None
    if re.fullmatch(CURRENCY, unit):
        unit, currency = "", unit
    sign = -1 if any(signs) else 1
    return Numeral(sign, match["digits"], currency, unit, isinstance(text, Native))


def evident_mark(digits: str) -> str:
    """The decimal mark that these digits prove, or "" if they prove none."""
    if _EITHER.fullmatch(digits):
        return ""
    marks = [mark for mark, valid in _VALID.items() if valid.fullmatch(digits)]
    return marks[0] if len(marks) == 1 else ""


def file_hint(cells: Iterable[str], separator: str) -> Hint:
    """What a sample of a file's cells says of its decimal mark."""
    numerals = (split(cell) for cell in cells if "." in cell or "," in cell)
    marks = {
        evident_mark(numeral.digits) for numeral in numerals if numeral and not numeral.native
    } - {""}
    if marks == {"."}:
        return "."
    if marks == {","} and separator != ",":
        return ","
    # Semicolons come from the countries where 1.234 is over a thousand.
    return "?" if separator == ";" else ""


def may_be_grouped(texts: Sequence[str]) -> bool:
    """Whether they are like `850` beside `1.200`: hundreds, and points before three digits."""
    dotted, whole = [t for t in texts if "." in t], [t for t in texts if t.isdigit()]
    hundreds = sum(len(text) == 3 for text in whole)
    return bool(dotted) and 2 * hundreds > len(whole) and all(map(_EITHER.fullmatch, dotted))


def decimal_mark(numerals: Sequence[Numeral | None], hint: Hint) -> str:
    """Settle a column's decimal mark from its own values, and failing that from its file."""
    present = [numeral for numeral in numerals if numeral and not numeral.native]
    votes = Counter(evident_mark(numeral.digits) for numeral in present)
    if votes["."] or votes[","]:
        return "," if votes[","] > votes["."] else "."
    either = [numeral for numeral in present if _EITHER.fullmatch(numeral.digits)]
    if not either:
        return "."
    first = next((numeral for numeral in either if "," in numeral.digits), either[0])
    used, other = (",", ".") if "," in first.digits else (".", ",")
    digits = [numeral.digits for numeral in present]
    euros = used == "." and key(first.currency) == "EUR"
    if euros and may_be_grouped(digits):
        return ","
    if hint in (".", ","):
        return hint
    if used == "." and hint != "?" and not (euros or may_be_grouped(digits)):
        return "."
    # Money has no third decimal, though fuel is 1.859 €; and of many true decimals, some would be
    # shorter than three.
    whole = [each for each in digits if each.isdigit()]
    if (first.currency and (hint or not euros)) or (
        len(either) >= 30 and whole and max(map(len, whole)) <= 3
    ):
        return other
    raise AmbiguousError(
        numerals.index(first),
        f"could be {first.digits.replace(used, '')} or a little over {first.digits[:-4]}, and "
        "no other value in the column says which. Save it without thousands separators, or "
        "with a fourth decimal.",
    )


def plain(numeral: Numeral, mark: str) -> str | None:
    """Its unsigned digits as Python writes them, or None if they do not fit the decimal mark."""
    digits, mark = numeral.digits, "." if numeral.native else mark
    if digits[0] in "iI∞":
        return "inf"
    if not _VALID[mark].fullmatch(digits):
        return None
    return re.sub("[, ']" if mark == "." else "[. ']", "", digits).replace(",", ".")
