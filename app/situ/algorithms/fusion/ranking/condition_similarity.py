"""How alike two conditions are for lists, from what is chosen and how it is rated under them.

Past rows count by this similarity between their situation and that of the request. It is the
product of estimates from groups of rows, first those on one item and then those of one user on one
item. Each estimate is 1 where the data shows no difference:

- from choices, the cosine between the two conditions' distributions over the groups;
- from ratings, 1 less the extra disagreement within a group between ratings under the two
  conditions, as a share of what is not noise.
"""

from typing import NamedTuple

import numpy as np

from situ.algorithms.fusion.context_crosses import condition_slots, pair_ids
from situ.algorithms.fusion.ranking.training_log import DAY
from situ.data.arrays import Doubles, Floats, Ints
from situ.data.interactions import Interactions
from situ.numerics.jit import inner

_PRIOR_PAIRS = 20.0
"""An estimate starts from this many pairs of rows that show no difference."""


class ConditionSimilarity(NamedTuple):
    slots: Ints
    """See `condition_slots`."""
    tables: Floats
    """Dimensions × slots × slots."""

    def between(self, dimension: int, conditions: slice) -> Floats:
        """The square table for some conditions of one dimension."""
        slots = self.slots[conditions]
        table: Floats = self.tables[dimension][np.ix_(slots, slots)]
        np.fill_diagonal(table, 1)
        return table


def learn_similarity(data: Interactions, weights: Floats) -> ConditionSimilarity:
    """`weights` says how much each row counts as a choice of its item."""
    slots = condition_slots(data)
    size = int(slots.max()) + 1
    tables = np.ones((len(data.dimensions), size, size), np.float32)
    rated, pairs = ~np.isnan(data.ratings), pair_ids(data.users, data.items)
    events = np.where(rated, np.float32(0), weights)
    days = np.where(data.dated, data.times // DAY, -np.arange(len(data)))
    visits = pair_ids(pairs, np.unique(days, return_inverse=True)[1].astype(np.int32))
    for dimension, table in enumerate(tables):
        by_row = slots[data.conditions[data.situations, dimension]]
        table *= _of_choices(data.items, pairs, by_row, weights, size)
        table *= _of_choices(pairs, visits, by_row, events, size)
        for groups in (data.items, pairs) if rated.any() else ():
            table *= _of_ratings(groups[rated], by_row[rated], data.ratings[rated], size)
    return ConditionSimilarity(slots, tables)


def _pair_sums(groups: Ints, slots: Ints, left: Doubles, right: Doubles, size: int) -> Doubles:
    """Slots × slots: the sum of left·right over ordered pairs of distinct rows of one group."""
    from scipy.sparse import csr_array  # Slow to import, and serving does not need it.

    shape = (int(groups.max(initial=0)) + 1, size)
    first, second = (csr_array((side, (groups, slots)), shape=shape) for side in (left, right))
    sums: Doubles = (first.T @ second).toarray() - np.diag(np.bincount(slots, left * right, size))
    return sums


def _of_choices(groups: Ints, bursts: Ints, slots: Ints, weights: Floats, size: int) -> Doubles:
    """Pairs within a burst are left out: one user's habit or one day's visit is no evidence."""
    scaled = weights / np.sqrt(np.bincount(groups, weights)[groups] + 1)
    pairs = _pair_sums(groups, slots, scaled, scaled, size)
    pairs -= _pair_sums(bursts, slots, scaled, scaled, size)
    totals = np.bincount(slots, weights, size)
    expected = np.outer(totals, totals) * pairs.sum() / max(totals.sum() ** 2, 1)
    prior = _PRIOR_PAIRS * (scaled @ scaled + 1e-9) / max(totals.sum(), 1)
    lifts = (pairs + prior) / (expected + prior)
    own = np.sqrt(np.maximum(np.diag(lifts), 1))
    cosines: Doubles = (lifts / np.outer(own, own)).clip(0, 1)
    return cosines


def _of_ratings(groups: Ints, slots: Ints, ratings: Floats, size: int) -> Doubles:
    """By the variogram: half the mean squared difference between two ratings of one group."""
    x, ones = (ratings - ratings.mean(dtype=np.float64)) / (ratings.std() or 1), np.ones(len(slots))
    pairs, squares = (_pair_sums(groups, slots, side, ones, size) for side in (ones, x**2))
    gaps = (squares + squares.T) / 2 - _pair_sums(groups, slots, x, x, size)
    overall = (gaps.sum() + 1) / (pairs.sum() + 1)
    noise = (np.trace(gaps) + _PRIOR_PAIRS * overall) / (np.trace(pairs) + _PRIOR_PAIRS)
    excess = (gaps - noise * pairs) / (pairs + _PRIOR_PAIRS)
    similarities: Doubles = (1 - excess / max(1 - noise, 0.5)).clip(0, 1)
    return similarities


@inner
def compare(
    similarity: ConditionSimilarity, situation: Ints, conditions: Ints
) -> tuple[Ints, Floats]:
    """Per row of `conditions`: in how many dimensions it differs, and its similarity."""
    slots, tables = similarity
    differences = np.zeros(len(conditions), np.int32)
    similarities = np.ones(len(conditions), np.float32)
    for dimension, asked in enumerate(situation):
        own = slots[asked]
        for row in range(len(conditions)):
            condition = conditions[row, dimension]
            differs, alike = condition != asked, tables[dimension, own, np.uint32(slots[condition])]
            differences[row] += differs
            similarities[row] *= alike if differs else np.float32(1)
    return differences, similarities
