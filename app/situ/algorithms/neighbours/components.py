"""User-based prediction in four components, each of which filters rows by their situation.

A row in situation x counts in component n with g(c,x) = J(c,x; weights[n]), or 0 below a threshold.
With avg(rows; d) = (Σ g·r + τ·d)/(Σ g + τ):

    SELECTION      the neighbours N are the most similar users with a counted row on item i
    CONTRIBUTION   δ[a] = avg(a's rows on i; R[a,i]) − avg(all a's rows; r̄[a])
    BASELINE       β = avg(all u's rows; r̄[u])
    SIMILARITY     s(u,a) correlates each two rows on one item, weighted by g between them

    r̂(u,i,c) = β + (Σ s(u,a)·δ[a] + γ·b[i]) / (Σ s(u,a) + γ)

Zheng, Burke and Mobasher, 2012 and 2013. τ and γ damp thin evidence; the papers have neither.
"""

import math
from typing import NamedTuple

import numpy as np

from situ.algorithms.compiled import kernel
from situ.algorithms.neighbours.community import Community
from situ.algorithms.neighbours.dominance import POOL, undominated
from situ.algorithms.selection import top
from situ.algorithms.similarity.matching import match
from situ.data.arrays import Floats, Ints, Longs
from situ.data.vocabulary import UNKNOWN

SELECTION, CONTRIBUTION, BASELINE, SIMILARITY = range(4)

_TABLED_SITUATIONS = 128


class Rule(NamedTuple):
    weights: Floats
    """Components × dimensions."""
    matching: int
    threshold: float
    neighbours: int
    shrinkage: float
    damping: float
    """τ."""
    item_prior: float
    """γ."""
    least: int
    """Non-dominated selection takes fronts until it has this many neighbours."""


class Asker(NamedTuple):
    """The user who asks: their rows, and how they compare with everyone else."""

    conditions: Ints
    situations: Ints
    """Each row's line in `conditions`."""
    values: Floats
    mean: float
    alike: Floats
    tastes: Floats
    """Users × further similarities for non-dominated selection; no columns without it."""


class Sieve(NamedTuple):
    """One component, aimed at a target situation."""

    target: Ints
    closeness: Floats
    weights: Floats
    matching: int
    threshold: float
    conditions: Ints
    """The situations that it is asked about."""
    table: Floats
    """g for each of them, where they are few."""


@kernel
def _aim(rule: Rule, weights: Floats, target: Ints, closeness: Floats, conditions: Ints) -> Sieve:
    table = np.empty(len(conditions) if len(conditions) <= _TABLED_SITUATIONS else 0, np.float32)
    sieve = Sieve(target, closeness, weights, rule.matching, rule.threshold, conditions, table)
    for situation in range(len(table)):
        table[situation] = _measure(sieve, situation)
    return sieve


@kernel
def _measure(sieve: Sieve, situation: int) -> np.float32:
    other = sieve.conditions[situation]
    matched = match(sieve.target, other, sieve.weights, sieve.matching, sieve.closeness)
    return np.float32(matched if matched >= sieve.threshold - 1e-6 else 0)


@kernel
def _weigh(sieve: Sieve, situations: Ints) -> Floats:
    """g for some situations."""
    weights = np.empty(len(situations), np.float32)
    if len(sieve.table):
        for row in range(len(situations)):
            weights[row] = sieve.table[np.uint32(situations[row])]
    else:
        for row in range(len(situations)):
            weights[row] = _measure(sieve, situations[row])
    return weights


@kernel
def weigh_rows(
    rule: Rule, component: int, target: Ints, closeness: Floats, conditions: Ints, situations: Ints
) -> Floats:
    """g in one component, for some lines of `conditions`."""
    return _weigh(_aim(rule, rule.weights[component], target, closeness, conditions), situations)


@kernel
def _average(
    sieve: Sieve, situations: Ints, values: Floats, default: float, damping: float
) -> float:
    total = weight = 0.0
    for row, g in enumerate(_weigh(sieve, situations)):
        total += g * values[row]
        weight += g
    return (total + damping * default) / (weight + damping) if weight else default


@kernel
def correlate(
    community: Community,
    rule: Rule,
    items: Ints,
    conditions: Ints,
    lines: Ints,
    ratings: Floats,
    mean: float,
) -> Floats:
    """s(u,a) for all a, from u's rows sorted by item. They come as in `Asker`."""
    _, _, raters, row_starts, situations, values, known, user_means = community
    sums = np.zeros((len(user_means), 4), np.float32)
    last_item = np.full(len(user_means), UNKNOWN, np.int32)
    exact = np.zeros(0, np.float32)
    for own, item in enumerate(items):
        x, first = np.float32(ratings[own] - mean), row_starts[raters.starts[item]]
        sieve = _aim(rule, rule.weights[SIMILARITY], conditions[lines[own]], exact, known)
        weights = _weigh(sieve, situations[first : row_starts[raters.starts[item + 1]]])
        for entry in range(np.uint64(raters.starts[item]), np.uint64(raters.starts[item + 1])):
            user = np.uint32(raters.columns[entry])
            g = gy = gyy = np.float32(0)
            for row in range(row_starts[entry], row_starts[entry + np.uint64(1)]):
                y, weight = (
                    values[np.uint64(row)] - user_means[user],
                    weights[np.uint64(row - first)],
                )
                g, gy, gyy = g + weight, gy + weight * y, gyy + weight * y * y
            if g:
                sums[user, 0] += last_item[user] != item
                sums[user, 1] += x * gy
                sums[user, 2] += x * x * g
                sums[user, 3] += gyy
                last_item[user] = item
    alike = np.zeros(len(user_means), np.float32)
    for a in range(len(alike)):
        n, xy, xx, yy = sums[a, 0], sums[a, 1], sums[a, 2], sums[a, 3]
        if xx > 1e-10 and yy > 1e-10:
            alike[a] = xy / math.sqrt(xx * yy) * n / (n + rule.shrinkage)
    return alike


@kernel
def predict(
    community: Community,
    rule: Rule,
    asker: Asker,
    target: Ints,
    closeness: Floats,
    items: Ints,
    item_bias: Floats,
) -> Floats:
    by_user, user_situations, raters, row_starts, situations, values, known, user_means = community
    selection = _aim(rule, rule.weights[SELECTION], target, closeness, known)
    contribution = _aim(rule, rule.weights[CONTRIBUTION], target, closeness, known)
    baseline = _aim(rule, rule.weights[BASELINE], target, closeness, asker.conditions)
    level = _average(baseline, asker.situations, asker.values, asker.mean, rule.damping)
    estimates = np.empty(len(items), np.float32)
    for at, item in enumerate(items):
        total, weight = rule.item_prior * item_bias[item], rule.item_prior
        for entry in _choose(community, rule, asker, selection, item):
            user, rows = raters.columns[entry], slice(row_starts[entry], row_starts[entry + 1])
            theirs = slice(by_user.starts[user], by_user.starts[user + 1])
            usual, here = user_means[user], raters.values[entry]
            on_item = _average(contribution, situations[rows], values[rows], here, rule.damping)
            overall = _average(
                contribution, user_situations[theirs], by_user.values[theirs], usual, rule.damping
            )
            total += asker.alike[user] * (on_item - overall)
            weight += asker.alike[user]
        estimates[at] = level + (total / weight if weight else item_bias[item])
    return estimates


@kernel
def _choose(community: Community, rule: Rule, asker: Asker, selection: Sieve, item: int) -> Longs:
    """N, as entries of `Community.raters`."""
    raters, row_starts = community.raters, community.row_starts
    first: np.int64 = raters.starts[item]
    end = raters.starts[item + 1]
    weights = _weigh(selection, community.row_situations[row_starts[first] : row_starts[end]])
    alike, counted = np.empty(end - first, np.float32), np.zeros(end - first, np.bool_)
    for entry in range(first, end):
        alike[entry - first] = asker.alike[raters.columns[entry]]
        if alike[entry - first] > 0:
            for row in range(row_starts[entry], row_starts[entry + 1]):
                counted[entry - first] |= weights[row - row_starts[first]] > 0
    if not asker.tastes.shape[1]:
        return top(alike, counted, rule.neighbours) + first
    pool = top(alike, counted, max(POOL, rule.neighbours)) + first
    chosen = undominated(raters.columns[pool], asker.alike, asker.tastes, rule.least)
    return pool[chosen][: rule.neighbours]
