"""Reading users' tables as they come, and writing ours safely."""

from weaklabel.tables.column import Column
from weaklabel.tables.loading import as_table
from weaklabel.tables.table import Table
from weaklabel.tables.writing import write_csv

__all__ = ["Column", "Table", "as_table", "write_csv"]
