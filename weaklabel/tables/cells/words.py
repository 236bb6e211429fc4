"""The words that people type for nothing, yes and no."""

import re

from weaklabel.base.text import fold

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
    r"|inapplicable|not (sampled|analy[sz]ed|ascertained|in universe)|(legitimate|valid) skip"
)
_LIMIT = (
    r"(the )?((lower|upper|method) )?([lu]?lo[dqr]|[mip]?[dq]l|[ml]?rl"
    r"|(detection|reporting|quanti(fic|t)ation)( limit| level)?"
    r"|limit( of (detection|reporting|quanti(fic|t)ation))?)"
)
_BELOW_LIMIT = re.compile(
    r"<|n/?d( uj?)?|not quantifi(ed|able)|b[dqr]l|bl+o?[dq]|dnq|detected,? not quantified"
    rf"|(non|not|none|un)[- ]?detect(s|ed|able)?( at {_LIMIT})?"
    rf"|(present )?(<=? ?|≤ ?|(below|less than|under) ){_LIMIT}"
)
_ABOVE_LIMIT = re.compile(
    r">|alo?q|aql|tntc|too numerous to count"
    rf"|(present )?(>=? ?|≥ ?|(above|greater than) ){_LIMIT}"
)


def limit_side(text: str) -> int:
    """-1 for a laboratory's `ND`, `<LOD` or `BLQ`; 1 for `>ULOQ` and the like; otherwise 0."""
    folded = fold(text).replace(".", "").strip("*()[] ")
    return -1 if _BELOW_LIMIT.fullmatch(folded) else int(bool(_ABOVE_LIMIT.fullmatch(folded)))


def is_missing(text: str) -> bool:
    """Whether the text stands for an empty cell where a number or a date belongs."""
    return (folded := fold(text)) in MISSING or folded == "none"


def is_no_answer(text: str) -> bool:
    """Whether the text is a survey's "Refused", "Don't know / no answer" or the like."""
    parts = re.split(r" ?[/,] ?| or ", fold(text).strip(".()[] "))
    return any(map(_NO_ANSWER.fullmatch, parts)) and all(
        _NO_ANSWER.fullmatch(part) or part in MISSING for part in parts
    )
