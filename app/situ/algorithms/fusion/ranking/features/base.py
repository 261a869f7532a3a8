"""What a group of features must provide.

A group's file holds a `FeatureGroup` and one or two compiled functions, which take the group's
fields after the arguments below. So all groups run as one kernel, which costs a list a single call.

- `compute(state, candidates, values, …)` fills `values`: the group's features × candidates, zeros.
- `retrieve(state, chances, …)` adds about 1 in all to the items' rough chances, by which candidates
  are picked. They start from the shares that `trend.retrieve` returns.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from situ.algorithms.base import Part
from situ.algorithms.fusion.ranking.training_log import TrainingLog
from situ.algorithms.fusion.ranking.user_state import UserState
from situ.data.arrays import Floats, Ints
from situ.numerics.jit import kernel, leaf

_ROOT_OF_HALF = np.float32(0.5**0.5).view(np.int32)


class Feature(NamedTuple):
    name: str
    prior: float = 0.0
    """Its weight in the score before anything is learned."""
    fixed: bool = False
    """Whether the prior is a rule that training may not change."""


class Candidates(NamedTuple):
    """The distinct items to compute features for."""

    items: Ints
    places: NDArray[np.uint16]
    """Per item of the catalogue, one more than its place in `items`, or 0."""


class FeatureGroup(ABC):
    """A frozen dataclass of tables, and the features that are computed from them.

    A feature is 0 where it says nothing of an item: explanations measure its effect from there.
    """

    features: ClassVar[tuple[Feature, ...]]
    of_items: ClassVar[bool] = True
    """False where the values are the same for every candidate of a request."""
    costly: ClassVar[bool] = False
    """Whether its tables take long to build, so that training should build them seldom."""

    @classmethod
    def fit(cls, log: TrainingLog) -> Self:
        """Build the tables."""
        return cls()

    def refit(self, log: TrainingLog) -> Self:
        """Build the tables from a part of the rows, keeping any settings chosen on all of them."""
        return self.fit(log)

    @abstractmethod
    def explain(self, state: UserState, item: int, values: Floats, effects: Floats) -> list[Part]:
        """Parts that add up to the sum of `effects`: what each feature adds to an item's score."""


def log_lift(counts: Floats) -> Floats:
    """The logarithm of each count over the mean count, with a floor for counts near 0."""
    lifts: Floats = np.log((counts / (counts.mean() or 1) + 0.05) / 1.05)
    return lifts


@kernel
def candidates_of(items: Ints, n_items: int) -> Candidates:
    """Index fewer than 65,536 distinct items of a catalogue of `n_items`."""
    places = np.zeros(n_items, np.uint16)
    for place, item in enumerate(items):
        places[item] = place + 1
    return Candidates(items, places)


@leaf
def gather(table: Floats, items: Ints, values: Floats) -> None:
    """Copy the items' rows of an items × features table into features × candidates."""
    for feature in range(table.shape[1]):
        for place in range(len(items)):
            values[feature, place] = table[np.uint32(items[place]), feature]


@leaf
def take_logs(values: Floats) -> None:
    """Replace positive values by their logarithms, to 7 digits. Numba does not vectorise np.log.

    With x = m·2ᵉ, m near 1 and s = (m − 1)/(m + 1), log x = e·log 2 + 2(s + s³/3 + s⁵/5 + …).
    """
    f = np.float32
    for row in range(len(values)):
        for column in range(values.shape[1]):
            bits = f(values[row, column]).view(np.int32)
            e = np.int32(np.int32(bits - _ROOT_OF_HALF) >> 23)
            m = np.int32(bits - (e << 23)).view(np.float32)
            s = (m - f(1)) / (m + f(1))
            series = f(2) + s * s * (f(2 / 3) + s * s * (f(2 / 5) + s * s * f(2 / 7)))
            values[row, column] = f(e) * f(np.log(2)) + s * series
