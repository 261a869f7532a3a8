"""The second stage of a list: a score for every item. Each kind of request has its scorer here."""

from collections.abc import Callable
from functools import singledispatch
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from situ.algorithms.base import Algorithm, ListSpec, Part, Query
from situ.data.arrays import Flags, Floats, Ints
from situ.data.event_types import GOAL, NEGATIVE
from situ.data.vocabulary import UNKNOWN
from situ.errors import TrainingFailed
from situ.model.catalogue import Catalogue
from situ.model.cold_items import with_cold_items
from situ.model.recommendation import Basis, Reason
from situ.model.requests import ListRequest, PersonalList, SimilarList, TogetherList, TrendingList
from situ.numerics.sparse import sum_rows

if TYPE_CHECKING:
    from situ.model.model import Model

_FEW_COLD_ITEMS = 64
_ATTRIBUTE_WEIGHT = 0.25
_SEEDS_COMPARED = 10
_POPULARITY_WEIGHT = {"baskets": 0.1, "item": 1e-3, "similar": 1e-3, "fallback": 1.0}
"""By basis. Among similar items, popularity only orders those that are otherwise tied."""
_HABIT_WEIGHT = 3.0
_DISLIKED = 0.1


class Task(NamedTuple):
    """What a scorer works with, besides the request."""

    model: "Model"
    catalogue: Catalogue
    query: Query
    spec: ListSpec
    """For the algorithm, and so over the warm items alone."""
    eligible: Flags
    """Per item of the catalogue."""
    personal: bool
    """Whether the algorithm knows the user."""


class Scores(NamedTuple):
    values: Floats
    """Per item of the catalogue."""
    basis: Basis
    explain: Callable[[Ints], list[list[Reason]]]
    """For some eligible items, the terms that add up to their scores."""
    log_odds: bool = False


@singledispatch
def score(request: ListRequest, task: Task) -> Scores:
    raise NotImplementedError


@score.register
def _personal(_: PersonalList, task: Task) -> Scores:
    model, spec, n_warm = task.model, task.spec, len(task.spec.eligible)
    algorithm = model.algorithm if model.algorithm.ranks_unknown or task.personal else model.popular
    basis: Basis = "personal" if task.personal else "fallback"
    if len(task.eligible) == n_warm:
        return _of_algorithm(algorithm, task, basis)
    stand_ins, cold = task.catalogue.stand_ins(len(task.eligible)), task.eligible[n_warm:]
    if 0 < np.count_nonzero(cold) <= _FEW_COLD_ITEMS:
        # An algorithm may score roughly what is not eligible or not likely.
        needed = spec.boosted.copy() if len(spec.boosted) else np.zeros(n_warm, bool)
        needed[stand_ins.items[cold][stand_ins.shares[cold] > 0]] = True
        task = task._replace(spec=spec._replace(eligible=spec.eligible | needed, boosted=needed))
    scores = _of_algorithm(algorithm, task, basis)
    scored = cold if algorithm.scores_cold_items else np.zeros_like(cold)
    values = with_cold_items(scores.values, float(scores.values.min()), stand_ins, scored)

    def explain(items: Ints) -> list[list[Reason]]:
        warm = iter(scores.explain(items[items < n_warm]))
        return [next(warm) if i < n_warm else [Reason("attributes", values.item(i))] for i in items]

    return scores._replace(values=values, explain=explain)


@score.register
def _trending(_: TrendingList, task: Task) -> Scores:
    shares = task.model.recent_popular.score(task.query, task.spec)
    return _sum_of({"trending": _padded(shares, task)}, "trending")


@score.register
def _similar(request: SimilarList, task: Task) -> Scores:
    seeds = task.catalogue.indices(request.seeds(), len(task.eligible))
    terms = _similarity(seeds, task)
    return _related(terms, task, "item" if terms else "fallback")


@score.register
def _together(request: TogetherList, task: Task) -> Scores:
    seeds = task.catalogue.indices(request.seeds(), len(task.eligible))
    complements, warm = task.model.complements, seeds[seeds < task.model.data.n_items]
    if not complements.knows(warm):
        terms = _similarity(seeds[-_SEEDS_COMPARED:], task)
        return _related(terms, task, "similar" if terms else "fallback")
    shares = sum_rows(complements.table, warm, np.ones(len(warm), np.float32), len(task.eligible))
    return _related({"bought together": shares}, task, "baskets", for_user=True)


def _of_algorithm(algorithm: Algorithm[Any], task: Task, basis: Basis) -> Scores:
    def explain(items: Ints) -> list[list[Reason]]:
        found = algorithm.explain(task.query, task.spec, items)
        return [[_named(part, task) for part in parts] for parts in found]

    values, size = algorithm.score(task.query, task.spec), len(task.spec.eligible)
    if values.shape != (size,):  # A plug-in's mistake, which kernels would not notice.
        name = type(algorithm).__name__
        raise TrainingFailed(f"{name}.score must give one score for each of the {size} items.")
    return Scores(values, basis, explain, algorithm.log_odds)


def _similarity(seeds: Ints, task: Task) -> dict[str, Floats]:
    """The terms of each item's mean similarity to some items; none if nothing is known of those."""
    model, size = task.model, len(task.eligible)
    users, attributes = np.zeros((2, size), np.float32)
    for seed in seeds.tolist():
        attributes += task.catalogue.shared_attributes(seed, size) * _ATTRIBUTE_WEIGHT / len(seeds)
        if seed < model.data.n_items:
            users[: model.data.n_items] += model.item_similarity.to(seed) / len(seeds)
    known = attributes.any() or (seeds < model.data.n_items).any()
    return {"liked by the same users": users, "attributes": attributes} if known else {}


def _related(terms: dict[str, Floats], task: Task, basis: Basis, for_user: bool = False) -> Scores:
    """Add popularity to some terms, and multiply them by the situation's lift and by habit."""
    model, query = task.model, task.query
    overall = model.popular.score(
        query._replace(situation=np.full_like(query.situation, UNKNOWN)), task.spec
    )
    terms = terms | {"popularity": _padded(overall * _POPULARITY_WEIGHT[basis], task)}
    if (query.situation != UNKNOWN).any():
        typical = float(
            overall @ overall
        )  # Shrinks the lifts of rare items, which are mostly noise.
        lift = (model.popular.score(query, task.spec) + typical) / (overall + typical)
        terms["situation"] = _total(terms) * _padded(lift - np.float32(1), task)
    if for_user and len(query.history.items):
        terms["history"] = _total(terms) * _padded(_habit(task) - 1, task)
    return _sum_of(terms, basis)


def _habit(task: Task) -> Floats:
    """Per warm item, a factor that grows with how often the user had it and did not dislike it."""
    data, history = task.model.data, task.query.history
    disliked = (history.roles == NEGATIVE) | (history.ratings < data.liked)
    items, counts = np.unique(
        history.items[(history.roles == GOAL) & ~disliked], return_counts=True
    )
    factors = np.ones(data.n_items, np.float32)
    factors[items] += _HABIT_WEIGHT * counts / (counts + 1)
    factors[history.items[disliked]] *= _DISLIKED
    return factors


def _sum_of(terms: dict[str, Floats], basis: Basis) -> Scores:
    def explain(items: Ints) -> list[list[Reason]]:
        return [[Reason(name, t.item(i)) for name, t in terms.items() if t[i]] for i in items]

    return Scores(_total(terms), basis, explain)


def _total(terms: dict[str, Floats]) -> Floats:
    first, *others = terms.values()
    return sum(others, first)


def _padded(values: Floats, task: Task) -> Floats:
    """Values of the warm items, and 0 for each cold one."""
    return np.concatenate([values, np.zeros(len(task.eligible) - len(values), np.float32)])


def _named(part: Part, task: Task) -> Reason:
    """An algorithm's term, with names in the place of its indices."""
    model, query = task.model, task.query
    reason, dimensions = (
        Reason(part.name, float(part.value), part.text or None),
        model.data.dimensions,
    )
    if part.dimension != UNKNOWN:
        reason.dimension = list(dimensions.conditions)[part.dimension]
        reason.condition = query.context.get(reason.dimension)
    if part.row != UNKNOWN:
        history, row = query.history, part.row
        reason.item = model.items.names[history.items[row]]
        reason.title = task.catalogue.titles.get(reason.item)
        reason.text = reason.text and reason.text.replace("{item}", reason.title or reason.item)
        reason.context = dimensions.decode(history.conditions[row])
        if not np.isnan(rating := history.ratings[row]):
            reason.rating = float(str(rating))  # As it was given, without 32-bit noise.
    return reason
