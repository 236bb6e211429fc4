"""For plugins that read text: the words, numerals and units that weaklabel itself understands."""

from weaklabel.base.text import fold, listing, quote, tidy
from weaklabel.tables.cells import codes, numerals, units
from weaklabel.tables.cells.words import FLAGS, is_missing, is_no_answer, limit_side

__all__ = [
    "FLAGS",
    "codes",
    "fold",
    "is_missing",
    "is_no_answer",
    "limit_side",
    "listing",
    "numerals",
    "quote",
    "tidy",
    "units",
]
