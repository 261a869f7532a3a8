"""The third stage of a list: business rules, which reorder the eligible items."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from situ.data.arrays import Flags, Floats, Ints
from situ.model.catalogue import Catalogue
from situ.model.lists.scoring import Scores
from situ.model.requests import Boost
from situ.numerics.jit import kernel
from situ.numerics.top_k import top_k

NO_ITEMS = np.zeros(0, bool)

_LEAST_ODDS = 1e-3
"""As a share of the best item's odds. With none at all, no boost could lift an item."""


class Boosted(NamedTuple):
    """The eligible items that one boost applies to."""

    items: Flags
    factor: float


def match_boosts(boosts: Sequence[Boost], catalogue: Catalogue, eligible: Flags) -> list[Boosted]:
    return [
        Boosted(catalogue.passing(boost.filter, eligible, f"boost.{k}.filter"), boost.factor)
        for k, boost in enumerate(boosts)
    ]


def lifted_items(boosts: Sequence[Boosted], n_warm: int) -> Flags:
    """The warm items that some boost raises, which an algorithm must therefore score with care."""
    raised = [items[:n_warm] for items, factor in boosts if factor > 1]
    return reduce(np.logical_or, raised) if raised else NO_ITEMS


def apply_boosts(scores: Scores, boosts: Sequence[Boosted]) -> Floats:
    """The scores with the boosted items' odds multiplied.

    A score that is no log-odds stands for odds by its height above 0, or above the lowest score.
    """
    if not boosts:
        return scores.values
    values = scores.values
    if scores.log_odds:
        for items, factor in boosts:
            values = _added(values, items, math.log(factor))
        return values
    values = values.copy()
    floor = min(0.0, float(scores.values.min()))
    floor -= _LEAST_ODDS * (float(scores.values.max()) - floor or 1)
    for items, factor in boosts:
        odds = values[items].astype(np.float64) - floor
        values[items] = (floor + factor * odds).clip(max=np.finfo(np.float32).max)
    return values


@kernel
def _added(values: Floats, where: Flags, amount: float) -> Floats:
    added = np.empty_like(values)
    for item in range(len(values)):
        added[item] = values[item] + np.float32(amount) * np.float32(where[item])
    return added


def best_items(
    scores: Floats, eligible: Flags, length: int, max_per: Mapping[str, int], catalogue: Catalogue
) -> Ints:
    """The start of the list: best first, passing over items whose value has reached its cap.

    Those that were passed over follow once no other is left. Neither order depends on `length`.
    """
    if not max_per:
        return top_k(scores, eligible, length)
    caps = [
        (catalogue.attribute(name, "max_per"), cap, Counter[int]()) for name, cap in max_per.items()
    ]
    chosen: list[int] = []
    open_items = eligible
    while True:
        batch = top_k(scores, open_items, 2 * (length - len(chosen)) + 8)
        for item in batch.tolist():
            values = [(attribute.codes_of(item), cap, used) for attribute, cap, used in caps]
            if all(used[code] < cap for codes, cap, used in values for code in codes):
                chosen.append(item)
                if len(chosen) == length:
                    return np.array(chosen, np.int32)
                for codes, _, used in values:
                    used.update(codes)
        if not len(batch):
            break
        open_items = open_items.copy()
        open_items[batch] = False
        for attribute, cap, used in caps:
            full = [code for code, count in used.items() if count >= cap]
            open_items &= ~catalogue.holding(attribute, full, len(eligible))
    passed_over = eligible.copy()
    passed_over[chosen] = False
    return np.array([*chosen, *top_k(scores, passed_over, length - len(chosen))], np.int32)
