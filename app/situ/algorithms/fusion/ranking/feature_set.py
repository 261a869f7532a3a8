"""All feature groups together: retrieval, and the matrix that the ranker reads."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self, get_type_hints

import numpy as np

from situ.algorithms.fusion.ranking.features import (
    attributes,
    context,
    factors,
    neighbours,
    own_situations,
    popularity,
    repeats,
    request,
    trend,
)
from situ.algorithms.fusion.ranking.features.base import Candidates, Feature, FeatureGroup
from situ.algorithms.fusion.ranking.training_log import TrainingLog
from situ.algorithms.fusion.ranking.user_state import UserState
from situ.data.arrays import Floats
from situ.numerics.jit import kernel

Tables = tuple[tuple[Any, ...], ...]


@dataclass(frozen=True)
class FeatureSet:
    """A field per group, in the order of the features, by which the kernels number the groups."""

    popularity: popularity.Popularity
    trend: trend.Trend
    context: context.Context
    repeats: repeats.Repeats
    own_situations: own_situations.OwnSituations
    neighbours: neighbours.Neighbours
    factors: factors.Factors
    attributes: attributes.Attributes
    request: request.Request

    @classmethod
    def fit(cls, log: TrainingLog) -> Self:
        return cls(*(kind.fit(log) for kind in _KINDS.values()))

    def refit(self, log: TrainingLog, in_full: bool) -> Self:
        """With tables from a part of the rows: all tables, or those that are not costly."""
        groups: list[Any] = [
            group.refit(log) if in_full or not group.costly else group for group, _ in self.groups
        ]
        return type(self)(*groups)

    @cached_property
    def groups(self) -> list[tuple[FeatureGroup, slice]]:
        """Each group, with the place of its features among all."""
        return [(getattr(self, name), own) for name, own in PLACES.items()]

    @cached_property
    def tables(self) -> Tables:
        """Each group's fields, as a kernel can take them."""
        return tuple(tuple(vars(group).values()) for group, _ in self.groups)


_KINDS = get_type_hints(FeatureSet)
_ENDS = tuple(accumulate((len(kind.features) for kind in _KINDS.values()), initial=0))

FEATURES: list[Feature] = [feature for kind in _KINDS.values() for feature in kind.features]
PLACES = {name: slice(*bounds) for name, bounds in zip(_KINDS, pairwise(_ENDS), strict=True)}
"""Per group, where its features stand in FEATURES."""


@kernel
def retrieve(tables: Tables, state: UserState) -> Floats:
    """Per item, a rough chance of being chosen, above 0: a mixture of the groups' guesses."""
    chances = trend.retrieve(*tables[1])
    context.retrieve(state, chances, *tables[2])
    repeats.retrieve(state, chances, *tables[3])
    neighbours.retrieve(state, chances, *tables[5])
    return chances


@kernel
def compute(tables: Tables, state: UserState, candidates: Candidates) -> Floats:
    """Features × candidates."""
    values = np.zeros((_ENDS[-1], len(candidates.items)), np.float32)
    popularity.compute(state, candidates, values[_ENDS[0] : _ENDS[1]], *tables[0])
    trend.compute(state, candidates, values[_ENDS[1] : _ENDS[2]], *tables[1])
    context.compute(state, candidates, values[_ENDS[2] : _ENDS[3]], *tables[2])
    repeats.compute(state, candidates, values[_ENDS[3] : _ENDS[4]], *tables[3])
    own_situations.compute(state, candidates, values[_ENDS[4] : _ENDS[5]], *tables[4])
    neighbours.compute(state, candidates, values[_ENDS[5] : _ENDS[6]], *tables[5])
    factors.compute(state, candidates, values[_ENDS[6] : _ENDS[7]], *tables[6])
    attributes.compute(state, candidates, values[_ENDS[7] : _ENDS[8]], *tables[7])
    request.compute(state, candidates, values[_ENDS[8] : _ENDS[9]], *tables[8])
    return values
