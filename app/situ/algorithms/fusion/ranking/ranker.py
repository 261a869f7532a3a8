"""Lists: a shortlist of candidates, ordered by how likely each is to be chosen and liked."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from situ.algorithms.base import ListSpec, Part, Query
from situ.algorithms.fusion.listwise_mlp import ListwiseMLP, forward
from situ.algorithms.fusion.ranking.explanation import explain
from situ.algorithms.fusion.ranking.feature_set import FeatureSet, Tables, compute, retrieve
from situ.algorithms.fusion.ranking.features.base import Candidates, candidates_of
from situ.algorithms.fusion.ranking.retrieval import (
    merge_scores,
    shortlist,
    with_boosted,
)
from situ.algorithms.fusion.ranking.user_state import (
    StateReader,
    UserState,
    latest_rows,
    read_state,
)
from situ.data.arrays import Flags, Floats, Ints
from situ.data.interactions import History
from situ.numerics.jit import inner, kernel
from situ.numerics.packing import Packed, pack

_STEP_DOWN = 0.01

_Parts = tuple[StateReader, Tables, ListwiseMLP, ListwiseMLP]


@dataclass(frozen=True)
class Ranker:
    """`training.fit_ranker` makes one."""

    reader: StateReader
    features: FeatureSet
    among_all: ListwiseMLP
    among_new: ListwiseMLP
    """For lists that leave out all that the user has had."""

    def score(self, query: Query, wanted: ListSpec) -> Floats:
        """Every item's log-odds. Those off the shortlist are rough, and below most on it."""
        rows = tuple(latest_rows(query))  # Numba takes a plain tuple twice as fast as a named one.
        return _score(self._packed, rows, query.situation, query.moment, *wanted)

    def explain(self, query: Query, wanted: ListSpec, items: Ints) -> list[list[Part]]:
        state, scores = self.reader.read(query), self.score(query, wanted)[items]
        return explain(self.features, self._network(wanted), state, items, scores)

    @cached_property
    def _packed(self) -> Packed[_Parts]:
        return pack((self.reader, self.features.tables, self.among_all, self.among_new))

    def _network(self, wanted: ListSpec) -> ListwiseMLP:
        return self.among_new if wanted.only_new else self.among_all


@kernel
def _score(
    parts: Packed[_Parts],
    rows: tuple[Any, ...],
    situation: Ints,
    moment: int,
    eligible: Flags,
    only_new: bool,
    boosted: Flags,
) -> Floats:
    reader, tables, among_all, among_new = parts.value
    state = read_state(reader, History(*rows), situation, moment)
    chances = retrieve(tables, state)
    listed = shortlist(chances, eligible)
    items = with_boosted(listed, chances, boosted)
    candidates = candidates_of(items, len(chances))
    scores = forward(among_new if only_new else among_all, compute(tables, state, candidates))
    if not only_new and len(situation) > 1:
        _keep_disliked_from_top(state, candidates, scores, len(listed))
    merge_scores(chances, items, scores, len(listed))
    return chances


@inner
def _keep_disliked_from_top(
    state: UserState, candidates: Candidates, scores: Floats, n_listed: int
) -> None:
    """Move what the user only ever disliked, once at most one dimension away, below the best."""
    near, favoured = np.zeros(len(scores) + 1, np.uint8), np.zeros(len(scores) + 1, np.uint8)
    for row, item in enumerate(state.history.items):
        place, disliked = candidates.places[item], state.preferences[row] < 0
        near[place] |= disliked & (state.differences[row] <= 1)
        favoured[place] |= not disliked
    best = -np.inf
    for place in range(n_listed):
        if near[place + 1] <= favoured[place + 1]:
            best = max(best, scores[place])
    for place in range(len(scores)):
        if near[place + 1] > favoured[place + 1] and best > -np.inf:
            scores[place] = min(scores[place], best - _STEP_DOWN)
