"""Keeping text from running as a formula when a spreadsheet opens our CSV files.

Text that starts like a formula is written after an apostrophe, which reading takes off again.
"""

from typing import Any

import pyarrow.compute as pc

_FORMULA = r"'*\s*[-=+@]"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def escape(text: Any) -> Any:
    """Make Arrow text safe to write. Numbers such as `-5` need nothing."""
    risky = pc.match_substring_regex(text, f"^{_FORMULA}")
    if not risky.true_count:
        return text
    risky = pc.and_not(risky, pc.match_substring_regex(text, _NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def unescape(text: Any) -> Any:
    """Undo `escape`."""
    if not pc.starts_with(text, "'").true_count:
        return text
    return pc.replace_substring_regex(text, f"^'({_FORMULA})", r"\1")
