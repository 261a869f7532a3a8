"""The one sparse layout: compressed sparse rows (CSR) as plain arrays.

Kernels can read it, and a model can save and serve it without importing SciPy.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from situ.data.arrays import Floats, Ints, Longs
from situ.data.interactions import History, Interactions
from situ.data.vocabulary import UNKNOWN
from situ.numerics.jit import inner, kernel, leaf

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Sparse(NamedTuple):
    """A CSR matrix: row k holds the entries from `starts[k]` up to `starts[k + 1]`.

    It does not know its number of columns, and a stored 0 is a value like any other.
    """

    starts: Longs
    columns: Ints
    values: Floats

    @classmethod
    def from_scipy(cls, matrix: "csr_array[Any]") -> "Sparse":
        """The same matrix, with each row's columns sorted and distinct."""
        matrix.sum_duplicates()
        starts, columns = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
        return cls(starts, columns, matrix.data.astype(np.float32))

    @classmethod
    def from_entries(
        cls, rows: Ints, columns: Ints, values: Floats, shape: tuple[int, int]
    ) -> "Sparse":
        """A matrix from entries in any order. Entries in the same place add up."""
        from scipy.sparse import csr_array  # Slow to import, and serving does not need it.

        return cls.from_scipy(csr_array((values, (rows, columns)), shape=shape))

    def to_scipy(self, width: int) -> "csr_array[Any]":
        """The same matrix, which has `width` columns. It shares the values."""
        from scipy.sparse import csr_array  # Slow to import, and serving does not need it.

        return csr_array((self.values, self.columns, self.starts), shape=(self.n_rows, width))

    @property
    def n_rows(self) -> int:
        return len(self.starts) - 1

    def row(self, k: int) -> tuple[Ints, Floats]:
        """The columns and values of row k, as views."""
        own = slice(self.starts[k], self.starts[k + 1])
        return self.columns[own], self.values[own]

    def entry_rows(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(self.n_rows, dtype=np.int32), np.diff(self.starts))

    def transposed(self, width: int) -> "Sparse":
        """The transpose of a matrix of `width` columns, with each row's columns sorted."""
        order = np.argsort(self.columns, kind="stable")
        starts = group_starts(self.columns, width)
        return Sparse(starts, self.entry_rows()[order], self.values[order])

    def largest(self, count: int) -> "Sparse":
        """With only the `count` largest positive values of each row."""
        rows = self.entry_rows()
        ranks = np.empty(len(rows), np.int64)
        ranks[np.lexsort((-self.values, rows))] = np.arange(len(rows)) - self.starts[rows]
        kept = (ranks < count) & (self.values > 0)
        return Sparse(group_starts(rows[kept], self.n_rows), self.columns[kept], self.values[kept])

    def filled(self, width: int) -> "Sparse":
        """With each gap stored as a 0 in the rows that are a quarter full, for `read_row`."""
        sizes = np.diff(self.starts)
        full = 4 * sizes >= width
        starts = np.append(0, np.where(full, width, sizes).cumsum())
        columns = (np.arange(starts[-1]) - starts[:-1].repeat(np.diff(starts))).astype(np.int32)
        values, rows = np.zeros(len(columns), np.float32), self.entry_rows()
        offsets = np.where(full[rows], self.columns, np.arange(len(rows)) - self.starts[rows])
        entries = starts[rows] + offsets
        columns[entries], values[entries] = self.columns, self.values
        return Sparse(starts, columns, values)

    def column_means(self, width: int) -> Floats:
        """The mean of each column's stored values, or 0 where it has none."""
        sizes = np.maximum(np.bincount(self.columns, minlength=width), 1)
        return (np.bincount(self.columns, self.values, width) / sizes).astype(np.float32)

    def column_norms(self, width: int) -> Floats:
        """The Euclidean length of each column."""
        return np.sqrt(np.bincount(self.columns, self.values**2, width)).astype(np.float32)


def stack_rows(rows: list[tuple[Ints, Floats]]) -> Sparse:
    """A matrix from the columns and values of each of its rows, of which there is at least one."""
    columns, values = zip(*rows, strict=True)
    return Sparse(
        np.cumsum([0, *map(len, columns)]), np.concatenate(columns), np.concatenate(values)
    )


def group_starts(groups: Ints | Longs, count: int) -> Longs:
    """`Sparse.starts` for entries that belong to `count` groups, once they are sorted by group."""
    return np.concatenate([[0], np.bincount(groups, minlength=count).cumsum()])


def mean_by(keys: Longs, values: Floats) -> tuple[Longs, Floats]:
    """The distinct keys in order, with the mean of each one's values."""
    distinct, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return distinct, (np.bincount(inverse, values) / counts).astype(np.float32)


def rating_matrix(data: Interactions) -> Sparse:
    """Users × items: each user's mean rating of an item over all situations."""
    pairs, means = mean_by(data.users.astype(np.int64) * data.n_items + data.items, data.ratings)
    users, items = np.divmod(pairs, data.n_items)
    return Sparse(group_starts(users, data.n_users), items.astype(np.int32), means)


def rating_row(history: History) -> tuple[Ints, Floats]:
    """The items and mean ratings of one history: a row of `rating_matrix`."""
    items, means = mean_by(history.items.astype(np.int64), history.ratings)
    return items.astype(np.int32), means


@leaf
def find(keys: Ints | Longs, wanted: int, start: int, end: int) -> int:
    """Binary search: the place of `wanted` in `keys[start:end]`, or UNKNOWN.

    The keys there are sorted, distinct and not negative. That bounds the place from both sides,
    so a range with few gaps takes few steps.
    """
    if start >= end:
        return UNKNOWN
    low = max(start, end - 1 - (keys[end - 1] - wanted))
    size = min(end, start + wanted + 1) - low
    while size > 1:
        half = size >> 1
        low += half * (keys[low + half] <= wanted)
        size -= half
    return int(low) if size > 0 and keys[low] == wanted else UNKNOWN


@kernel
def values_at(matrix: Sparse, rows: Ints, columns: Ints) -> Floats:
    """Rows × columns of a matrix whose columns are sorted, densely. UNKNOWN indices give 0."""
    found = np.zeros((len(rows), len(columns)), np.float32)
    for r, row in enumerate(rows):
        for c in range(0 if row == UNKNOWN else len(columns)):
            entry = find(matrix.columns, columns[c], matrix.starts[row], matrix.starts[row + 1])
            if entry != UNKNOWN:
                found[r, c] = matrix.values[entry]
    return found


@inner
def read_row(matrix: Sparse, row: int, columns: Ints, found: Floats) -> None:
    """Set `found` to some columns of one row, whose own columns are sorted.

    The binary searches go in step, so that none waits for the memory that another reads. A row
    with no gaps needs none.
    """
    own = slice(matrix.starts[row], matrix.starts[row + 1])
    keys, values, lows = matrix.columns[own], matrix.values[own], np.zeros(len(columns), np.uint32)
    size = len(keys)
    if size and keys[-1] == size - 1:
        for k in range(len(columns)):
            lows[k] = min(columns[k], size - 1)
        size = 1
    while size > 1:
        half = np.uint32(size >> 1)
        for k in range(len(columns)):
            lows[k] += half * (keys[np.uint32(lows[k] + half)] <= columns[k])
        size -= size >> 1
    for k in range(len(columns)):
        found[k] = values[lows[k]] * (keys[lows[k]] == columns[k]) if size else np.float32(0)


@kernel
def row_entries(starts: Longs, rows: Ints) -> tuple[Longs, Longs]:
    """The entries of some rows of a matrix, and for each entry its row's place in `rows`."""
    size = 0
    for row in rows:
        size += starts[row + 1] - starts[row]
    entries, places = np.empty(size, np.int64), np.empty(size, np.int64)
    size = 0
    for place, row in enumerate(rows):
        for entry in range(starts[row], starts[row + 1]):
            entries[size], places[size] = entry, place
            size += 1
    return entries, places


@leaf
def add_rows(matrix: Sparse, rows: Ints, weights: Floats, total: Floats) -> None:
    """Add `weights @ matrix[rows]` to the dense vector `total`."""
    starts, columns, values = matrix
    for place, row in enumerate(rows):
        weight = weights[place]
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total[np.uint32(columns[entry])] += weight * values[entry]


@kernel
def sum_rows(matrix: Sparse, rows: Ints, weights: Floats, width: int) -> Floats:
    """`weights @ matrix[rows]`, as a dense vector of `width` columns."""
    total = np.zeros(width, np.float32)
    add_rows(matrix, rows, weights, total)
    return total
