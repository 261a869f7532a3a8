"""How one user departs from the consensus: a Gaussian process over their history.

    k((i,c),(j,x)) = a0 + a1·S(c,x) + (a2 + a3·S(c,x))·q[i]·q[j]
                     + [i = j]·(a4 + a5·S'(c,x) + a6/(1 + n[i])) + a7·[same row]

It is solved for each request, so a rating counts as soon as it is given. The amplitudes a and the
two similarities S and S' maximise the likelihood of held-out ratings.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from situ.algorithms.compiled import kernel
from situ.algorithms.fusion.descent import descend
from situ.algorithms.fusion.distances import Distances, Layout, add_slopes, alike
from situ.algorithms.fusion.neighbours import factor_row
from situ.data.arrays import Doubles, Floats, Ints

LATEST_ROWS = 128
OLDER_ROWS = 16
"""Beyond the latest rows, a prediction reads this many older ones of the item itself."""

_USUAL_AMPLITUDES = np.array([0.1, 0.05, 0.7, 0.2, 0.15, 0.1, 0.1, 0.3])
_LEAST_NOISE = 0.005
_USERS_PER_STEP = 12
_STEPS = 120
_RATE = 0.15


class Taste(NamedTuple):
    amplitudes: Floats
    any_item: Distances
    same_item: Distances


class Rows(NamedTuple):
    """A history, oldest first, followed by the rows to predict."""

    n_history: int
    items: Ints
    conditions: Ints
    traits: Floats
    rarity: Floats
    residuals: Floats
    """Rating less consensus, as far as the ratings are known."""


class Forecast(NamedTuple):
    """Per row to predict."""

    means: Floats
    variances: Floats
    unrest: Floats
    """How much more this user's ratings scatter than the process expects, as a variance ratio."""
    votes: Floats
    """Rows × (any, related, same item) × levels: the history's weight on each level."""


@kernel
def _terms(taste: Taste, rows: Rows, row: int, others: Ints) -> Floats:
    """Others × 8: what each amplitude multiplies in the covariance with a row."""
    _, items, conditions, traits, rarity, _ = rows
    broadly = alike(taste.any_item, conditions[row], conditions, others)
    terms = np.zeros((len(others), 8), np.float32)
    for k, other in enumerate(others):
        agreement = np.float32(0)
        for axis in range(traits.shape[1]):
            agreement += traits[row, axis] * traits[other, axis]
        terms[k, 0], terms[k, 1] = 1, broadly[k]
        terms[k, 2], terms[k, 3] = agreement, agreement * broadly[k]
        if items[other] == items[row]:
            terms[k, 4], terms[k, 6], terms[k, 7] = 1, rarity[row], other == row
            terms[k, 5] = alike(taste.same_item, conditions[row], conditions, others[k : k + 1])[0]
    return terms


@kernel
def _append(
    taste: Taste, rows: Rows, taken: Ints, lower: Floats, surprises: Floats
) -> tuple[float, Floats]:
    """Extend the Cholesky factor by the last of the rows taken. Gives its mean and its terms."""
    last = len(taken) - 1
    terms = _terms(taste, rows, taken[last], taken)
    for k in range(len(taken)):
        lower[last, k] = 0
        for term in range(8):
            lower[last, k] += taste.amplitudes[term] * terms[k, term]
    factor_row(lower, last)
    mean = 0.0
    for k in range(last):
        mean += lower[last, k] * surprises[k]
    surprises[last] = (rows.residuals[taken[last]] - mean) / lower[last, last]
    return mean, terms


@kernel
def forecast(taste: Taste, rows: Rows, levels: Ints, n_levels: int) -> Forecast:
    """Predict each row from the history, whose ratings are at the given levels."""
    n_history, items = rows.n_history, rows.items
    n_latest = min(n_history, LATEST_ROWS)
    room = n_latest + OLDER_ROWS + 1
    taken, surprises = np.empty(room, np.int32), np.empty(room, np.float32)
    lower = np.empty((room, room), np.float32)
    for k in range(n_latest):
        taken[k] = n_history - 1 - k
        _append(taste, rows, taken[: k + 1], lower, surprises)
    n = len(items) - n_history
    means, variances, unrest = (
        np.empty(n, np.float32),
        np.empty(n, np.float32),
        np.empty(n, np.float32),
    )
    votes = np.zeros((n, 3, n_levels), np.float32)
    for target in range(n):
        size = n_latest
        for older in range(n_history - n_latest - 1, -1, -1):
            if items[older] == items[n_history + target] and size < room - 1:
                taken[size] = older
                size += 1
                _append(taste, rows, taken[:size], lower, surprises)
        taken[size] = n_history + target
        means[target], terms = _append(taste, rows, taken[: size + 1], lower, surprises)
        variances[target] = lower[size, size] ** 2
        scatter = 5.0
        for k in range(size):
            scatter += surprises[k] ** 2
            votes[target, 0, levels[taken[k]]] += 1
            votes[target, 1, levels[taken[k]]] += terms[k, 1] ** 2
            votes[target, 2, levels[taken[k]]] += terms[k, 5] ** 2
        unrest[target] = scatter / (5 + size)
    return Forecast(means, variances, unrest, votes)


@kernel
def _all_terms(taste: Taste, rows: Rows) -> Floats:
    n = len(rows.items)
    terms, everyone = np.empty((n, n, 8), np.float32), np.arange(n).astype(np.int32)
    for row in range(n):
        line = _terms(taste, rows, row, everyone[: row + 1])
        for other in range(row + 1):
            for term in range(8):
                terms[row, other, term] = terms[other, row, term] = line[other, term]
    return terms


def loss_gradient(taste: Taste, rows: Rows, by_amplitude: Doubles, by_slots: Doubles) -> float:
    """The negative log-likelihood of the rows to predict. Adds its gradient to the two arrays."""
    n = rows.n_history
    terms = _all_terms(taste, rows)
    covariance = (
        (terms.reshape(-1, 8) @ taste.amplitudes).reshape(terms.shape[:2]).astype(np.float64)
    )
    solved = np.linalg.solve(
        covariance[:n, :n], np.column_stack([rows.residuals[:n], covariance[:n, n:]])
    )
    # A column of `contrasts` turns all ratings into the error of one prediction.
    contrasts = np.vstack([-solved[:, 1:], np.eye(len(covariance) - n)])
    errors = rows.residuals @ contrasts
    variances = (covariance[:, n:] * contrasts).sum(axis=0)
    slopes = (contrasts * (0.5 * (1 - errors**2 / variances) / variances)) @ contrasts.T
    slopes[:, :n] -= np.outer(contrasts @ (errors / variances), solved[:, 0])
    a = taste.amplitudes
    by_amplitude += slopes.ravel().astype(np.float32) @ terms.reshape(-1, 8)
    shrinking = (a[1] * terms[..., 1] + a[3] * terms[..., 3], a[5] * terms[..., 5])
    for part, table in zip(shrinking, by_slots, strict=True):
        add_slopes(taste.any_item.slots, rows.conditions, -slopes * part, table)
    return float((np.log(variances) + errors**2 / variances).sum() / 2)


def learn_taste(examples: Sequence[Rows], layout: Layout, rng: np.random.Generator) -> Taste:
    """Each example is some of a user's rows, with held-out ones to predict."""
    n_batches = -(-len(examples) // _USERS_PER_STEP)
    order = rng.permutation(len(examples))
    batches = [[examples[k] for k in order[first::n_batches]] for first in range(n_batches)]

    def unpack(point: Doubles) -> tuple[Taste, Doubles]:
        amplitudes = _USUAL_AMPLITUDES * np.exp(point[:8])
        amplitudes[7] += _LEAST_NOISE
        geometries = point[8:].reshape(2, *layout.shape)
        return Taste(amplitudes.astype(np.float32), *map(layout.distances, geometries)), geometries

    def gradient(point: Doubles, batch: list[Rows]) -> Doubles:
        taste, geometries = unpack(point)
        by_amplitude, by_slots = np.zeros(8), np.zeros((2, *taste.any_item.table.shape))
        for rows in batch:
            loss_gradient(taste, rows, by_amplitude, by_slots)
        by_geometry = [
            layout.gradient(*pair).ravel() for pair in zip(geometries, by_slots, strict=True)
        ]
        return (
            np.concatenate([by_amplitude * _USUAL_AMPLITUDES * np.exp(point[:8]), *by_geometry])
            + point / n_batches
        )

    start = np.concatenate([np.zeros(8), layout.start(rng).ravel(), layout.start(rng).ravel()])
    return unpack(descend(gradient, start, batches, min(_STEPS, 20 * n_batches), _RATE, rng))[0]
