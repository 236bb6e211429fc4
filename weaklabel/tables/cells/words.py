"""The words that people type for nothing, yes and no, and how messages quote them."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

#: Folded spellings of an empty cell. "None" is absent: as a category it is a real answer.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "\\n"}
    | {"(null)", "#null!", "missing", "(blank)", "-", "--", "---", ".", "?"}
)
FLAGS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "t", "yes", "y"), 1.0),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "f", "no", "n"), 0.0),
}
_NO_ANSWER = re.compile(
    r"(refus(ed|al)|declined?|(prefer(red)?|(would )?rather) not)( to)?( answer| say| state)?"
    r"|(i )?(do not|don'?t|does not|doesn'?t) (know|remember|recall|apply)|can'?t say|dk|iap"
    r"|no (answer|response|reply|data|opinion)|unknown|unsure|undisclosed|unanswered|skipped"
    r"|not (applicable|available|answered|asked|stated|reported|known|sure|given|measured|tested)"
    r"|inapplicable"
)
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


def is_missing(text: str) -> bool:
    """Whether the text stands for an empty cell where a number or a date belongs."""
    return (folded := fold(text)) in MISSING or folded == "none"


def is_no_answer(text: str) -> bool:
    """Whether the text is a survey's "Refused", "Don't know / no answer" or the like."""
    parts = re.split(r" ?[/,] ?| or ", fold(text).strip(".()[] "))
    return any(map(_NO_ANSWER.fullmatch, parts)) and all(
        _NO_ANSWER.fullmatch(part) or part in MISSING for part in parts
    )


def quote(value: object) -> str:
    """A user's value for a message: short, on one line and free of control characters."""
    text = str(value)
    text = text if len(text) <= 80 else text[:77] + "..."
    return '"' + "".join(c if c.isprintable() else repr(c)[1:-1] for c in text) + '"'


def listing(names: Sequence[object], most: int = 12) -> str:
    """The first few names, quoted."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quote, names[:most])) + more


def did_you_mean(text: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest choice, with a leading space; or nothing."""
    folded = {fold(choice)[:100]: choice for choice in choices}
    close = difflib.get_close_matches(fold(text)[:100], folded, n=1)
    return f" Did you mean {quote(folded[close[0]])}?" if close else ""
