"""Numbers as people write them: `1,234.5`, `1.234,5`, `$ 12`, `(40)`, `15 %`."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from weaklabel.base.text import tidy

#: What the rest of a file says of its decimal mark. With "?" even `1.234` is in doubt.
type Hint = Literal[".", ",", "?", ""]

CURRENCY = r"(?:(?:US|[ACR]|NZ|HK)?\$|[€£¥₹₩₽]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR)"
DIGITS = r"(?:\d{1,3}(?:[ ']\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*\.?|[.,]\d+)(?:[eE][-+]?\d+)?"
_CELL = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{CURRENCY})? ?(?P<inner>[-(])?"
    rf"(?P<digits>{DIGITS}|(?i:inf(?:inity)?)|∞)(?P<minus>-)?"
    rf"(?: ?(?P<after>{CURRENCY}|%|°[CF]?)| (?P<unit>[^\W\d][\w/]*))?(?P<close>\))?"
)
_MULTIPLIER = re.compile(r"(?i)k|b|bn|mn|thousand|million|billion|(?-i:M)")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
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


class Numeral(NamedTuple):
    """A cell that looks like a number, before its separators are understood."""

    sign: int
    digits: str
    currency: str
    unit: str


def split(text: str) -> Numeral | None:
    """Take a cell apart, or return None if it is no number."""
    match = _CELL.fullmatch(tidy(text))
    if not match or bool(match["close"]) != bool(match["open"] or match["inner"] == "("):
        return None
    signs = [match["sign"] == "-", match["inner"] == "-", match["minus"], match["close"]]
    unit, currency = match["after"] or match["unit"] or "", match["before"] or ""
    if sum(map(bool, signs)) > 1 or _MULTIPLIER.fullmatch(unit):
        return None
    if re.fullmatch(CURRENCY, unit):
        unit, currency = "", unit
    return Numeral(-1 if any(signs) else 1, match["digits"], currency, unit)


def evident_mark(digits: str) -> str:
    """The decimal mark that these digits prove, or "" if they prove none."""
    if _EITHER.fullmatch(digits):
        return ""
    marks = [mark for mark, valid in _VALID.items() if valid.fullmatch(digits)]
    return marks[0] if len(marks) == 1 else ""


def file_hint(cells: Iterable[str], separator: str) -> Hint:
    """What a sample of a file's cells says of its decimal mark."""
    numerals = (split(cell) for cell in cells if "." in cell or "," in cell)
    marks = {evident_mark(numeral.digits) for numeral in numerals if numeral} - {""}
    if marks == {"."}:
        return "."
    if marks == {","} and separator != ",":
        return ","
    # Semicolons come from the countries where 1.234 is over a thousand.
    return "?" if separator == ";" else ""


def decimal_mark(numerals: Sequence[Numeral | None], hint: Hint) -> str:
    """Settle a column's decimal mark from its own values, and failing that from its file."""
    present = [numeral for numeral in numerals if numeral]
    votes = Counter(evident_mark(numeral.digits) for numeral in present)
    if votes["."] or votes[","]:
        return "," if votes[","] > votes["."] else "."
    either = [numeral for numeral in present if _EITHER.fullmatch(numeral.digits)]
    if not either:
        return "."
    first = next((numeral for numeral in either if "," in numeral.digits), either[0])
    used, other = (",", ".") if "," in first.digits else (".", ",")
    if hint in (".", ","):
        return hint
    if used == "." and hint != "?":
        return "."
    # Money has no third decimal; and of many true decimals, some would be shorter than three.
    whole = [numeral.digits for numeral in present if numeral.digits.isdigit()]
    if first.currency or (len(either) >= 30 and whole and max(map(len, whole)) <= 3):
        return other
    raise AmbiguousError(
        numerals.index(first),
        f"could be {first.digits.replace(used, '')} or a little over {first.digits[:-4]}, and "
        "no other value in the column says which. Save it without thousands separators, or "
        "with a fourth decimal.",
    )


def plain(digits: str, mark: str) -> str | None:
    """Unsigned digits as Python writes them, or None if they do not fit the decimal mark."""
    if digits[0] in "iI∞":
        return "inf"
    if not _VALID[mark].fullmatch(digits):
        return None
    return re.sub("[, ']" if mark == "." else "[. ']", "", digits).replace(",", ".")


def read_numbers(texts: Sequence[str], hint: Hint) -> list[float | None]:
    """Read a column's distinct texts. None marks those that are not numbers like the rest."""
    numerals = [split(text) for text in texts]
    mark = decimal_mark(numerals, hint)
    unit = _commonest(numeral.unit for numeral in numerals if numeral)
    currency = _commonest(numeral.currency for numeral in numerals if numeral and numeral.currency)
    values: list[float | None] = []
    for numeral in numerals:
        alike = numeral and numeral.unit == unit and numeral.currency in ("", currency)
        digits = plain(numeral.digits, mark) if numeral and alike else None
        values.append(numeral.sign * float(digits) if numeral and digits else None)
    return values


def _commonest(texts: Iterable[str]) -> str:
    counts = Counter(texts)
    return max(counts, key=lambda text: (counts[text], not text), default="")
