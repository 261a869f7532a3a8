"""Fitting the ranker: its networks learn on held-out requests, and then read tables of all rows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from situ import progress
from situ.algorithms.fusion.context_crosses import sample_users
from situ.algorithms.fusion.listwise_mlp import Choice, ListwiseMLP, Schedule, fit_listwise_mlp
from situ.algorithms.fusion.parameters import FusionParameters
from situ.algorithms.fusion.ranking import holdout
from situ.algorithms.fusion.ranking.condition_similarity import learn_similarity
from situ.algorithms.fusion.ranking.feature_set import FEATURES, FeatureSet
from situ.algorithms.fusion.ranking.feedback import Feedback
from situ.algorithms.fusion.ranking.ranker import Ranker
from situ.algorithms.fusion.ranking.training_examples import examples
from situ.algorithms.fusion.ranking.training_log import TrainingLog
from situ.algorithms.fusion.ranking.type_weights import learn_type_weights
from situ.algorithms.fusion.ranking.user_state import StateReader
from situ.data.arrays import Flags
from situ.data.interactions import Interactions
from situ.numerics.blocks import concurrently

_REPLAYED_ROWS = 6_000_000
"""Of a longer log, the networks learn from a sample of the users, which bounds time and memory."""
_SCHEDULE = Schedule(
    batch=64, most_steps=800, rate=0.01, linear_pull=10.0, hidden_pull=9.0, least_spread=0.4
)


class _Stage(NamedTuple):
    """Held-out requests, with tables that were built without their rows."""

    features: FeatureSet
    known: Flags
    """Per item, whether the tables were built with it."""
    requests: Iterator[holdout.HeldOutRequest]


def fit_ranker(
    data: Interactions, parameters: FusionParameters, rng: np.random.Generator
) -> Ranker:
    log, reader = _prepare(data, parameters)
    replayed = log
    if len(data) > _REPLAYED_ROWS:
        replayed = log.take(sample_users(data, _REPLAYED_ROWS))
    stages = _stages(replayed, rng)
    if replayed is log:
        # The first tables get all cores. The last are built during the replay, which uses only one.
        stages = chain(list(islice(stages, 1)), stages)
    networks, features = concurrently(
        partial(_fit_networks, stages, reader, parameters.units, rng), partial(FeatureSet.fit, log)
    )
    return Ranker(reader, features, *networks)


def with_tables_of(data: Interactions, parameters: FusionParameters, ranker: Ranker) -> Ranker:
    """A ranker for other rows of the same log, which keeps the networks of this one."""
    log, reader = _prepare(data, parameters)
    return replace(ranker, reader=reader, features=FeatureSet.fit(log))


def _prepare(data: Interactions, parameters: FusionParameters) -> tuple[TrainingLog, StateReader]:
    progress.report("counting what goes with what")
    feedback = learn_type_weights(data, parameters, Feedback.of(data, parameters))
    log = TrainingLog.of(data, parameters, feedback)
    sampled = log.take(sample_users(data))
    similarity = learn_similarity(sampled.data, sampled.weights)
    return log, StateReader(data.n_items, feedback, similarity, holdout.longest_pause(log))


def _stages(log: TrainingLog, rng: np.random.Generator) -> Iterator[_Stage]:
    features: FeatureSet | None = None
    for rows, requests, in_full in holdout.splits(log, rng):
        kept = log.take(rows)
        features = features.refit(kept, in_full) if features else FeatureSet.fit(kept)
        known = np.bincount(kept.data.items, minlength=log.data.n_items) > 0
        del kept
        yield _Stage(features, known, requests)


def _fit_networks(
    stages: Iterable[_Stage], reader: StateReader, units: int, rng: np.random.Generator
) -> list[ListwiseMLP]:
    """The network for lists of all items, and that for lists of new ones."""
    progress.report("replaying held-out rows")
    choices: tuple[list[Choice], list[Choice]] = ([], [])
    for features, known, requests in stages:
        for request in requests:
            for only_new, choice in examples(features, reader, known, request, rng):
                choices[only_new].append(choice)
    progress.report("training the ranker")
    seeded = zip(choices, rng.spawn(len(choices)), strict=True)
    return concurrently(*(partial(fit_network, made, units, own) for made, own in seeded))


def fit_network(choices: list[Choice], units: int, rng: np.random.Generator) -> ListwiseMLP:
    priors = np.array([feature.prior for feature in FEATURES], np.float32)
    fixed = np.array([feature.fixed for feature in FEATURES])
    return fit_listwise_mlp(choices, priors, units, _SCHEDULE, rng, fixed)
