"""Dates as people write them."""

import re
from collections.abc import Sequence

import numpy as np
lazy import pandas as pd

from weaklabel.base.text import tidy
from weaklabel.base.types import Floats
from weaklabel.tables.cells.numerals import AmbiguousError

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"(?:(?:T|,? )\d\d?:\d\d.*)?"
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|(?<=/)\d\d)(" + _TIME + ")")
_UNAMBIGUOUS = re.compile(
    r"(?:[12]\d{3}[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d-(?:0\d|1[012])"
    rf"|(?:[a-z]{{3,9}},? )?(?:\d\d?(?:st|nd|rd|th|\.)?[- ]{_MONTH}[- ,]+(?:\d\d){{1,2}}"
    rf"|{_MONTH} (?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}})){_TIME}",
    re.IGNORECASE,
)
_DATE_NAME = re.compile(r"(?<![A-Za-z])(?i:date|datum|datetime|timestamp|dob)(?![a-z])|[a-z]Date\b")
# Spreadsheets count days from 1899-12-30. These are 1927 and 2099; below lie years and codes.
_SERIALS, _SERIAL_OF_1970 = (10_000, 73_050), 25_569


def named_like_date(name: str) -> bool:
    """Whether a column's name says that it holds dates."""
    return bool(_DATE_NAME.search(name))


def from_serials(values: Floats) -> Floats | None:
    """A spreadsheet's day numbers as seconds since 1970, or None if some cannot be such."""
    if ((values < _SERIALS[0]) | (values > _SERIALS[1])).any():
        return None
    return np.round((values - _SERIAL_OF_1970) * 86_400)


def looks_like_date(text: str) -> bool:
    """Whether the text has the shape of a date, with or without a time."""
    text = tidy(text)
    return bool(_UNAMBIGUOUS.fullmatch(text) or _DAY_AND_MONTH.fullmatch(text))


def read_dates(texts: Sequence[str], day_first: bool | None) -> tuple[Floats, bool | None]:
    """Read a column's distinct texts.

    Returns seconds since 1970 in UTC (NaN for what is no date), and whether the day came first.
    `day_first` is used only when the texts themselves leave that open.
    """

    texts = [tidy(text) for text in texts]
    matches = [_DAY_AND_MONTH.fullmatch(text) for text in texts]
    day_first = _day_first(matches, day_first)
    spelt = pd.Series(
        [
            _year_first(match, day_first) if match else text * bool(_UNAMBIGUOUS.fullmatch(text))
            for text, match in zip(texts, matches, strict=True)
        ],
        dtype=object,
    )
    times = pd.to_datetime(spelt, format="mixed", utc=True, errors="coerce")
    return to_seconds(times.dt.tz_localize(None).to_numpy()), day_first


def to_seconds(times: np.ndarray) -> Floats:
    """NumPy datetimes as seconds since 1970, NaN where blank."""
    seconds: Floats = (times.astype("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")
    return seconds


def _day_first(matches: Sequence[re.Match[str] | None], known: bool | None) -> bool | None:
    found = [(index, match) for index, match in enumerate(matches) if match]
    days = sum(int(match[1]) > 12 for _, match in found)
    months = sum(int(match[3]) > 12 for _, match in found)
    if days or months:
        return days >= months
    if known is not None:
        return known
    for index, match in found:
        # Nobody puts the month first between dots.
        if match[2] != "." and int(match[1]) != int(match[3]):
            raise AmbiguousError(
                index,
                "could have the day or the month first, and no other date in the column says "
                "which. Write the dates as year-month-day.",
            )
    return True if any(match[2] == "." for _, match in found) else None


def _year_first(match: re.Match[str], day_first: bool | None) -> str:
    first, _, second, year, time = match.groups()
    day, month = (first, second) if day_first else (second, first)
    if len(year) == 2:
        year = ("19" if int(year) >= 69 else "20") + year  # the POSIX pivot
    return f"{year}-{month:0>2}-{day:0>2}{time}" if int(month) <= 12 else ""
