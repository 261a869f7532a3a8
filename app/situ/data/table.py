"""Cleaned rows that still carry their names: what files, DataFrames and the database yield."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta, timezone
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from situ import limits
from situ.data import values
from situ.data.arrays import Flags
from situ.data.values import RESERVED_NAMES, Context, Kind
from situ.errors import InvalidInput

T = TypeVar("T")

IDENTITY = ["user", "item", "situation"]


@dataclass(frozen=True)
class Table:
    """Ratings, or events where there is no `rating` column.

    `rows` holds `user` and `item` (categorical), `situation` (a position in `contexts`) and, where
    the source has them, `rating`, `timestamp` (Unix microseconds) and `utc_offset` (minutes).
    Its index tells a reader where each row came from.
    """

    rows: pd.DataFrame
    contexts: list[Context]
    dimensions: list[str]
    kinds: Mapping[str, Kind] = field(default_factory=dict)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, kinds: Mapping[str, Kind] | None = None) -> Self:
        """Clean a frame of user, item, [rating], [timestamp] and a column per dimension."""
        if not isinstance(frame, pd.DataFrame):
            raise InvalidInput(f"Expected a DataFrame, not {type(frame).__name__}.")
        frame = frame.rename(columns=lambda name: values.fold(str(name)))
        if frame.columns.has_duplicates:
            twice = frame.columns[frame.columns.duplicated()][0]
            raise InvalidInput(f"The column {twice!r} is given twice.")
        rows = pd.DataFrame(index=frame.index)
        for name in ("user", "item"):
            if name not in frame:
                raise InvalidInput(f"There is no {name!r} column.")
            rows[name] = _categories(frame[name], values.clean_id)
        dimensions = values.clean_dimensions(c for c in frame if c not in RESERVED_NAMES)
        kinds = {values.fold(name): kind for name, kind in (kinds or {}).items()}
        rows["situation"], contexts = _situations(frame[dimensions], kinds)
        if "rating" in frame:
            codes, ratings = _clean(frame["rating"], values.clean_rating)
            rows["rating"] = np.array(ratings, np.float64)[codes]
        if "timestamp" in frame:
            codes, moments = _clean(frame["timestamp"], values.clean_timestamp)
            parts = {"timestamp": values.microseconds, "utc_offset": values.utc_offset}
            for name, part in parts.items():
                numbers = [part(moment) if moment else None for moment in moments]
                rows[name] = pd.array(numbers, "Int64")[codes]
        return cls(rows, contexts, dimensions, kinds)

    @classmethod
    def of(cls, ratings: "pd.DataFrame | Table") -> "Table":
        return ratings if isinstance(ratings, Table) else cls.from_frame(ratings)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Flags) -> Self:
        return replace(self, rows=self.rows[rows])

    def latest(self) -> Self:
        """One row per user, item and situation, oldest first. A row with no timestamp is newest."""
        rows = self.rows
        if "timestamp" in rows:
            rows = rows.sort_values("timestamp", kind="stable", na_position="last")
        return replace(self, rows=rows.drop_duplicates(IDENTITY, keep="last"))

    def to_frame(self) -> pd.DataFrame:
        """The rows in the form that `from_frame` takes."""
        rows = self.rows.reset_index(drop=True)
        frame = rows.filter(["user", "item", "rating"]).astype({"user": "str", "item": "str"})
        if "timestamp" in rows:
            frame["timestamp"] = [
                None
                if at is pd.NA
                else (values.EPOCH + timedelta(microseconds=at)).astimezone(
                    timezone(timedelta(minutes=offset))
                )
                for at, offset in zip(
                    rows["timestamp"].tolist(), rows["utc_offset"].fillna(0).tolist(), strict=True
                )
            ]
        for name in self.dimensions:
            conditions = pd.array([context.get(name) for context in self.contexts], "str")
            frame[name] = conditions[rows["situation"].to_numpy()]
        return frame


def _clean(column: "pd.Series[Any]", clean: Callable[[Any], T]) -> tuple[NDArray[np.intp], list[T]]:
    """Clean each distinct value once. Row k holds `cleaned[codes[k]]`."""
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    cleaned: list[T] = []
    try:
        for value, missing in zip(distinct.tolist(), pd.isna(distinct), strict=True):
            cleaned.append(clean(None if missing else value))
    except InvalidInput as error:
        place = column.index[int(np.argmax(codes == len(cleaned)))]
        kind = str(column.index.name or "row").capitalize()
        raise InvalidInput(f"{kind} {place}, {column.name}: {error}", str(column.name)) from None
    return codes, cleaned


def _categories(column: "pd.Series[Any]", clean: Callable[[Any], str | None]) -> "pd.Categorical":
    codes, cleaned = _clean(column, clean)
    return pd.Categorical(pd.array(cleaned, "str"))[codes]


def _situations(
    columns: pd.DataFrame, kinds: Mapping[str, Kind]
) -> tuple[NDArray[np.intp], list[Context]]:
    """Number the distinct situations, refining the numbering by one dimension at a time."""
    numbers = np.zeros(len(columns), np.intp)
    contexts: list[Context] = [{}]
    for name in columns.columns:
        column = _categories(columns[name], values.clean_condition)
        conditions = column.categories.tolist()
        if len(conditions) > limits.CONDITIONS and kinds.get(name, "category") == "category":
            raise InvalidInput(
                f"The column {name!r} has {len(conditions):,} different values, "
                f"and a dimension can have at most {limits.CONDITIONS:,}."
            )
        width = len(conditions) + 1
        numbers, pairs = pd.factorize(numbers * width + column.codes + 1)
        contexts = [
            contexts[before] | ({name: conditions[code - 1]} if code else {})
            for before, code in (divmod(pair, width) for pair in pairs.tolist())
        ]
    return numbers, contexts
