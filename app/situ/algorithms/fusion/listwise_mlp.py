"""A small network that says which of several options is chosen: an item, or a level of the scale.

    score(x) = p·x + w·z + v·max(0, Hz + b)        P(option) ∝ exp(score(its features x))

p is a given prior, and z is x clipped to the range seen in training. The other weights minimise
the softmax cross-entropy of held-out choices, as in ListNet (Cao et al., 2007), and are pulled
toward 0. So the prior decides where there is little data, and beyond what training saw.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from situ.data.arrays import Doubles, Flags, Floats
from situ.numerics.adam import adam
from situ.numerics.jit import kernel, leaf

_MOST_EPOCHS = 20
_LEAST_STEPS = 100


class Weights(NamedTuple):
    """w, H, b and v."""

    linear: Floats
    hidden: Floats
    """Units × features."""
    offsets: Floats
    outputs: Floats


class ListwiseMLP(NamedTuple):
    prior: Floats
    low: Floats
    high: Floats
    weights: Weights


class Choice(NamedTuple):
    """One training example."""

    values: Floats
    """Options × features."""
    chosen: Floats
    """Per option, its weight as a hit. The sum is the weight of this example."""
    log_counts: Floats
    """Per option, the log of the number of options that it was sampled to stand for."""


class Schedule(NamedTuple):
    """How a network is trained."""

    batch: int
    most_steps: int
    rate: float
    linear_pull: float
    hidden_pull: float
    """The precisions of Gaussian priors on the weights, for standardised features."""
    least_spread: float = 0.0
    """A feature that varies less is not stretched to 1, so a few cases cannot undo its prior."""


@kernel
def forward(mlp: ListwiseMLP, values: Floats) -> Floats:
    """Each option's score, from features × options.

    A feature that is the same for all options, as half of them are in most lists, only shifts the
    offsets. Units and features are padded to a multiple of 4.
    """
    prior, low, high, (linear, hidden, offsets, outputs) = mlp
    n_units, n_options, size = len(hidden), values.shape[1], 0
    scores = np.zeros(n_options, np.float32)
    clipped = np.empty((len(values) + 3, n_options), np.float32)
    weights, shifted = np.zeros((len(values) + 3, n_units + 3), np.float32), offsets.copy()
    for k in range(len(values) if n_options else 0):
        least, most, given, learned, varies = low[k], high[k], prior[k], linear[k], False
        first = min(max(values[k, 0], least), most)
        for option in range(n_options):
            clipped[size, option] = value = min(max(values[k, option], least), most)
            scores[option] += given * values[k, option] + learned * value
            varies |= value != first
        for unit in range(n_units):
            weights[size, unit] = hidden[unit, k] * np.float32(varies)
            shifted[unit] += hidden[unit, k] * first * np.float32(not varies)
        size += varies
    clipped[size : size + 3] = 0
    activity = np.empty((4, n_options), np.float32)
    for unit in range(0, n_units, 4):
        activity[:] = 0
        for k in range(0, size, 4):
            _add_product(weights, clipped, k, unit, activity[0], activity[1])
            _add_product(weights, clipped, k, unit + 2, activity[2], activity[3])
        for own in range(unit, min(unit + 4, n_units)):
            offset, output = shifted[own], outputs[own]
            for option in range(n_options):
                scores[option] += output * max(activity[own - unit, option] + offset, np.float32(0))
    return scores


@leaf
def _add_product(
    weights: Floats, values: Floats, k: int, unit: int, first: Floats, second: Floats
) -> None:
    """Add four features, from k on, to two units. BLAS might start threads, and stall a server."""
    a, b, c, d = weights[k, unit], weights[k + 1, unit], weights[k + 2, unit], weights[k + 3, unit]
    unit += 1
    e, f, g, h = weights[k, unit], weights[k + 1, unit], weights[k + 2, unit], weights[k + 3, unit]
    for j in range(len(first)):
        w, x, y, z = values[k, j], values[k + 1, j], values[k + 2, j], values[k + 3, j]
        first[j] += a * w + b * x + c * y + d * z
        second[j] += e * w + f * x + g * y + h * z


def chances_of(mlp: ListwiseMLP, values: Floats) -> Doubles:
    """Choices × options, from choices × options × features."""
    columns = np.ascontiguousarray(values.reshape(-1, values.shape[2]).T)
    scores = forward(mlp, columns).reshape(values.shape[:2])
    odds = np.exp(scores - scores.max(axis=1, keepdims=True), dtype=np.float64)
    chances: Doubles = odds / odds.sum(axis=1, keepdims=True)
    return chances


def attribute(mlp: ListwiseMLP, values: Floats, blank: Floats) -> tuple[float, Floats]:
    """A blank option's score, and what each feature adds to that, as options × features.

    These are integrated gradients (Sundararajan, Taly and Yan, 2017), and add up exactly.
    """
    prior, low, high, (linear, hidden, offsets, outputs) = mlp
    origin = blank.clip(low, high)
    start, moved = hidden @ origin + offsets, values.clip(low, high) - origin
    change = moved @ hidden.T
    passed = (np.maximum(start + change, 0) - np.maximum(start, 0)) / np.where(change, change, 1)
    slopes = linear + (passed.clip(0, 1) * outputs) @ hidden
    return float(forward(mlp, blank[:, None].copy())[0]), prior * (values - blank) + slopes * moved


def fit_listwise_mlp(
    choices: Sequence[Choice],
    prior: Floats,
    units: int,
    schedule: Schedule,
    rng: np.random.Generator,
    fixed: Flags | bool = False,
) -> ListwiseMLP:
    """Learn on standardised features, and return weights for the features as they are.

    A feature that is `fixed`, or that does not vary, keeps its prior weight and no other.
    """
    n_features = len(prior)
    if not choices:
        nothing = np.zeros_like(prior)
        return ListwiseMLP(prior, nothing, nothing, _unpack(np.zeros(n_features), n_features))
    sample = np.concatenate([c.values for c in choices[:: 1 + len(choices) // 2000]])
    centre = np.asarray(sample.mean(axis=0, dtype=np.float64), np.float32)
    spread = np.asarray(sample.std(axis=0, dtype=np.float64), np.float32)
    learnable = (spread > 1e-3) & np.logical_not(fixed)
    per_spread = (learnable / np.maximum(spread, schedule.least_spread or 1e-3)).astype(np.float32)
    order = rng.permutation(len(choices))
    batches = [
        _Batch([choices[k] for k in part], prior, centre, per_spread)
        for part in np.array_split(order, -(-len(order) // schedule.batch))
    ]
    start = np.concatenate([np.zeros(n_features), rng.normal(0, 0.15, units * (n_features + 2))])
    pull = np.where(np.arange(len(start)) < n_features, schedule.linear_pull, schedule.hidden_pull)
    pull *= np.concatenate([batch.weights for batch in batches]).mean() / len(batches)

    def gradient(point: Doubles, batch: _Batch) -> Doubles:
        return batch.gradient(_unpack(point, n_features)) + pull * point

    steps = int(np.clip(_MOST_EPOCHS * len(batches), _LEAST_STEPS, schedule.most_steps))
    learned = _unpack(adam(gradient, start, batches, steps, schedule.rate, rng), n_features)
    hidden = learned.hidden * per_spread
    offsets = learned.offsets - hidden @ centre
    weights = Weights(learned.linear * per_spread, hidden, offsets, learned.outputs)
    return ListwiseMLP(prior, sample.min(axis=0), sample.max(axis=0), weights)


def _unpack(point: Doubles, n_features: int) -> Weights:
    flat = point.astype(np.float32)
    flat[abs(flat) < 1e-10] = 0  # Unused units decay into denormal numbers, which are slow.
    units = (len(flat) - n_features) // (n_features + 2)
    end = len(flat) - 2 * units
    hidden = flat[n_features:end].reshape(units, n_features)
    return Weights(flat[:n_features], hidden, flat[end : end + units], flat[end + units :])


class _Batch:
    """Some choices, with their options laid end to end and their features standardised."""

    def __init__(self, choices: list[Choice], prior: Floats, centre: Floats, per_spread: Floats):
        values = np.concatenate([choice.values for choice in choices])
        self.by_prior = values @ prior + np.concatenate([choice.log_counts for choice in choices])
        self.values = (values - centre) * per_spread
        self.chosen = np.concatenate([choice.chosen for choice in choices])
        self.sizes = np.array([len(choice.chosen) for choice in choices])
        self.starts = self.sizes.cumsum() - self.sizes
        self.weights = np.add.reduceat(self.chosen, self.starts)

    def gradient(self, mlp: Weights) -> Floats:
        """Of the cross-entropy, in the order of the network's fields."""
        activity = mlp.hidden @ self.values.T
        activity += mlp.offsets[:, None]
        np.maximum(activity, 0, out=activity)
        scores = self.by_prior + self.values @ mlp.linear + mlp.outputs @ activity
        scores -= np.maximum.reduceat(scores, self.starts).repeat(self.sizes)
        odds = np.exp(np.maximum(scores, -40))
        scale = self.weights / np.add.reduceat(odds, self.starts)
        error = odds * scale.repeat(self.sizes) - self.chosen
        inner = (activity > 0) * error
        hidden = mlp.outputs[:, None] * (inner @ self.values)
        offsets = mlp.outputs * inner.sum(axis=1)
        return np.concatenate([error @ self.values, hidden.ravel(), offsets, activity @ error])
