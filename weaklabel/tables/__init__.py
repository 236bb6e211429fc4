"""Reading users' tables as they come, and writing ours safely."""

from weaklabel.tables.column import Column
from weaklabel.tables.files.writing import check_format, write_table
from weaklabel.tables.loading import as_table
from weaklabel.tables.table import Table

__all__ = ["Column", "Table", "as_table", "check_format", "write_table"]
