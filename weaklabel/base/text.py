"""Text as people type it, and as messages show it."""

import difflib
import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from weaklabel.base.errors import InputError

_PLAIN = str.maketrans(
    {**dict.fromkeys("‐‑‒–—―−", "-"), **dict.fromkeys("‘’ʼ", "'"), **dict.fromkeys("“”", '"')}
    | dict.fromkeys("\u200b\ufeff", "")
)


def tidy(text: str) -> str:
    """The text with plain spaces, dashes, quotes and digits."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    return " ".join(text.split())


def fold(text: str) -> str:
    """What is left of the text when spacing, case and typography do not count."""
    return tidy(text).casefold()


def number(value: Any, digits: int = 3) -> str:
    """A number to so many significant digits, with an exponent only if it is extreme."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "–" if value is None else str(value)
    if math.isnan(value):
        return "–"
    if isinstance(value, int) or not value:
        text = f"{int(value):,}"
    elif 1e9 <= abs(value) < 1e12:
        text = f"{value / 1e9:.{digits}g}bn"
    elif 1e-4 <= abs(value) < 1e9:
        places = digits - 1 - math.floor(math.log10(abs(value)))
        text = f"{round(value, places):,.{max(places, 0)}f}"
        text = text.rstrip("0").rstrip(".") if "." in text else text
    else:
        text = f"{value:.{digits}g}"
    return text.replace("-", "−")


def title(key: str) -> str:
    """A key of a summary, as a heading."""
    return key.replace("_", " ").capitalize()


def quote(value: object) -> str:
    """A user's value for a message: short, on one line and free of control characters."""
    text = str(value)
    text = text if len(text) <= 80 else text[:77] + "..."
    return '"' + "".join(c if c.isprintable() else repr(c)[1:-1] for c in text) + '"'


def listing(names: Sequence[object], most: int = 12) -> str:
    """The first few names, quoted."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quote, names[:most])) + more


def did_you_mean(text: str, choices: Iterable[str], listed: bool = True) -> str:
    """A sentence that offers the closest choice. With none, the choices if they are `listed`."""
    folded = {fold(choice)[:100]: choice for choice in choices}
    if close := difflib.get_close_matches(fold(text)[:100], folded, n=1):
        return f"Did you mean {quote(folded[close[0]])}?"
    return f"Known: {', '.join(sorted(folded.values())) or 'none'}" if listed else ""


def names(value: str | Sequence[str] | None) -> list[str]:
    """A list of names, from a list or from text with commas."""
    if not isinstance(value, Iterable | None):
        raise InputError(f"expected a name or a list of names; got {value!r}")
    items = value.split(",") if isinstance(value, str) else () if value is None else value
    return list(dict.fromkeys(filter(None, (str(item).strip() for item in items))))
