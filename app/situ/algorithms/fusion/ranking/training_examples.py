"""What the ranker learns from: for each held-out request, some candidates and which were hits."""

from collections.abc import Iterator

import numpy as np

from situ.algorithms.fusion.listwise_mlp import Choice
from situ.algorithms.fusion.ranking.feature_set import FeatureSet, compute, retrieve
from situ.algorithms.fusion.ranking.features.base import candidates_of
from situ.algorithms.fusion.ranking.holdout import HeldOutRequest
from situ.algorithms.fusion.ranking.retrieval import CANDIDATES, shortlist
from situ.algorithms.fusion.ranking.user_state import StateReader
from situ.data.arrays import Flags, Floats, Ints
from situ.data.event_types import INTEREST
from situ.numerics.jit import kernel

_LEADING, _TRAILING = 24, 40
"""Of the candidates that are no hits, the first few are all kept, and the others sampled."""
_FILTERED_SHARE = 0.05
"""The share of requests that have few eligible items, so that rare ones are ranked well too."""
_IDEAL_DCG = np.cumsum(1 / np.log2(np.arange(2, 12)))


def examples(
    features: FeatureSet,
    reader: StateReader,
    known: Flags,
    request: HeldOutRequest,
    rng: np.random.Generator,
) -> Iterator[tuple[bool, Choice]]:
    """A choice among all items, and one among only new ones, where the candidates hold a hit.

    `known` marks the items that the tables were built with. Hits are weighted as NDCG weighs them.
    """
    query, key, hits, hit_gains, weight = request
    history = query.history
    if not (kept := known[history.items]).all():  # A served model does not see these rows either.
        history = history.take(kept)
    state = reader.read(query._replace(history=history))
    chances = retrieve(features.tables, state)
    gains = np.zeros(len(known), np.float32)
    gains[hits] = hit_gains
    eligible = known.copy()
    if rng.random() < _FILTERED_SHARE and len(known) > 2 * CANDIDATES:
        drawn = np.zeros_like(known)
        drawn[hits] = drawn[rng.integers(len(known), size=CANDIDATES)] = True
        eligible &= drawn
    replaced = (history.keys == key) & ~np.isnan(history.ratings)
    for only_new, barred in ((False, replaced), (True, history.roles != INTEREST)):
        eligible[history.items[barred]] = False
        if not (n_hits := int(np.count_nonzero(eligible[hits]))):
            continue
        retrieved = shortlist(chances, eligible)
        retrieved = retrieved[np.argsort(-chances[retrieved], kind="stable")]
        items, chosen, log_counts = _sample(retrieved, gains, rng.random())
        if chosen.any():
            chosen *= weight / _IDEAL_DCG[min(n_hits, len(_IDEAL_DCG)) - 1]
            values = compute(features.tables, state, candidates_of(items, len(known)))
            yield only_new, Choice(values.T, chosen, log_counts)


@kernel
def _sample(retrieved: Ints, gains: Floats, phase: float) -> tuple[Ints, Floats, Floats]:
    """The hits and a systematic sample of the others, their gains, and the log of the number of
    candidates that each stands for."""
    items, chosen = np.empty(len(retrieved), np.int32), np.empty(len(retrieved), np.float32)
    log_counts = np.zeros(len(retrieved), np.float32)
    stride = max((len(retrieved) - _LEADING) / _TRAILING, 1.0)
    size, due = 0, _LEADING + phase * stride
    for place, item in enumerate(retrieved):
        drawn = place + 1 > due
        due += stride * drawn
        if gains[item] > 0 or place < _LEADING or drawn:
            items[size], chosen[size] = item, gains[item]
            if drawn and gains[item] == 0:
                log_counts[size] = np.log(stride)
            size += 1
    return items[:size], chosen[:size], log_counts[:size]
