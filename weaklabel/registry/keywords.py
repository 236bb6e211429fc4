"""Keywords, which are also flags: the record that declares one, and the core's own."""

import re
from dataclasses import dataclass
from keyword import iskeyword
from typing import Literal, get_args

from weaklabel.base.errors import InputError

type KeywordKind = Literal["column", "columns", "table", "value"]


@dataclass(frozen=True)
class Keyword:
    """A keyword of `autotune`, which is also a flag of `weaklabel fit`.

    Parameters
    ----------
    name : the Python keyword. The flag is the same word, with `-` for `_`.
    help : one line for `--help`.
    kind : what it takes. A `column` is a column's name, or an array with a value for each row;
        `columns` is one or more names; a `table` is a file, a frame or an array (a list of
        files, if the flag is repeated); a `value` is passed on as it is, which from the command
        line means as text. A label type's columns are never features.
    metavar : how `--help` shows the value.
    """

    name: str
    help: str
    kind: KeywordKind = "column"
    metavar: str | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.name) or iskeyword(self.name):
            raise InputError(f'"{self.name}" cannot be a keyword. Use a lower-case Python name')
        if self.kind not in get_args(KeywordKind.__value__):
            kinds = ", ".join(get_args(KeywordKind.__value__))
            raise InputError(f'the keyword "{self.name}" has the kind "{self.kind}". Use {kinds}')

    @property
    def flag(self) -> str:
        """Its spelling on the command line."""
        return f"--{self.name.replace('_', '-')}"


def _declared(*lines: tuple[str, str, str]) -> dict[str, Keyword]:
    kinds: dict[str, KeywordKind] = {"COL": "column", "A,B": "columns"}
    return {
        name: Keyword(name, text, kinds.get(shown, "value"), shown) for name, shown, text in lines
    }


#: About the data, for every command that reads labels and features. Plugins declare the rest.
DATA_KEYWORDS = _declared(
    ("bounds", "LOW,HIGH", "The values that the target can take, such as 0,inf."),
    ("id", "COL", "Names the rows. Never a feature; copied to outputs."),
    ("features", "A,B", "The features. Default: every column that no option names."),
    ("drop", "A,B", "Columns that are not features."),
    ("weight", "COL", "Sampling weights."),
    ("count", "COL", "The row stands for this many identical rows."),
    ("group", "COL", "Rows of one group stay in one fold. With --order, a series."),
    ("order", "COL", "Rows are a time series, and are validated forward in time."),
    ("window", "N", "A row sees the last N rows."),
    ("encoding", "NAME", "The code page of the text files, such as cp1251."),
    ("transform", "NAME", "identity, sqrt, log or a power. Learnt unless given."),
)
#: The fields of `SearchOptions` that are flags of every command that searches.
SEARCH_KEYWORDS = _declared(
    ("budget", "TIME", "Wall time, such as 60, 90s or 5m."),
    ("trials", "N", "A count in place of a time."),
    ("seed", "N", "With --trials, the result repeats exactly."),
    ("models", "A,B", "Default: all that are installed and apply."),
    ("rule", "NAME", "The selection rule.  [default: ensemble]"),
    ("noise", "NAME", "normal, logistic or extreme. Searched unless given."),
    ("jobs", "N", "Worker processes.  [default: all cores]"),
    ("scheduler", "ADDRESS", "Run the trials on this Dask scheduler."),
    ("in_flight", "N", "Trials at once.  [default with --trials: 4]"),
    ("storage", "URL", "A database for the study.  [default: a file in RUN]"),
    ("device", "NAME", "cpu or cuda."),
)
#: What no plugin may declare: those, and the other arguments of functions that take keywords.
RESERVED = frozenset(
    """
    above as_json below by call callbacks coverage data draws help json keep levels model out
    overwrite params plugin plugins progress pruner
    resume run sample_weight sampler self set settings sigma y
    """.split()  # noqa: SIM905
).union(DATA_KEYWORDS, SEARCH_KEYWORDS)
