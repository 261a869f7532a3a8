"""Ratings files."""

import os
from typing import Any, NamedTuple

import pandas as pd

from situ.data.read_options import ReadOptions
from situ.data.table import Table

__all__ = ["ReadOptions", "Reading", "read_cells", "read_ratings", "read_table"]


class Reading(NamedTuple):
    table: Table
    """Every good row in the file's order, repeats included, indexed by its line."""
    notes: list[str]
    """What was understood, as sentences."""


_DEFAULTS = ReadOptions()


def read_cells(path: str | os.PathLike[str], options: ReadOptions = _DEFAULTS) -> pd.DataFrame:
    """A file's cells as text under its header, indexed by line."""
    cells = pd.read_csv(path, dtype=str, keep_default_na=False, index_col=False)
    cells.index = pd.RangeIndex(2, len(cells) + 2, name="line")
    return cells


def read_table(path: str | os.PathLike[str], options: ReadOptions = _DEFAULTS) -> Reading:
    """Read a file of ratings or events."""
    cells = read_cells(path, options)
    roles = {getattr(options, role): role for role in ("user", "item", "rating", "timestamp")}
    table = Table.from_frame(cells.rename(columns=roles), options.kinds)
    return Reading(table, [f"Context: {', '.join(table.dimensions) or 'none'}."])


def read_ratings(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a file into a frame of user, item, rating, [timestamp] and a column per dimension."""
    return read_table(path, ReadOptions(**options)).table.latest().to_frame()
