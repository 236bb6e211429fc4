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
_SHORT_YEAR = re.compile(
    rf"(\d\d?/\d\d?/|(?:[a-z]{{3,9}},? )?\d\d?(?:st|nd|rd|th|\.)?[- ]{_MONTH}[- ,]+)"
    r"(\d\d)(?![\d:])",
    re.IGNORECASE,
)
_LAST_YEAR, _RUN_GAP = 2029, 5
_OFFSET = re.compile(r" ?(?:GMT|UTC) ?([-+])(\d\d?):?(\d\d)?(?: \(.*\))?$")
#: Hours from UTC, for the names that mean one zone only.
_ZONES = {"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONES |= {"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8, "JST": 9}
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


def read_dates(
    texts: Sequence[str], day_first: bool | None, last_year: int | None, name: str
) -> tuple[Floats, bool | None]:
    """Read the distinct texts of the column with this name.

    Returns seconds since 1970 in UTC (NaN for what is no date), and whether the day came first.
    `day_first` is used only when the texts themselves leave that open. `last_year` is the latest
    year that two digits can mean.
    """
    texts = [_with_offset(tidy(text)) for text in texts]
    short = [_SHORT_YEAR.match(text) for text in texts]
    if years := {int(match[2]) for match in short if match}:
        last = last_year or _last_year(years, name)
        texts = [
            f"{m[1]}{last - (last - int(m[2])) % 100}{text[m.end() :]}" if m else text
            for text, m in zip(texts, short, strict=True)
        ]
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


def _with_offset(text: str) -> str:
    """A zone as a plain offset. pandas takes GMT+2 for -02:00, and a name by the machine's zone."""
    if not text[-1:].isalpha() and "GMT" not in text and "UTC" not in text:
        return text
    if match := _OFFSET.search(text):
        return f"{text[: match.start()]} {match[1]}{match[2]:0>2}:{match[3] or '00'}"
    start, _, zone = text.rpartition(" ")
    if zone in _ZONES:
        return f"{start} {_ZONES[zone]:+03}:00"
    return "" if re.fullmatch(r"[A-Z]{3,5}", zone) and ":" in start else text


def _last_year(years: set[int], name: str) -> int:
    """As in a spreadsheet, 30 is 1930; but a run of years across that turn is not torn apart."""
    ordered = sorted(_LAST_YEAR - (_LAST_YEAR - year) % 100 for year in years)
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > _RUN_GAP) + 1)
    if len(runs) < 2 or ordered[0] + 100 - ordered[-1] > _RUN_GAP:
        return _LAST_YEAR
    if runs[0][-1] < 1960 and not re.search(r"(?i)birth|born|dob", name):
        return int(runs[0][-1]) + 100
    return int(runs[-1][0]) - 1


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
    return f"{year}-{month:0>2}-{day:0>2}{time}" if int(month) <= 12 else ""
