"""The driver that all factor models share: epochs, divergence, and a second fit for lists.

With e = r − r̂, each row moves each parameter θ that it touches, all from the same old values:

    θ ← θ + η·(e·∂r̂/∂θ − λ·(θ − θ₀))

θ₀ is the parameter's neutral value. A model supplies the start values and one epoch.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from pydantic import Field

from situ.algorithms.capacity import TABLE_CELLS, require_at_most
from situ.algorithms.contract import Algorithm, Parameters, Query, Wanted
from situ.algorithms.factors.rows import Rows, rated_rows, shuffles, shuffles_with_negatives
from situ.algorithms.strengths import from_stars
from situ.data.arrays import Floats, Ints
from situ.data.ratings import Ratings, Scale
from situ.errors import TrainingFailed

_MOST_ROWS = 100_000_000
_RESTARTS = 10
_DIVERGED_ERROR = 1e3
"""A mean squared error that no sane model has on targets from 0 to 5."""


class Steps(NamedTuple):
    """η and λ, for the parameters of users and items and for those of conditions."""

    rate: np.float32
    shrink: np.float32
    context_rate: np.float32
    context_shrink: np.float32

    def halved(self) -> "Steps":
        return self._replace(rate=self.rate / 2, context_rate=self.context_rate / 2)


class FactorParameters(Parameters, frozen=True):
    factors: int = Field(10, ge=1, le=256, description="The length of a user's or item's vector.")
    epochs: int = Field(100, ge=1, le=1000, description="Passes over the ratings.")
    learning_rate: float = Field(
        0.01, ge=1e-5, le=1, description="The size of a step. It is halved if training diverges."
    )
    regularization: float = Field(
        0.1, ge=0, le=10, description="Pulls users' and items' parameters toward neutral."
    )
    negatives: int = Field(
        3,
        ge=0,
        le=20,
        description="Unchosen items drawn per rating in the fit for lists. "
        "With 0 there is no such fit, and lists follow the predicted rating.",
    )
    list_epochs: int = Field(30, ge=1, le=1000, description="Passes in the fit for lists.")

    def steps(self) -> Steps:
        return Steps(*np.array([self.learning_rate, self.regularization, 0, 0], np.float32))


class ContextFactorParameters(FactorParameters, frozen=True):
    context_learning_rate: float = Field(
        0.001, ge=1e-6, le=1, description="The size of a step for the conditions' parameters."
    )
    context_regularization: float = Field(
        0.1, ge=0, le=10, description="Pulls the conditions' parameters toward neutral."
    )

    def steps(self) -> Steps:
        rate, shrink = self.context_learning_rate, self.context_regularization
        return Steps(*super().steps()[:2], np.float32(rate), np.float32(shrink))


class Weights(Protocol):
    """One fitted set of parameters."""

    def epoch(self, rows: Rows, conditions: Ints, steps: Steps) -> float:
        """Take a step for each row, in place. Returns the sum of the squared errors."""

    def predict(self, user: int, situation: Ints, items: Ints) -> Floats: ...


P = TypeVar("P", bound=FactorParameters)
W = TypeVar("W", bound=Weights)


def descend(
    start: Callable[[], W], orders: Iterator[Rows], epochs: int, conditions: Ints, steps: Steps
) -> W:
    """Train from `start()`, and start again with shorter steps whenever that diverges."""
    for _ in range(_RESTARTS):
        weights = start()
        if all(
            weights.epoch(rows, conditions, steps) < _DIVERGED_ERROR * len(rows)
            for rows in islice(orders, epochs)
        ):
            return weights
        steps = steps.halved()
    raise TrainingFailed("Training diverged; lower the learning rates.")


def vectors(count: int, factors: int, around: float, rng: np.random.Generator) -> Floats:
    """Start values for the users' or the items' factors."""
    require_at_most(TABLE_CELLS, count * factors, "factors in one table", "lower `factors`")
    return rng.standard_normal((count, factors), np.float32) * np.float32(0.1) + np.float32(around)


@dataclass(frozen=True)
class FactorModel(Algorithm[P], Generic[P, W]):
    """Two sets of weights of one form. A subclass declares both fields again, with their type.

    Error on the observed ratings does not teach a model which items get chosen at all. So the
    weights for lists also learn from unchosen items, as ratings of 0.
    """

    scale: Scale
    n_items: int
    for_ratings: W | None
    for_lists: W | None

    @classmethod
    @abstractmethod
    def start(cls, data: Ratings, mean: float, parameters: P, rng: np.random.Generator) -> W:
        """Untrained weights that predict about `mean`."""

    @classmethod
    def fit(cls, data: Ratings, parameters: P, rng: np.random.Generator) -> Self:
        negatives = parameters.negatives
        size = len(data) * (1 + negatives)
        require_at_most(_MOST_ROWS, size, "rows, negatives included", "lower `negatives`")
        rows = rated_rows(data)
        mean = float(rows["target"].mean(dtype=np.float64))

        def train(orders: Iterator[Rows], epochs: int, mean: float) -> W:
            def start() -> W:
                return cls.start(data, mean, parameters, rng)

            return descend(start, orders, epochs, data.conditions, parameters.steps())

        for_ratings = for_lists = None
        if cls.rates or not negatives:
            for_ratings = train(shuffles(rows, rng), parameters.epochs, mean)
        if negatives:
            orders = shuffles_with_negatives(rows, negatives, data.n_items, rng)
            for_lists = train(orders, parameters.list_epochs, mean / (1 + negatives))
        return cls(data.scale, data.n_items, for_ratings, for_lists)

    @cached_property
    def _all_items(self) -> Ints:
        return np.arange(self.n_items, dtype=np.int32)

    def score(self, query: Query, wanted: Wanted) -> Floats:
        if self.for_lists is None:
            return self.rate(query, self._all_items)
        return self.for_lists.predict(query.user, query.situation, self._all_items)

    def rate(self, query: Query, items: Ints) -> Floats:
        assert self.for_ratings is not None
        return from_stars(self.for_ratings.predict(query.user, query.situation, items), self.scale)
