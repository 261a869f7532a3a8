"""Lists: a shortlist, ordered by how likely each item is to be chosen and liked."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from situ.algorithms.contract import Query, Wanted
from situ.algorithms.fusion.chooser import Choice, Chooser, forward, learn_chooser
from situ.algorithms.fusion.facets import Pair, sample
from situ.algorithms.fusion.folds import inner_folds
from situ.algorithms.fusion.lifts import choose_dampings, count_lifts
from situ.algorithms.fusion.neighbours import find_neighbours
from situ.algorithms.fusion.parameters import FusionParameters
from situ.algorithms.fusion.signals import RULE, Catalogue, shortlist
from situ.data.arrays import Floats, Ints
from situ.data.ratings import Ratings

_HELD_OUT_ROWS = 12_000
_MOST_QUERIES = 8_000
_NEWCOMER_SHARE = 0.1


@dataclass(frozen=True)
class Ranker:
    catalogue: Catalogue
    among_all: Chooser
    among_new: Chooser
    """For lists that leave out all that the user has rated."""

    @classmethod
    def fit(cls, data: Ratings, parameters: FusionParameters, rng: np.random.Generator) -> Self:
        dampings = choose_dampings(sample(_liked(data), rng), parameters.interactions)
        choices: dict[bool, list[Choice]] = {False: [], True: []}
        for kept, held in inner_folds(data, _HELD_OUT_ROWS, rng):
            catalogue = _catalogue(kept, dampings, parameters.neighbours)
            for only_new, choice in _replay(catalogue, kept, _liked(held), rng):
                choices[only_new].append(choice)
        rule = np.array(list(RULE.values()), np.float32)
        return cls(
            _catalogue(data, dampings, parameters.neighbours),
            among_all=learn_chooser(choices[False], rule, parameters.units, rng),
            among_new=learn_chooser(choices[True], rule, parameters.units, rng),
        )

    def shortlist(self, query: Query, wanted: Wanted) -> tuple[Ints, Floats]:
        """At least n eligible items, if there are so many, and their scores."""
        items, signals = shortlist(
            self.catalogue, query.history, query.situation, wanted.eligible, wanted.n
        )
        return items, forward(self.among_new if wanted.only_new else self.among_all, signals)[0]


def _liked(data: Ratings) -> Ratings:
    """The rows that a list aims at. An event with no rating is one of them."""
    return data.take(~(data.values < data.liked))


def _catalogue(data: Ratings, dampings: dict[Pair, float], length: int) -> Catalogue:
    rated = data.rated()
    mean, spread = (rated.values.mean(), rated.values.std() or 1) if len(rated) else (0, 1)
    lifts = count_lifts(_liked(data), dampings)
    pairs = np.unique(data.users.astype(np.int64) * data.n_items + data.items)
    users = np.bincount(pairs % data.n_items, minlength=data.n_items)
    rows = np.bincount(data.items, minlength=data.n_items)
    above = np.bincount(rated.items, (rated.values - mean) / spread, data.n_items)
    rating = above / (np.bincount(rated.items, minlength=data.n_items) + 5)
    standing = np.column_stack(
        [np.log1p(users), np.log1p(rows), np.log1p(lifts.totals), rating]
    ).astype(np.float32)
    neighbours = find_neighbours(data, length)
    return Catalogue(standing, lifts, neighbours, data.liked, float(mean), float(spread))


def _replay(
    catalogue: Catalogue, kept: Ratings, held: Ratings, rng: np.random.Generator
) -> Iterator[tuple[bool, Choice]]:
    """Ask for a list wherever a user liked something held out: of any items, and of new ones."""
    order = np.lexsort((held.keys, held.users))
    changes = (np.diff(held.users[order]) != 0) | (np.diff(held.keys[order]) != 0)
    bounds = np.concatenate([[0], np.flatnonzero(changes) + 1, [len(held)]])
    if not len(held):
        return
    queries = np.bincount(held.users[order[bounds[:-1]]])
    for k in rng.permutation(len(bounds) - 1)[:_MOST_QUERIES]:
        rows = order[bounds[k] : bounds[k + 1]]
        user, situation = held.users[rows[0]], held.conditions[held.situations[rows[0]]]
        history = shown = kept.history(user)
        if rng.random() < _NEWCOMER_SHARE:
            shown = history.take(rng.permutation(len(history.items)) < rng.integers(4))
        hits = np.zeros(kept.n_items, np.bool_)
        hits[held.items[rows]] = True
        for only_new in (False, True):
            eligible = np.ones(kept.n_items, np.bool_)
            eligible[history.items[only_new | (history.keys == held.keys[rows[0]])]] = False
            if eligible[held.items[rows]].any():
                items, signals = shortlist(catalogue, shown, situation, eligible, 10)
                chosen = hits[items].astype(np.float32)
                if 0 < chosen.sum() < len(items):
                    yield (
                        only_new,
                        Choice(signals, chosen / (chosen.sum() * float(queries[user]) ** 0.5)),
                    )
