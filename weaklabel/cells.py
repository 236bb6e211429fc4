"""For plugins that read text: the words and numerals that weaklabel itself understands."""

from weaklabel.base.text import fold, listing, quote, tidy
from weaklabel.tables.cells import numerals
from weaklabel.tables.cells.words import FLAGS, is_missing, is_no_answer

__all__ = ["FLAGS", "fold", "is_missing", "is_no_answer", "listing", "numerals", "quote", "tidy"]
