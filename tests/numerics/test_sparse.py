"""Sparse routines against the same work on dense arrays."""

import numpy as np
import pytest

from situ.data.vocabulary import UNKNOWN
from situ.numerics.cooccurrence import cooccurrences, nearest_items
from situ.numerics.sparse import Sparse, read_row, values_at

N_ITEMS = 300
rng = np.random.default_rng(0)
# The first items are in most groups, the last ones in few or none.
X = np.float32(
    rng.choice([-1, 1, 2], (80, N_ITEMS)) * (rng.random((80, N_ITEMS)) < 3 / np.arange(3, 303))
)
BY_GROUP = Sparse.from_entries(*np.nonzero(X), X[X != 0], X.shape)
BY_ITEM = BY_GROUP.transposed(N_ITEMS)


def test_values_are_found_where_they_are_stored():
    found = values_at(BY_GROUP, *(np.arange(UNKNOWN, size, dtype=np.int32) for size in X.shape))
    np.testing.assert_array_equal(found, np.pad(X, (1, 0)))


def test_cooccurrences_are_the_rows_of_the_gram_matrix():
    scratch = np.zeros(N_ITEMS, np.float32)
    for item, expected in enumerate(X.T @ X):
        others, sums = cooccurrences(BY_GROUP, *BY_ITEM.row(item), scratch)
        assert sorted(zip(others, sums, strict=True)) == [
            (other, expected[other]) for other in np.flatnonzero(expected)
        ]


def test_nearest_items_have_the_highest_shrunk_cosines():
    norms = BY_GROUP.column_norms(N_ITEMS)
    cosines = X.T @ X / (np.outer(norms, norms) + 3)
    np.fill_diagonal(cosines, 0)
    nearest = nearest_items(BY_ITEM, BY_GROUP, 5, norms, norms, 3)
    for item, expected in enumerate(cosines):
        others, found = nearest.row(item)
        assert found == pytest.approx(np.sort(expected[expected > 0])[::-1][:5])
        assert found == pytest.approx(expected[others])


@pytest.mark.parametrize("share", [0, 0.1, 0.6, 1])
def test_a_row_reads_the_same_with_its_gaps_filled(share):
    rng = np.random.default_rng(0)
    dense = (rng.random((5, 90)) * (rng.random((5, 90)) < share)).astype(np.float32)
    dense[0, 60:] = 0
    rows, columns = (indices.astype(np.int32) for indices in dense.nonzero())
    matrix = Sparse.from_entries(rows, columns, dense[rows, columns], dense.shape)
    wanted, found = rng.permutation(90).astype(np.int32), np.empty(90, np.float32)
    for stored in (matrix, matrix.filled(90)):
        for row in range(5):
            read_row(stored, row, wanted, found)
            assert found.tolist() == dense[row, wanted].tolist()
