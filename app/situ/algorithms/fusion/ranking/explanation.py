"""A score taken apart: by feature, and from there into the parts that each group names."""

import numpy as np

from situ.algorithms.base import Part
from situ.algorithms.fusion.listwise_mlp import ListwiseMLP, attribute
from situ.algorithms.fusion.ranking.feature_set import FeatureSet, compute
from situ.algorithms.fusion.ranking.features.base import candidates_of
from situ.algorithms.fusion.ranking.user_state import UserState
from situ.data.arrays import Floats, Ints

_ROUNDING = 1e-4


def explain(
    features: FeatureSet, network: ListwiseMLP, state: UserState, items: Ints, scores: Floats
) -> list[list[Part]]:
    """Each item's parts, which add up to its entry in `scores`.

    The baseline is the score of an item of average popularity about which nothing else is known.
    """
    if not len(items):
        return []
    n_items = len(features.trend.shares)
    values = compute(features.tables, state, candidates_of(items, n_items)).T
    blank = np.zeros(values.shape[1], np.float32)
    for group, own in features.groups:
        blank[own] = 0 if group.of_items else values[0, own]
    baseline, by_item = attribute(network, values, blank)
    explained = []
    for item, score, described, effects in zip(
        items.tolist(), scores.tolist(), values, by_item, strict=True
    ):
        parts = [
            part
            for group, own in features.groups
            for part in group.explain(state, item, described[own], effects[own])
        ]
        named = [part for part in parts if part.name != "baseline"]
        if abs(rest := score - baseline - float(effects.sum())) > _ROUNDING:
            named.append(_adjustment(state, item, rest))
        usual = score - sum(part.value for part in named)
        explained.append([Part("baseline", usual, text="an ordinary item"), *named])
    return explained


def _adjustment(state: UserState, item: int, value: float) -> Part:
    """Why an item's score is not the one that the network gives it."""
    if (state.preferences[state.history.items == item] < 0).any():
        return Part("rated lowest", value, text="kept from the first place by a dislike")
    return Part("not shortlisted", value, text="placed by a rough estimate")
