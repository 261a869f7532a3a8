"""What an algorithm is given and what it must answer.

An algorithm is a frozen dataclass of what it learned, with its mathematics as methods. It sees
indices only. Ids, exclusion, candidates, fallback, top-n, clipping and saving belong to `Model`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np
import pydantic
from pydantic import BaseModel, Field, FiniteFloat

from situ.data.arrays import Flags, Floats, Ints
from situ.data.context.derived import Derived
from situ.data.interactions import History, Interactions
from situ.data.values import Context, Kind, Role, clean_dimensions, fold
from situ.data.vocabulary import UNKNOWN


class Parameters(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """What every algorithm accepts. Requests set these, so each number needs an upper bound."""

    liked: float | None = Field(
        None, description="The rating from which an item counts as liked. Default: the mean."
    )
    scale: tuple[FiniteFloat, FiniteFloat] | None = Field(
        None, description="The lowest and highest rating. Default: those of the data."
    )
    dimensions: list[str] | None = Field(
        None, description="The context dimensions to use. Default: all."
    )
    kinds: dict[str, Kind] = Field(
        {}, description="Dimensions that hold a number, a time or a place, not a category."
    )
    derive: list[Derived] = Field(
        [], max_length=3, description="Dimensions to derive from each row's timestamp."
    )
    roles: dict[str, Role] = Field(
        {}, description="Event types whose role, goal, interest or negative, is not the usual one."
    )
    random_state: int = Field(0, ge=0, lt=2**32, description="The seed of all randomness.")

    @pydantic.field_validator("*", mode="wrap")
    @classmethod
    def _refuse_flags_as_numbers(cls, given: object, validate: Callable[..., object]) -> object:
        value = validate(given)
        if isinstance(given, bool) and not isinstance(value, bool):
            raise ValueError("It takes a number, not true or false.")
        return value

    @pydantic.field_validator("scale")
    @classmethod
    def _check_order(cls, scale: tuple[float, float] | None) -> tuple[float, float] | None:
        if scale and scale[0] > scale[1]:
            raise ValueError("The lowest rating comes first.")
        return scale

    @pydantic.field_validator("dimensions", "derive", mode="before")
    @classmethod
    def _split_names(cls, names: object) -> object:
        return [name for name in names.split(",") if name] if isinstance(names, str) else names

    @pydantic.field_validator("dimensions")
    @classmethod
    def _fold_names(cls, names: list[str] | None) -> list[str] | None:
        return names and clean_dimensions(names)

    @pydantic.field_validator("kinds")
    @classmethod
    def _fold_keys(cls, kinds: dict[str, Kind]) -> dict[str, Kind]:
        return dict(zip(clean_dimensions(kinds), kinds.values(), strict=True))

    @pydantic.field_validator("roles")
    @classmethod
    def _fold_types(cls, roles: dict[str, Role]) -> dict[str, Role]:
        return {fold(name): role for name, role in roles.items()}


P = TypeVar("P", bound=Parameters)


class Query(NamedTuple):
    """A user in a situation, at a moment."""

    user: int
    """The user's index in training, or UNKNOWN."""
    history: History
    """The user's rows as they are now, on items that the model knows."""
    situation: Ints
    """A condition number, or UNKNOWN, per dimension."""
    context: Context
    """The situation as it was sent, for algorithms that can use an unseen condition."""
    moment: int
    """Unix microseconds: the request's timestamp, or else now in the service and the end of the
    known rows in the library."""


class ListSpec(NamedTuple):
    """The list that scores are asked for. Most algorithms need not look at it."""

    eligible: Flags
    """Per item. The scores of the others are never read."""
    only_new: bool
    """Whether all that the user has rated is excluded."""
    boosted: Flags = np.empty(0, bool)
    """Empty, or per item whether it is eligible and lifted by a rule. A shortlist must heed it."""


class Estimates(NamedTuple):
    ratings: Floats
    intervals: Floats | None = None
    """Items × (low, high): where 80 % of ratings are expected to fall."""


class Part(NamedTuple):
    """One term of an item's score."""

    name: str
    """What kind of term it is, such as `popularity`, `condition` or `history`."""
    value: float
    dimension: int = UNKNOWN
    """For a condition's effect, its place in `Query.situation`."""
    row: int = UNKNOWN
    """For a past rating's effect, its place in `Query.history`."""
    text: str = ""
    """The term in plain words. `{item}` in it stands for the item of `row`."""


class Algorithm(ABC, Generic[P]):
    """A recommendation method. A subclass defines `fit`, `score` and, if it `rates`, `rate`."""

    Parameters: ClassVar[type[Parameters]] = Parameters
    published: ClassVar[Mapping[str, object]] = {}
    """The parameters that give its paper's form, where the defaults depart from it."""
    revision: ClassVar[int] = 1
    """Raised whenever the saved fields or their meaning change; older versions are rebuilt."""
    rates: ClassVar[bool] = True
    """Whether it predicts ratings, or only ranks."""
    log_odds: ClassVar[bool] = False
    """Whether its scores are log-odds, to which a boost adds. Otherwise a boost multiplies them."""
    personal: ClassVar[bool] = True
    """Whether it learns tastes, so that users get different lists."""
    reorders: ClassVar[bool] = False
    """Whether it can learn which items suit a situation, so that lists follow the situation."""
    reads_history: ClassVar[bool] = False
    """Whether it knows a user by `Query.history` alone, and so needs no retraining for them."""
    ranks_unknown: ClassVar[bool] = False
    """Whether `score` takes a user that it does not know. Otherwise `popular` answers."""
    rates_unknown: ClassVar[bool] = False
    """Whether `rate` takes such a user, and UNKNOWN items. Otherwise `mean` answers."""
    scores_cold_items: ClassVar[bool] = True
    """Whether an item with no rows may score as the items most like it. Otherwise it comes last."""
    takes_events: ClassVar[bool] = False
    """Whether it takes rows with no rating. Otherwise it never sees them."""
    bins: ClassVar[bool] = True
    """Whether numbers, times and places are put into bins for it. Otherwise it gets them raw."""

    @classmethod
    @abstractmethod
    def fit(cls, data: Interactions, parameters: P, rng: np.random.Generator) -> Self:
        """Learn from at least one row. Raises TrainingFailed where that gives nothing usable."""

    def fit_trial(self, data: Interactions, parameters: P, rng: np.random.Generator) -> Self:
        """`fit` on a sample of the same log, numbered anew, only to measure the result.

        To be quick, it may take over weights of this fit that belong to no user or item.
        """
        return self.fit(data, parameters, rng)

    @abstractmethod
    def score(self, query: Query, wanted: ListSpec) -> Floats:
        """A finite score for every item; higher is better."""

    def explain(self, query: Query, wanted: ListSpec, items: Ints) -> list[list[Part]]:
        """For some of the best eligible items, the parts that add up to each one's score."""
        return [[Part("score", score)] for score in self.score(query, wanted)[items].tolist()]

    def rate(self, query: Query, items: Ints) -> Floats:
        """A finite rating for each of the items, not yet clipped to the scale."""
        raise NotImplementedError

    def rate_rows(self, users: Ints, situations: Ints, items: Ints) -> Floats | None:
        """`rate` for many rows of known users and items at once, or None if it has no such way."""
        return None

    def estimate(self, query: Query, items: Ints) -> Estimates:
        """Ratings, with intervals where the algorithm has them."""
        return Estimates(self.rate(query, items))

    def ignored(self, context: Context, unseen: list[str]) -> list[str]:
        """The dimensions of a situation that it cannot use, given those with unseen conditions."""
        return unseen

    def similarities(self) -> dict[str, Floats]:
        """Per dimension, conditions × conditions: how alike it learned or inferred them to be."""
        return {}

    def similarities_to_empty(self) -> dict[str, Floats]:
        """Per dimension, each condition's learned similarity to the situation with no condition."""
        return {}
