"""A fitted algorithm with everything around it that all algorithms share."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import numpy as np

from situ import limits
from situ.algorithms import files, registry
from situ.algorithms.baselines import Mean, Popular
from situ.algorithms.contract import Estimates, Query, Wanted
from situ.algorithms.registry import AnyAlgorithm
from situ.algorithms.selection import top
from situ.data.arrays import Doubles, Ints
from situ.data.ratings import History, Ratings
from situ.data.values import Context, Exclude, Rating, clean_context, clean_id, situation_key
from situ.data.vocabulary import UNKNOWN, Vocabulary
from situ.errors import InvalidInput, UnknownDimension

if TYPE_CHECKING:
    import pandas as pd


@dataclass(slots=True)
class Recommendation:
    item: str
    score: float


class Profile(NamedTuple):
    """A user as one model sees them."""

    user: int
    history: History
    other_items: Sequence[tuple[str, int]] = ()
    """What they rated that the model does not know, each with its situation's key."""


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """Answers for users, items and situations by name. `situ.fit` and `situ.load` make one."""

    algorithm: AnyAlgorithm
    parameters: dict[str, Any]
    data: Ratings
    users: Vocabulary
    items: Vocabulary
    columns: list[str]
    """Every dimension of the training rows, used or not."""
    mean: Mean | None
    """None where there were only events to learn from."""
    popular: Popular

    def __repr__(self) -> str:
        return f"<situ.Model {self.name}: {len(self.users):,} users, {len(self.items):,} items>"

    @cached_property
    def name(self) -> str:
        """The algorithm's name."""
        return registry.name_of(self.algorithm)

    @property
    def rates(self) -> bool:
        """Whether it predicts ratings."""
        return self.algorithm.rates and self.mean is not None

    def recommend(
        self,
        user: str | int,
        context: Mapping[str, object] | None = None,
        n: int = 10,
        exclude: Exclude = "rated",
        candidates: Iterable[str | int] | None = None,
    ) -> list[Recommendation]:
        """The n best items for a user in a situation, best first.

        `exclude` leaves out all that the user has `rated`, what they rated in exactly this
        `situation`, or `none`. `candidates` limits the choice; unknown ones come last.
        """
        if not isinstance(n, Integral) or not 1 <= n <= limits.LIST_LENGTH:
            raise InvalidInput(f"n must be a whole number from 1 to {limits.LIST_LENGTH}.", "n")
        if exclude not in get_args(Exclude):
            raise InvalidInput("exclude must be 'rated', 'situation' or 'none'.", "exclude")
        if isinstance(candidates, str):
            raise InvalidInput("candidates must be a list of items, not one text.", "candidates")
        situation = clean_context(context)
        self._check_dimensions(situation)
        choice = None if candidates is None else [clean_id(item) for item in candidates]
        return self.rank(self.profile(clean_id(user)), situation, int(n), exclude, choice)

    def predict(self, frame: "pd.DataFrame") -> Doubles:
        """One rating per row of user, item and dimensions."""
        from situ.data.table import Table  # A server has no other use for pandas.

        self._check_rates()
        table = Table.from_frame(frame)
        self._check_dimensions(table.dimensions)
        items = self.items.encode(table.rows["item"].tolist())
        ratings = np.empty(len(table))
        groups: dict[Any, Any] = table.rows.groupby(["user", "situation"]).indices
        for (user, situation), rows in groups.items():
            context = table.contexts[situation]
            ratings[rows] = self.estimate(self.profile(user), context, items[rows]).ratings
        return ratings.clip(*self.data.scale)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model into a folder, as arrays and JSON."""
        files.write(folder, self, self.name)

    def profile(self, user: str) -> Profile:
        """A user with the history that they had in training."""
        index = self.users.find(user)
        return self._stranger if index == UNKNOWN else Profile(index, self.data.history(index))

    def profile_from(self, ratings: Sequence[Rating], user: str | None = None) -> Profile:
        """A user with the given history, oldest first. With no `user`, a visitor."""
        known = [rating for rating in ratings if rating.item in self.items]
        history = History(
            self.items.encode(rating.item for rating in known),
            self.data.dimensions.encode_all([rating.context for rating in known]),
            np.array([rating.rating for rating in known], np.float32),
            np.zeros(len(known), np.float32),
            np.array([situation_key(rating.context) for rating in known], np.int64),
        )
        others = [(r.item, situation_key(r.context)) for r in ratings if r.item not in self.items]
        return Profile(UNKNOWN if user is None else self.users.find(user), history, others)

    def knows(self, profile: Profile) -> bool:
        """Whether answers for this user are personal, rather than a fallback."""
        if self.algorithm.reads_history:
            return len(self._visible(profile.history).items) > 0
        return profile.user != UNKNOWN

    def ignored(self, context: Context) -> list[str]:
        """The dimensions of a situation that the model cannot use."""
        return self.algorithm.ignored(context, self.data.dimensions.unseen(context))

    def rank(
        self,
        profile: Profile,
        context: Context,
        n: int,
        exclude: Exclude,
        candidates: Sequence[str] | None = None,
    ) -> list[Recommendation]:
        """`recommend`, for input that is already clean."""
        excluded, others_excluded = _excluded(profile, context, exclude)
        eligible = np.full(len(self.items), candidates is None)
        if candidates is not None:
            indices = self.items.encode(candidates)
            eligible[indices[indices != UNKNOWN]] = True
        eligible[excluded] = False

        able = self.algorithm.ranks_unknown or self.knows(profile)
        scorer = self.algorithm if able else self.popular
        scores = scorer.score(
            self._query(profile, context), Wanted(n, eligible, exclude == "rated")
        )
        best = top(scores, eligible, n)
        names = self.items.names
        ranked = [
            Recommendation(names[item], score)
            for item, score in zip(best.tolist(), scores[best].tolist(), strict=True)
        ]
        if candidates is not None and len(ranked) < n:
            last = ranked[-1].score if ranked else 0.0
            ranked += [
                Recommendation(item, last)
                for item in dict.fromkeys(candidates)
                if item not in self.items and item not in others_excluded
            ]
        return ranked[:n]

    def estimate(self, profile: Profile, context: Context, items: Ints) -> Estimates:
        """Ratings inside the scale, for encoded items."""
        mean = self._check_rates()
        query = self._query(profile, context)
        known = (items != UNKNOWN) & self.knows(profile)
        if self.algorithm.rates_unknown or known.all():
            ratings, intervals = self.algorithm.estimate(query, items)
        else:
            ratings, intervals = mean.estimate(query, items)
            if known.any():
                ratings[known] = self.algorithm.rate(query, items[known])
        scale = self.data.scale
        return Estimates(
            ratings.clip(*scale), None if intervals is None else intervals.clip(*scale)
        )

    @cached_property
    def _stranger(self) -> Profile:
        return self.profile_from([])

    def _query(self, profile: Profile, context: Context) -> Query:
        situation = self.data.dimensions.encode(context)
        return Query(profile.user, self._visible(profile.history), situation, context)

    def _visible(self, history: History) -> History:
        if self.algorithm.takes_events or not history.counts.any():
            return history
        return history.take(~np.isnan(history.values))

    def _check_dimensions(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.columns:
                raise UnknownDimension(name, self.columns)

    def _check_rates(self) -> Mean:
        if not self.algorithm.rates:
            raise InvalidInput(f"{self.name} only ranks items; it predicts no ratings.", "model")
        if self.mean is None:
            raise InvalidInput("This model only ranks items: it was given no ratings.", "model")
        return self.mean


def load(folder: str | os.PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote."""
    return files.read(folder, Model)


def _excluded(profile: Profile, context: Context, exclude: Exclude) -> tuple[Ints, set[str]]:
    """What a list must leave out: known items by index, and the others by name."""
    history = profile.history
    if exclude == "none":
        return history.items[:0], set()
    if exclude == "rated":
        return history.items, {item for item, _ in profile.other_items}
    here = situation_key(context)
    others = {item for item, key in profile.other_items if key == here}
    return history.items[history.keys == here], others
