"""Cleaned rows that still carry their names: what files, DataFrames and the database yield."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta, timezone
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from situ import limits
from situ.data import timestamps, values
from situ.data.arrays import Flags
from situ.data.values import RESERVED_NAMES, Context, Kind
from situ.errors import InvalidInput

T = TypeVar("T")

IDENTITY = ["user", "item", "situation"]


class BadRows(InvalidInput):
    """Some rows break a rule. The message is about the first."""

    faults: dict[Any, str]
    """What is wrong with each, by its place in the index."""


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
        for name in ("user", "item"):
            if name not in frame:
                raise InvalidInput(f"There is no {name!r} column.")
        dimensions = values.clean_dimensions(c for c in frame if c not in RESERVED_NAMES)
        kinds = {values.fold(name): kind for name, kind in (kinds or {}).items()}
        cleaner = _Cleaner()
        rows = pd.DataFrame(index=frame.index)
        for name in ("user", "item"):
            rows[name] = cleaner.categories(frame[name], values.clean_id)
        rows["situation"], contexts = cleaner.situations(frame[dimensions], kinds)
        if "rating" in frame:
            codes, ratings = cleaner.clean(frame["rating"], values.clean_rating)
            rows["rating"] = np.array(ratings, np.float64)[codes]
        if "timestamp" in frame:
            for part, numbers in cleaner.moments(frame["timestamp"]).items():
                rows[part] = numbers.array
        cleaner.check(frame.index)
        return cls(rows, contexts, dimensions, kinds)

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
            frame["timestamp"] = _datetimes(rows["timestamp"], rows["utc_offset"])
        for name in self.dimensions:
            conditions = pd.array([context.get(name) for context in self.contexts], "str")
            frame[name] = conditions[rows["situation"].to_numpy()]
        return frame


def _datetimes(moments: "pd.Series[int]", offsets: "pd.Series[int]") -> "pd.Series[Any]":
    """A column of pandas has one zone, so several offsets need Python's objects."""
    zones = offsets.dropna().unique().tolist() or [0]
    if len(zones) == 1:
        utc = pd.to_datetime(moments, unit="us", utc=True)
        return utc.dt.tz_convert(timezone(timedelta(minutes=zones[0])))
    pairs = zip(moments.tolist(), offsets.fillna(0).tolist(), strict=True)
    return pd.Series([None if pd.isna(at) else values.moment(at, offset) for at, offset in pairs])


class _Cleaner:
    """Cleans columns by the rules for single values, and collects the rows that break them."""

    def __init__(self) -> None:
        self._faults: dict[int, tuple[str, str]] = {}

    def check(self, index: "pd.Index[Any]") -> None:
        if not self._faults:
            return
        first, (name, reason) = min(self._faults.items())
        kind = str(index.name or "row").capitalize()
        error = BadRows(f"{kind} {index[first]}, {name}: {reason}", name)
        faults = (
            f"{reason.removesuffix('.')} (column {name})." for name, reason in self._faults.values()
        )
        error.faults = dict(zip(index[list(self._faults)].tolist(), faults, strict=True))
        raise error

    def clean(
        self, column: "pd.Series[Any]", rule: Callable[[Any], T]
    ) -> tuple[NDArray[np.intp], list[T | None]]:
        """Clean each distinct value once. Row k holds `cleaned[codes[k]]`."""
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        cleaned: list[T | None] = []
        broken = {}
        for value, missing in zip(distinct.tolist(), pd.isna(distinct), strict=True):
            try:
                cleaned.append(rule(None if missing else value))
            except InvalidInput as error:
                broken[len(cleaned)] = (str(column.name), str(error))
                cleaned.append(None)
        for row in np.flatnonzero(np.isin(codes, list(broken))).tolist():
            self._faults.setdefault(row, broken[codes[row]])
        return codes, cleaned

    def categories(
        self, column: "pd.Series[Any]", rule: Callable[[Any], str | None]
    ) -> "pd.Categorical":
        codes, cleaned = self.clean(column, rule)
        return pd.Categorical(pd.array(cleaned, "str"))[codes]

    def moments(self, column: "pd.Series[Any]") -> pd.DataFrame:
        """`timestamp` and `utc_offset`."""
        texts = timestamps.as_texts(column)
        parts = timestamps.read_common(texts)
        unread = parts["timestamp"].isna().to_numpy()
        if unread.any():
            codes, found = self.clean(texts.where(unread), values.clean_timestamp)
            for name, part in zip(parts, (values.microseconds, values.utc_offset), strict=True):
                numbers = pd.array([part(when) if when else None for when in found], "Int64")
                parts.loc[unread, str(name)] = numbers[codes[unread]]
        return parts

    def situations(
        self, columns: pd.DataFrame, kinds: Mapping[str, Kind]
    ) -> tuple[NDArray[np.intp], list[Context]]:
        """Number the distinct situations, refining the numbering by one dimension at a time."""
        numbers = np.zeros(len(columns), np.intp)
        contexts: list[Context] = [{}]
        for name in columns.columns:
            column = self.categories(columns[name], values.clean_condition)
            conditions = column.categories.tolist()
            if len(conditions) > limits.CONDITIONS and kinds.get(name, "category") == "category":
                raise InvalidInput(
                    f"The column {name!r} has {len(conditions):,} different values, and a "
                    f"dimension can have at most {limits.CONDITIONS:,} unless its kind is number, "
                    "time or place."
                )
            width = len(conditions) + 1
            numbers, pairs = pd.factorize(numbers * width + column.codes + 1)
            contexts = [
                contexts[before] | ({name: conditions[code - 1]} if code else {})
                for before, code in (divmod(pair, width) for pair in pairs.tolist())
            ]
        return numbers, contexts
