"""Reads who won each row of a log."""

import numpy as np

from weaklabel import Column, Floats, InputError, Ints, Table
from weaklabel.cells import fold, is_missing, is_no_answer, quote
from weaklabel_plugins.supervision.pairs.layouts import Layout

LEFT, RIGHT, TIE, _UNANSWERED, _UNKNOWN = range(5)
_WORDS = {"left": LEFT, "l": LEFT, "right": RIGHT, "r": RIGHT, "1-0": LEFT, "0-1": RIGHT}
_WORDS |= dict.fromkeys(
    ("tie", "tied", "draw", "d", "equal", "same", "=", "1/2-1/2", "0.5", "0,5", "bothbad"), TIE
) | dict.fromkeys(("both bad", "both good"), TIE)
#: A result from the left side's point of view.
_FLAGS = dict.fromkeys(("1", "true", "yes", "win", "won", "w"), LEFT)
_FLAGS |= dict.fromkeys(("0", "false", "no", "loss", "lost", "lose"), RIGHT)


def read_outcomes(given: Table, layout: Layout) -> tuple[Floats, list[str]]:
    """An array (rows, 3) that counts the left side's wins, the right's and the ties; and notes."""
    notes: list[str] = []
    ties = _counts(given.column(layout.ties)) if layout.ties else np.zeros(len(given))
    if layout.wins:
        return np.column_stack(
            [*(_counts(given.column(name)) for name in layout.wins), ties]
        ), notes
    if layout.scores:
        lead = np.subtract(*(given.numbers(name) for name in layout.scores))
        notes.append(f"In {given.name}, the side with the higher score was taken to win.")
        return np.column_stack([lead > 0, lead < 0, lead == 0]).astype(float), notes
    result = _results(given, layout, notes) if layout.result else np.where(ties, TIE, LEFT)
    return np.eye(5)[result, :3], notes


def _counts(column: Column) -> Floats:
    counts, stray = column.try_numbers()
    counts = column.flags() if stray.any() else counts
    column.refuse_any((counts < 0) | np.isinf(counts), "is not a count. Use a number, 0 or more.")
    return np.nan_to_num(counts)


def _results(given: Table, layout: Layout, notes: list[str]) -> Ints:
    """A result says which side won, or else names the winning item. It does so in every row."""
    column, (left, right) = given.column(layout.result), layout.sides
    texts, index = column.distinct
    keys = [_key(text) for text in texts]
    words = _vocabulary(layout, set(keys))
    codes = [
        _UNANSWERED if is_missing(text) or is_no_answer(text) else words.get(key, _UNKNOWN)
        for text, key in zip(texts, keys, strict=True)
    ]
    sided = np.array(codes, dtype=np.int8)[index]
    if set(keys) <= {"left", "right", "tie", ""}:
        return sided
    seen: dict[str, int] = {}
    winner, *items = (given.column(name).codes(seen) for name in (layout.result, left, right))
    rest = np.where(np.isin(sided, [TIE, _UNANSWERED]), sided, _UNKNOWN)
    named = np.select([(winner == each) & (winner >= 0) for each in items], [LEFT, RIGHT], rest)
    unknown = sided == _UNKNOWN, named == _UNKNOWN
    if not np.any(unknown) and (sided != named).any():
        raise _ambiguous(given, column, "may name the winning item, or its side")
    if unknown[0].sum() >= unknown[1].sum():
        sided = named
    elif {"0", "1"} & set(keys) and not {"2", "-1"} & set(keys) and layout.flag is None:
        if fold(column.name) not in ("result", "outcome"):
            raise _ambiguous(given, column, "has 1, which may mean the first side or the second")
        notes.append(f"In {given.name}, a result of 1 was taken as a win for {quote(left)}.")
    column.refuse_any(
        sided == _UNKNOWN,
        "is not a result. Write left, right, tie or the winning item, or leave the cell empty.",
    )
    return sided


def _key(text: str) -> str:
    key = " ".join(fold(text).replace("_", " ").split()).rstrip(".").removesuffix(".0")
    return "tie" if key.startswith(("tie (", "tie(")) else key


def _vocabulary(layout: Layout, keys: set[str]) -> dict[str, int]:
    """What the results of this layout may say."""
    if layout.flag is not None:
        return {"0.5": TIE, "tie": TIE} | {key: side ^ layout.flag for key, side in _FLAGS.items()}
    words = _WORDS | _FLAGS
    if keys & {"win", "won", "w"}:
        words["l"] = RIGHT
    for side, name, word in zip((LEFT, RIGHT), layout.sides, layout.words, strict=True):
        words |= dict.fromkeys((_key(name), word, word[0], f"{word} win", f"{word} wins"), side)
    for second in sorted(keys & {"2", "-1"})[:1]:
        words |= {"1": LEFT, second: RIGHT, "0": TIE}
    return words


def _ambiguous(given: Table, column: Column, why: str) -> InputError:
    return InputError(
        f"In {given.name}, the column {quote(column.name)} {why}. Write left, right or tie there."
    )
