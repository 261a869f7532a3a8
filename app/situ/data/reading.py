"""Ratings files."""

import os

import pandas as pd

from situ.data.table import Table


def read_ratings(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a file into a frame of user, item, rating, [timestamp] and a column per dimension."""
    cells = pd.read_csv(path, dtype=str, keep_default_na=False, index_col=False)
    return Table.from_frame(cells).latest().to_frame()
