"""The columns that say on which side of its value a row's target lies, and checks on them."""

import re
from typing import Any

import numpy as np

from weaklabel import Bools, Column, Floats, InputError, Table
from weaklabel.cells import FLAGS, fold, is_missing, is_no_answer, limit_side, quote, tidy
from weaklabel_plugins.supervision.intervals.reading import phrases

#: A side is negative if the target is below the value, and ±2 if it cannot equal the value.
_QUALIFIERS = {
    **dict.fromkeys(("=", "==", "eq", "detect", "detected", "estimated", "~", "≈"), 0),
    **dict.fromkeys(("<=", "=<", "≤", "le"), -1),
    **dict.fromkeys(("<", "<<", "lt", "less than"), -2),
    **dict.fromkeys((">=", "=>", "≥", "ge"), 1),
    **dict.fromkeys((">", ">>", "gt", "greater than"), 2),
}
_OBSERVED = ("observed", "event", "exact", "uncensored", "not censored", "dead", "died", "failed")
_EVENTS = FLAGS | dict.fromkeys(_OBSERVED, 1.0) | dict.fromkeys(("censored", "alive"), 0.0)
_CENSORED = {word: 1 - flag for word, flag in _EVENTS.items()} | FLAGS
#: For each flag, its spellings, and the side of its false and its true rows.
_FLAGS = {"event": (_EVENTS, 1, 0), "censored": (_CENSORED, 0, 1), "nondetect": (_CENSORED, 0, -2)}
_OPPOSITE_NAME = {
    "event": re.compile(r"(?i)(?<!un)(?<!not.)censor|sold.?out|stock.?out|capped"),
    "censored": re.compile(r"(?i)event|death|dead|observed|uncensor"),
    "nondetect": re.compile(r"(?i)^(is.?)?detect(ed)?(.?flag)?$"),
}
_LEAST_ROWS = 8
_SAMPLE = 2000


def read_qualifiers(column: Column, valued: Bools, notes: list[str]) -> Floats:
    """Each row's side; NaN for a result that the laboratory rejected."""
    column = column.worded
    texts, index = column.distinct
    read = [_qualifier(text) for text in texts]
    blank = column.matches(is_missing)
    # Beside an empty result, an unknown remark may be one more way to say "not detected".
    untested = column.matches(is_no_answer) & ~valued
    column.refuse_any(
        np.array([side is None for side in read])[index] & ~blank & ~untested,
        "is not a qualifier. Use =, <, <=, > or >=; U or ND for a non-detect; J for an estimate.",
    )
    side: Floats = np.array([0 if side is None else side for side in read], np.float64)[index]
    name = quote(column.name)
    if count := np.count_nonzero(blank & valued):
        notes.append(f"Values with no {name} were taken as exact ({count:,} rows).")
    if count := np.count_nonzero(column.matches(_is_estimate) & valued):
        notes.append(f"Values that {name} marks as estimates were taken as exact ({count:,} rows).")
    if count := np.count_nonzero(np.isnan(side)):
        notes.append(f"Results that {name} marks as rejected have no label ({count:,} rows).")
    return side


def _qualifier(text: str) -> float | None:
    text = tidy(text).strip("'\"")  # ChEMBL writes '<'
    for sign in (fold(text), text.replace(" ", "")):
        if sign in _QUALIFIERS:
            return _QUALIFIERS[sign]
    if side := limit_side(text):
        return 2 * side
    if text.upper() in ("R", "UR", "REJECTED"):
        return np.nan
    if phrases.LAB_FLAGS.fullmatch(text.upper()):
        return -2 if phrases.is_nondetect(text.upper()) else 0
    return None


def _is_estimate(text: str) -> bool:
    return _qualifier(text) == 0 and bool(re.search(r"J|~|≈|ESTIMATED", text.upper()))


def is_qualifier(text: str) -> bool:
    """Whether the text is a sign or a laboratory's flag."""
    return _qualifier(text) is not None


def is_below(text: str) -> bool:
    """Whether a qualifier's text puts the target below the value."""
    return (_qualifier(text) or 0) < 0


def says_nondetect(text: str) -> bool:
    """Whether a qualifier's text is a laboratory's, rather than a bare sign."""
    return is_below(text) and fold(text).strip("'\"") not in _QUALIFIERS


def read_flag(column: Column, keyword: str, valued: Bools) -> Floats:
    """Each row's side, from the column that was given as `event`, `censored` or `nondetect`."""
    spellings, if_false, if_true = _FLAGS[keyword]
    if keyword == "nondetect" and column.worded.kind == "U":
        sides = {fold(text): _qualifier(text) for text in column.worded.distinct[0][:100]}
        own = {word: float(side < 0) for word, side in sides.items() if side in (-2, -1, 0)}
        spellings = own | spellings
    flags = column.worded.flags(spellings)
    blank = np.isnan(flags) & valued
    # A column that marks only the censored rows leaves the others empty.
    if keyword == "event" or (flags == 0).any():
        bound = "less than" if keyword == "nondetect" else "at least"
        exact, other = ("1", "0") if keyword == "event" else ("0", "1")
        column.refuse_any(
            blank,
            f"does not say whether the value was observed. Write {exact} if so, and {other} if "
            f"the target is {bound} that much.",
        )
    sides_of_rows: Floats = np.where(flags == 1, if_true, np.where(flags == 0, if_false, 0.0))
    return sides_of_rows


def check_direction(
    table: Table, column: Column, keyword: str, values: Floats, side: Floats, notes: list[str]
) -> None:
    """Refuse a flag that the data show to be backwards, or to censor the wrong side."""
    rows = [np.flatnonzero(np.isfinite(values) & ((side != 0) == cut)) for cut in (False, True)]
    if min(map(len, rows)) >= _LEAST_ROWS:
        size = min(_SAMPLE, *map(len, rows))
        samples = [own[np.linspace(0, len(own) - 1, size).astype(int)] for own in rows]
        claimed = -1 if keyword == "nondetect" else 1
        evidence = _heaps(values, rows, samples, claimed) or _caps(table, values, samples, claimed)
        if evidence:
            swapped, direction, why = evidence
            right = {(1, True): "--censored", (1, False): "--event", (-1, True): "--nondetect"}
            flag = right.get((direction, (keyword == "event") == swapped))
            fix = f"Give it as {flag}" if flag else "Swap its true and false, and use --nondetect"
            fault = "is backwards" if swapped else "censors the wrong side"
            raise InputError(
                f"--{keyword} {quote(column.name)} {fault}: {why}. {fix}. If it is right as it "
                "is, give the bounds as --lower and --upper."
            )
    if _OPPOSITE_NAME[keyword].search(column.name) and column.name != keyword:
        meaning = {"event": "observed", "censored": "censored", "nondetect": "not detected"}
        notes.append(f"Despite its name, {quote(column.name)} is true where {meaning[keyword]}.")


#: Whether the "observed" rows are the censored ones, on which side, and how the data show it.
type _Evidence = tuple[bool, int, str] | None


def _heaps(values: Floats, rows: list[Any], samples: list[Any], claimed: int) -> _Evidence:
    """Limits repeat where measurements do not, and no measurement lies beyond the last limit."""
    kinds = [len(np.unique(values[sample])) for sample in samples]
    heaped = int(np.argmin(kinds))
    if 2.5 * kinds[heaped] > kinds[1 - heaped]:
        return None
    limits, measured = values[rows[heaped]], values[rows[1 - heaped]]
    over, under = measured.max() > limits.max(), measured.min() < limits.min()
    # Laboratories also report estimates under their limits.
    direction = int(under) - int(over) or (-1 if claimed < 0 and over else 0)
    if not direction or (heaped == 1 and direction == claimed):
        return None
    count = len(np.unique(limits))
    why = (
        f'its {len(limits):,} "{"censored" if heaped else "observed"}" rows share {count:,} '
        f"{'value' if count == 1 else 'values'} at the {'top' if direction > 0 else 'bottom'} of "
        f"the range, as limits do, while the others take {len(np.unique(measured)):,}"
    )
    return heaped == 0, direction, why


def _caps(table: Table, values: Floats, samples: list[Any], claimed: int) -> _Evidence:
    """A column such as the stock, which the "observed" rows reach and the others stay short of."""
    for name in table.columns[:200] if table.array is None else ():
        try:
            observed, censored = (
                table.column(name).take(rows[:200]).try_numbers()[0] - values[rows[:200]]
                for rows in samples
            )
        except InputError:
            continue
        varies = len(np.unique(censored)) > 2
        if varies and (observed == 0).all() and (claimed * censored > 0).mean() > 0.9:
            why = f'its "observed" rows equal {quote(name)}, which the others do not reach'
            return True, claimed, why
    return None
