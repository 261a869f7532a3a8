"""Ratings: the consensus, plus the user's own taste, turned into chances for each level."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from situ.algorithms.contract import Estimates, Query
from situ.algorithms.fusion import levels as scale
from situ.algorithms.fusion.chooser import Choice, Chooser, forward, learn_chooser
from situ.algorithms.fusion.consensus import Consensus, choose_facets, consensus_on, find_consensus
from situ.algorithms.fusion.distances import Layout
from situ.algorithms.fusion.facets import Pair, sample
from situ.algorithms.fusion.folds import inner_folds
from situ.algorithms.fusion.parameters import FusionParameters
from situ.algorithms.fusion.taste import Rows, Taste, forecast, learn_taste
from situ.data.arrays import Doubles, Floats, Ints
from situ.data.ratings import History, Ratings

_HELD_OUT_ROWS = 8_000
_HISTORY_ROWS = 2_000
_EXAMPLE_ROWS = 64
_NEWCOMER_SHARE = 0.1


class _Crowd(NamedTuple):
    """What all users' rows say, in standard deviations from the mean rating."""

    consensus: Consensus
    levels: Floats
    shares: Floats
    votes: Floats
    """Items, and then UNKNOWN, × levels: the number of rows."""


class _Case(NamedTuple):
    """A user's held-out rows, and what is known without them."""

    crowd: _Crowd
    history: History
    held: History


@dataclass(frozen=True)
class Rater:
    mean: float
    spread: float
    crowd: _Crowd
    taste: Taste
    chooser: Chooser
    tail: float
    """The chance to leave out on each side of an interval."""

    @classmethod
    def fit(cls, data: Ratings, parameters: FusionParameters, rng: np.random.Generator) -> Self:
        mean, spread = standard(data)
        data = replace(data, values=(data.values - mean) / spread)
        levels = scale.choose_levels(data.values)
        pairs = choose_facets(sample(data, rng), parameters.interactions, rng)
        cases: list[_Case] = []
        for kept, held in inner_folds(data, _HELD_OUT_ROWS, rng):
            cases += _cases(_crowd(kept, levels, pairs, parameters, rng), kept, held, rng)
        examples = [_rows(*_shortened(case, rng)) for case in cases]
        taste = learn_taste(examples, Layout.of(data), rng)

        signals = np.concatenate(
            [
                np.empty((0, len(levels), len(scale.RULE)), np.float32),
                *(_signals(taste, *case) for case in cases),
            ]
        )
        ratings = np.concatenate([data.values[:0], *(case.held.values for case in cases)])
        chosen = np.eye(len(levels), dtype=np.float32)[scale.nearest_level(levels, ratings)]
        rule = np.array(list(scale.RULE.values()), np.float32)
        chooser = learn_chooser(list(map(Choice, signals, chosen)), rule, parameters.units, rng)
        tail = scale.calibrate_tail(levels, _chances(chooser, signals), ratings)
        return cls(mean, spread, _crowd(data, levels, pairs, parameters, rng), taste, chooser, tail)

    def estimate(self, query: Query, items: Ints) -> Estimates:
        history = query.history.take(
            np.flatnonzero(~np.isnan(query.history.values))[-_HISTORY_ROWS:]
        )
        history = history._replace(values=(history.values - self.mean) / self.spread)
        blank = np.zeros(len(items), np.float32)
        asked = History(items, np.tile(query.situation, (len(items), 1)), blank, blank, blank)
        chances = _chances(self.chooser, _signals(self.taste, self.crowd, history, asked))
        guess = scale.best_guess(self.crowd.levels, chances)
        bounds = scale.interval(self.crowd.levels, chances, self.tail)
        return Estimates(
            *((self.mean + self.spread * x).astype(np.float32) for x in (guess, bounds))
        )


def standard(data: Ratings) -> tuple[float, float]:
    """The mean and the standard deviation of the ratings, or 1 where they do not vary."""
    values = data.values.astype(np.float64)
    return float(values.mean()), float(values.std()) or 1.0


def _crowd(
    data: Ratings,
    levels: Floats,
    pairs: list[Pair],
    parameters: FusionParameters,
    rng: np.random.Generator,
) -> _Crowd:
    cells = data.items.astype(np.int64) * len(levels) + scale.nearest_level(levels, data.values)
    votes = np.bincount(cells, minlength=(data.n_items + 1) * len(levels)).reshape(-1, len(levels))
    shares = (votes.sum(axis=0) + 1) / (len(data) + len(levels))
    consensus = find_consensus(data, pairs, parameters.factors, parameters.sweeps, rng)
    return _Crowd(consensus, levels, shares.astype(np.float32), votes.astype(np.float32))


def _cases(
    crowd: _Crowd, kept: Ratings, held: Ratings, rng: np.random.Generator
) -> Iterator[_Case]:
    users = rng.permutation(np.unique(held.users))
    for user in users[
        np.diff(held.starts)[users].cumsum() - np.diff(held.starts)[users] < _HELD_OUT_ROWS
    ]:
        history = kept.history(user)
        yield _Case(crowd, history.take(slice(-_HISTORY_ROWS, None)), held.history(user))


def _shortened(case: _Case, rng: np.random.Generator) -> _Case:
    """A case that is quick to learn from: few rows to predict, and their items' rows first."""
    held = case.held.take(rng.permutation(len(case.held.items))[: _EXAMPLE_ROWS // 4])
    unrelated = ~np.isin(case.history.items, held.items)
    rows = np.argsort(unrelated + rng.random(len(unrelated)))[:_EXAMPLE_ROWS]
    return _Case(case.crowd, case.history.take(rows), held)


def _rows(crowd: _Crowd, history: History, asked: History) -> Rows:
    items, conditions, values = (
        np.concatenate(pair) for pair in zip(history[:3], asked[:3], strict=True)
    )
    consensus = crowd.consensus
    residuals = values - consensus_on(consensus, items, conditions)
    return Rows(
        len(history.items),
        items,
        conditions,
        consensus.traits[items],
        consensus.rarity[items],
        residuals,
    )


def _signals(taste: Taste, crowd: _Crowd, history: History, asked: History) -> Floats:
    rows = _rows(crowd, history, asked)
    levels = crowd.levels
    own = forecast(taste, rows, scale.nearest_level(levels, history.values), len(levels))
    means = own.means + asked.values - rows.residuals[rows.n_history :]
    return scale.level_signals(
        levels, crowd.shares, crowd.votes[asked.items], own._replace(means=means)
    )


def _chances(chooser: Chooser, signals: Floats) -> Doubles:
    scores = forward(chooser, signals.reshape(-1, signals.shape[2]))[0].reshape(signals.shape[:2])
    odds = np.exp(scores - scores.max(axis=1, keepdims=True), dtype=np.float64)
    chances: Doubles = odds / odds.sum(axis=1, keepdims=True)
    return chances
