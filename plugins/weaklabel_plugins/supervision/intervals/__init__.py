"""Exact, censored and bracketed values."""

from weaklabel import Keyword

#: The keywords of `forms.read_bounds`.
FORMS = (
    Keyword("lower", "The target is at least this. Blank is an open side."),
    Keyword("upper", "The target is at most this. Blank is an open side."),
    Keyword("interval", "Intervals as text: 10-20, <5, 50k+, (2,3], 7."),
    Keyword("target", "Exact values. Blank is an unlabelled row."),
    Keyword("qualifier", "With --target: =, <, <=, > or >=, or a laboratory's U, ND or J."),
    Keyword("event", "With --target: 1 if observed, 0 if at least this much."),
    Keyword("censored", "With --target: true if at least this much. The opposite of --event."),
    Keyword("nondetect", "With --target: true if less than this much."),
    Keyword(
        "limit", "The detection limit, for rows that say <, ND or the like and give no number."
    ),
    Keyword("unit", "Each row's unit. Labels are converted to the commonest one."),
)
