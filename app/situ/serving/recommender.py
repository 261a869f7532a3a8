"""Answers each request from one version of its model, with the user's history as it is now."""

import time
from collections.abc import Iterable

from anyio import WouldBlock

from situ.data.interactions import Scale
from situ.data.values import Context, Exclude
from situ.data.vocabulary import UNKNOWN
from situ.errors import InvalidInput, UnknownDimension
from situ.model.lists.pipeline import make_list
from situ.model.model import Model
from situ.model.profile import Profile
from situ.model.recommendation import Basis
from situ.model.requests import HistoryRow
from situ.serving.model_cache import ModelCache
from situ.serving.requests import (
    BestSituationsRequest,
    PredictRequest,
    ServedList,
)
from situ.serving.responses import (
    BestSituations,
    Interval,
    Prediction,
    Predictions,
    Recommendations,
    ScoredSituation,
)
from situ.serving.served_model import ServedModel

_PLACES_SEARCHED = 100


class Recommender:
    def __init__(self, model_cache: ModelCache, exclude: Exclude) -> None:
        self.model_cache = model_cache
        self.exclude = exclude

    def recommend(self, request: ServedList, wait: bool = True) -> Recommendations:
        """A list of any kind. Without `wait`, raises WouldBlock rather than take long."""
        served = self.model_cache.find(request.model)
        model = served.model
        self._check_dimensions(served, request.dimensions())
        if request.history and model.mean:
            _check_ratings(request.history, model.data.scale)
        profile = self._profile(served, request.user, wait)
        items, basis = make_list(model, served.catalogue, profile, request, self.exclude, now())
        return Recommendations(items, basis, model.ignored(request.context), served.source)

    def predict(self, request: PredictRequest, wait: bool = True) -> Predictions:
        served = self.model_cache.find(request.model)
        self._check_dimensions(served, request.context)
        model, profile = served.model, self._profile(served, request.user, wait)
        items = model.items.encode(request.items)
        ratings, intervals = model.estimate(profile, request.context, items, request.timestamp)
        own, n_rated = _basis(model, profile), model.data.n_items
        predictions = [
            Prediction(name, rating, own if UNKNOWN < item < n_rated else "fallback")
            for name, item, rating in zip(
                request.items, items.tolist(), ratings.tolist(), strict=True
            )
        ]
        if intervals is not None:
            for prediction, ends in zip(predictions, intervals.tolist(), strict=True):
                prediction.interval = Interval(*ends)
        return Predictions(predictions, model.ignored(request.context), served.source)

    def best_situations(self, request: BestSituationsRequest) -> BestSituations:
        """The situations in which a user would like an item best."""
        served = self.model_cache.find(request.model)
        model, profile = served.model, self._profile(served, request.user)
        for context in request.candidates or ():
            self._check_dimensions(served, context)
        contexts = model.common_situations if request.candidates is None else request.candidates
        found = [_scored_situation(model, profile, request.item, context) for context in contexts]
        found.sort(key=lambda one: (-(one.rating or 0), one.place or _PLACES_SEARCHED + 1))
        known = request.item in model.items
        return BestSituations(
            found[: request.n], _basis(model, profile) if known else "fallback", served.source
        )

    def _profile(self, served: ServedModel, user: str | None, wait: bool = True) -> Profile:
        if not (wait or served.is_quick):
            raise WouldBlock
        if user is None:
            return served.model.visitor
        cache = self.model_cache
        return served.histories.profile(user, cache.database if cache.reachable else None, wait)

    def _check_dimensions(self, served: ServedModel, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.model_cache.dimensions and name not in served.model.derived:
                raise UnknownDimension(name, {*self.model_cache.dimensions, *served.model.derived})


def now() -> int:
    """The present in Unix microseconds."""
    return time.time_ns() // 1000


def _basis(model: Model, profile: Profile) -> Basis:
    return "personal" if model.knows(profile) else "fallback"


def _check_ratings(history: list[HistoryRow], scale: Scale) -> None:
    for number, row in enumerate(history):
        if row.rating is not None and not scale.low <= row.rating <= scale.high:
            raise InvalidInput(
                f"The rating {row.rating:g} is outside the scale {scale}.",
                f"history.{number}.rating",
            )


def _scored_situation(
    model: Model, profile: Profile, item: str, context: Context
) -> ScoredSituation:
    if model.rates:
        rating = model.estimate(profile, context, model.items.encode([item])).ratings[0]
        return ScoredSituation(context, rating=float(rating))
    listed = [entry.item for entry in model.rank(profile, context, _PLACES_SEARCHED, "none")]
    return ScoredSituation(context, place=listed.index(item) + 1 if item in listed else None)
