"""What the readers of workbooks share: a sheet, and a cell as its owner sees it."""

import operator
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from weaklabel.tables.cells import units, words
from weaklabel.tables.cells.numerals import Native

_TOKEN = re.compile(
    r'"([^"]*)"|\\(.)|\[\$([^-\]]*)[^\]]*\]|(\[[^\]]*\]|[_*].)|(General|[0#?][0#?.,]*(?:E[-+]0+)?|\.)|(.)',
    re.I,
)
_SECTION = re.compile(r'(?:"[^"]*"|\\.|[^;])*')
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) ?(-?\d+\.?\d*)\]")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TESTS |= {"=": operator.eq, "<>": operator.ne}
_SIGN = re.compile(r"[<>]=?|[≤≥]")


class Merge(NamedTuple):
    """A block of merged cells: its first and last row and column, from 0."""

    top: int
    left: int
    bottom: int
    right: int


class Sheet(NamedTuple):
    """A visible sheet. Its rows start at the first row and column, and can be read again."""

    title: str
    rows: Callable[[], Iterator[list[str]]]
    merges: Callable[[], list[Merge]]


def cell_text(value: Any, number_format: str = "General") -> str:
    """A cell as text. A number keeps all its digits, and what its format says that it means."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    if number_format == "General":
        return shown(value)
    sections = _sections(number_format)
    if any(section.test for section in sections):
        chosen = next((s for s in sections if not s.test or s.test[0](value, s.test[1])), None)
    else:
        at = 1 if value < 0 else 2 if value == 0 else 0
        chosen = sections[at if at < len(sections) else 0]
    if chosen is None:
        return shown(value)
    if not chosen.digits:
        return instead(value, chosen.before)
    if not number_format.strip("0") and value >= 0 and value % 1 == 0:
        return Native(f"{int(value):0{len(number_format)}}")  # an id, such as 007
    return shown(value, chosen.before, "%" if chosen.percent else chosen.after)


def shown(value: float, before: str = "", after: str = "") -> str:
    """A number, with any sign such as `<`, currency, unit or flag that is shown around it."""
    if after == "%":
        digits = f"{Decimal(repr(value)).scaleb(2):f}"
    else:
        digits = repr(int(value) if value % 1 == 0 and abs(value) < 1e18 else value)
    if not (before or after):
        return Native(digits)
    sign = match[0] if (match := _SIGN.search(before)) else "<" * (words.limit_side(before) < 0)
    currency = match[0] if (match := re.search(units.CURRENCY, before)) else ""
    after = after.strip(" )")
    if after == "percent":
        after = "%"
    elif after not in ("%", "+"):
        known = units.is_common(after) or after in ("U", "UJ", "J", "or more", "or less")
        after = f" {after}" if known else ""
    return Native(sign + currency + digits + after)


def instead(value: float, text: str) -> str:
    """A number that is shown as other text: `<0.5` and `ND` count, and a dash for 0 does not."""
    text = text.strip()
    return text if _SIGN.match(text) or words.limit_side(text) else shown(value)


class _Section(NamedTuple):
    test: tuple[Callable[[float, float], bool], float] | None
    before: str
    digits: str
    after: str
    percent: bool


@cache
def _sections(number_format: str) -> list[_Section]:
    """The parts of a format for numbers: positive, negative and zero, or each with its test."""
    sections: list[_Section] = []
    start = 0
    while start <= len(number_format) and len(sections) < 3:
        text = match[0] if (match := _SECTION.match(number_format, start)) else ""
        start += len(text) + 1
        before, digits, after, percent = "", "", "", False
        for quoted, escaped, currency, _, number, other in _TOKEN.findall(text):
            literal = quoted or escaped or currency or other
            percent |= other == "%"
            digits += number
            before, after = (before, after + literal) if digits else (before + literal, after)
        if after.strip() == "%" and not percent:
            after = "percent"  # typed in quotes, it does not multiply
        test = (_TESTS[found[1]], float(found[2])) if (found := _CONDITION.search(text)) else None
        sections.append(_Section(test, before, digits, after, percent))
    return sections
