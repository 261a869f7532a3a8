"""How much more often an item is chosen in the situation than elsewhere.

Under each cross (a dimension or a pair of them), an item with n rows where e were expected has the
lift (n + a)/(e + a). For a dimension, e follows from the item's popularity; for a pair, also from
the lifts of its two dimensions. The damping a is the one that best predicts each row from other
users' rows, so that a dimension which is noise has lifts of 1.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from situ.algorithms.base import Part
from situ.algorithms.fusion.context_crosses import (
    ContextCrosses,
    Pair,
    best_pairs,
    collect_crosses,
    pair_ids,
    possible_pairs,
    sample_users,
    values_in,
)
from situ.algorithms.fusion.ranking.features.base import (
    Candidates,
    Feature,
    FeatureGroup,
    take_logs,
)
from situ.algorithms.fusion.ranking.training_log import TrainingLog
from situ.algorithms.fusion.ranking.user_state import UserState
from situ.data.arrays import Doubles, Floats, Ints
from situ.data.interactions import Interactions
from situ.data.vocabulary import UNKNOWN
from situ.numerics.jit import inner, kernel
from situ.numerics.sparse import Sparse, add_rows, read_row

_NOISE = 1e9
"""The damping of a cross that predicts nothing, and whose lifts are all 1."""
_DAMPINGS = (_NOISE, 256, 64, 32, 16, 8, 4, 2, 1, 0.5)
_LEAST_PAIR_GAIN = 5.0
_LEADERS = 128


class _Counts(NamedTuple):
    crosses: ContextCrosses
    """Every dimension in order, then the pairs."""
    dampings: Floats
    shares: Floats
    """Per value of a cross, its share of the rows."""
    totals: Floats
    """Per item, its rows."""
    cells: Sparse
    """Values × items: the rows."""


@dataclass(frozen=True)
class Context(FeatureGroup):
    costly = True
    features = (Feature("lift", 1.0), Feature("pair lift", 1.0))

    counts: _Counts
    leaders: Sparse
    """Values × items: the share of a value's rows that an item has beyond what was expected."""

    @classmethod
    def fit(cls, log: TrainingLog) -> Self:
        chosen = sample_users(log.data) & (log.gains > 0.5)
        return cls._count(log, _choose_dampings(log.data.take(chosen), log.parameters.interactions))

    def refit(self, log: TrainingLog) -> Self:
        pairs = [(first, second) for first, second in self.counts.crosses.pairs.tolist()]
        return self._count(log, dict(zip(pairs, self.counts.dampings.tolist(), strict=True)))

    @classmethod
    def _count(cls, log: TrainingLog, dampings: dict[Pair, float]) -> Self:
        from scipy.sparse import csr_array  # Slow to import, and serving does not need it.

        data = log.data
        crosses, values = collect_crosses(data, list(dampings))
        n_situations, n_values = len(values), len(crosses.keys)
        rows = csr_array((log.gains, (data.items, data.situations)), (data.n_items, n_situations))
        holders = np.arange(n_situations).repeat(len(dampings))
        marks = (np.ones(values.size, np.float32), (holders, values.ravel()))
        holds = csr_array(marks, (n_situations, n_values))
        cells, totals = Sparse.from_scipy((rows @ holds).T.tocsr()), log.item_sums(log.gains)
        cell_values = cells.entry_rows()
        sizes = np.bincount(cell_values, cells.values, n_values)
        shares = (sizes / max(totals.sum(), 1)).astype(np.float32)
        by_cross = np.array([*dampings.values()], np.float32)
        counts = _Counts(crosses, by_cross, shares, totals, cells.filled(data.n_items))

        by_value = np.empty(n_values)
        by_value[values] = counts.dampings
        expected = totals[cells.columns] * shares[cell_values]
        excess = (cells.values - expected) / sizes[cell_values] * cells.values
        excess /= cells.values + by_value[cell_values]
        leaders = cells._replace(values=excess.astype(np.float32))
        return cls(counts, leaders.largest(_LEADERS))

    def explain(self, state: UserState, item: int, values: Floats, effects: Floats) -> list[Part]:
        """One part per dimension, with half of each pair that it is in."""
        situation, pairs = state.situation, self.counts.crosses.pairs
        slopes = (effects / np.where(values, values, 1))[(pairs[:, 0] != pairs[:, 1]).astype(int)]
        lifts = np.log(_lifts(self.counts, situation, np.array([item], np.int32))[:, 0])
        shares = np.eye(len(situation))[pairs].mean(axis=1)
        by_dimension = (slopes * lifts) @ shares
        texts = ["does not suit this situation", "suits this situation"]
        parts = [
            Part("condition", float(by_dimension[t]), t, text=texts[int(by_dimension[t] > 0)])
            for t in np.flatnonzero(situation != UNKNOWN).tolist()
        ]
        return [*parts, Part("baseline", float(effects.sum()) - sum(part.value for part in parts))]


def _choose_dampings(chosen: Interactions, interactions: bool) -> dict[Pair, float]:
    """The crosses to use, each with its damping."""
    singles = [(t, t) for t in range(len(chosen.dimensions))]
    pairs = singles + (possible_pairs(chosen) if interactions else [])
    _, values = collect_crosses(chosen, pairs)
    own = pair_ids(chosen.users, chosen.items)
    others = _group_sizes(chosen.items) - _group_sizes(own)
    dampings, gains = {}, {}
    lifts: list[Doubles] = []
    for (first, second), by_situation in zip(pairs, values.T, strict=True):
        value = by_situation[chosen.situations]
        seen = _group_sizes(pair_ids(chosen.items, value)) - _group_sizes(pair_ids(own, value))
        expected = others * (_group_sizes(value) - 1) / max(len(chosen) - 1, 1)
        if first != second:
            expected = expected * lifts[first] * lifts[second]
        gain, damping = max((np.log((seen + a) / (expected + a)).sum(), a) for a in _DAMPINGS)
        dampings[first, second] = damping
        if first == second:
            lifts.append((seen + damping) / (expected + damping))
        else:
            gains[first, second] = gain
    return {pair: dampings[pair] for pair in singles + best_pairs(gains, _LEAST_PAIR_GAIN)}


def _group_sizes(groups: Ints) -> Doubles:
    """Per row, the number of rows in its group."""
    return np.bincount(groups).astype(np.float64)[groups]


@inner
def retrieve(state: UserState, chances: Floats, counts: _Counts, leaders: Sparse) -> None:
    values = values_in(counts.crosses, state.situation)
    one = np.ones(1, np.float32)
    for k, value in enumerate(values):
        if value != UNKNOWN:
            add_rows(leaders, values[k : k + 1], one, chances)


@inner
def compute(
    state: UserState, candidates: Candidates, values: Floats, counts: _Counts, leaders: Sparse
) -> None:
    """The logarithms of the product of the single dimensions' lifts, and of that of the pairs'."""
    lifts = _lifts(counts, state.situation, candidates.items)
    take_logs(lifts)
    for k in range(len(lifts)):
        feature = int(k >= len(state.situation))
        for place in range(lifts.shape[1]):
            values[feature, place] += lifts[k, place]


@kernel
def _lifts(counts: _Counts, situation: Ints, items: Ints) -> Floats:
    """Crosses × items. A value that training never saw has lifts of 1."""
    crosses, dampings, shares, totals, cells = counts
    lifts = np.ones((len(dampings), len(items)), np.float32)
    seen, overall = np.empty(len(items), np.float32), np.empty(len(items), np.float32)
    for place, item in enumerate(items):
        overall[place] = totals[item]
    for k, value in enumerate(values_in(crosses, situation)):
        first, second, damping = crosses.pairs[k, 0], crosses.pairs[k, 1], dampings[k]
        if value == UNKNOWN or damping == _NOISE:
            continue
        read_row(cells, value, items, seen)
        share = shares[value]
        for place in range(len(items)):
            # A single dimension's own lifts are still 1 here.
            expected = overall[place] * share * lifts[first, place] * lifts[second, place]
            seen[place] = (seen[place] + damping) / (expected + damping)
        for place in range(len(items)):
            lifts[k, place] = seen[place]
    return lifts
