"""How close an item lies to the user's items in a space of latent factors.

The factors are the leading right singular vectors of the normalised users × items matrix, as in
PureSVD (Cremonesi, Koren and Turrin, 2010). The first, which only tells popularity, is left out.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from situ.algorithms.base import Part
from situ.algorithms.fusion.ranking.features.base import Candidates, Feature, FeatureGroup
from situ.algorithms.fusion.ranking.training_log import TrainingLog
from situ.algorithms.fusion.ranking.user_state import HORIZONS, N_HORIZONS, UserState
from situ.data.arrays import Floats
from situ.numerics.jit import inner

_FACTORS = 32
_OVERSAMPLING = 8
_POWER_STEPS = 3


@dataclass(frozen=True)
class Factors(FeatureGroup):
    costly = True
    features = tuple(Feature(f"cosine {h}", 0.5 * (h == "lasting")) for h in HORIZONS)

    vectors: Floats
    """Items × factors, of length 1 or 0."""

    @classmethod
    def fit(cls, log: TrainingLog) -> Self:
        return cls(item_vectors(log))

    def explain(self, state: UserState, item: int, values: Floats, effects: Floats) -> list[Part]:
        text = "suits this user's taste" if effects.sum() > 0 else "outside this user's taste"
        return [Part("taste", float(effects.sum()), text=text)] if effects.any() else []


def item_vectors(log: TrainingLog) -> Floats:
    """Items × factors, by randomised subspace iteration (Halko, Martinsson and Tropp, 2011)."""
    by_user, n_items = log.by_user, log.data.n_items
    sizes = np.diff(by_user.starts)
    scales = np.repeat(sizes + 1, sizes) * (log.item_users[by_user.columns] + 10)
    scaled = (by_user.values / np.sqrt(scales)).astype(np.float32)
    matrix = by_user._replace(values=scaled).to_scipy(n_items)
    rank = min(_FACTORS, min(matrix.shape) // 4)
    rng = np.random.default_rng(log.parameters.random_state)
    basis = rng.standard_normal((n_items, rank + 1 + _OVERSAMPLING), np.float32)
    for _ in range(_POWER_STEPS):
        basis = matrix.T @ (matrix @ basis)
        # Rotating to the Gram matrix's eigenvectors orthogonalises it for far less than QR.
        squares, axes = np.linalg.eigh((basis.T @ basis).astype(np.float64))
        lengths = np.sqrt(squares.clip(1e-6 * squares[-1] + 1e-12))
        basis = basis @ (axes / lengths).astype(np.float32)
    projected = matrix @ basis
    squares, axes = np.linalg.eigh(projected.T @ projected)
    vectors = basis @ (axes * np.sqrt(squares.clip(0)))[:, ::-1][:, 1 : rank + 1]
    unit: Floats = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(1e-6))
    return np.ascontiguousarray(unit)


@inner
def compute(state: UserState, candidates: Candidates, values: Floats, vectors: Floats) -> None:
    rank, votes = vectors.shape[1], state.votes
    tastes = np.zeros((N_HORIZONS, rank), np.float32)
    for horizon in range(N_HORIZONS):
        for voter, item in enumerate(state.voter_items):
            vote = votes[voter, horizon]
            for axis in range(rank):
                tastes[horizon, axis] += vote * vectors[np.uint32(item), axis]
        square = np.float32(0.01)
        for axis in range(rank):
            square += tastes[horizon, axis] * tastes[horizon, axis]
        for axis in range(rank):
            tastes[horizon, axis] /= np.sqrt(square)
    for place, item in enumerate(candidates.items):
        latest = recent = lasting = np.float32(0)
        for axis in range(rank):
            along = vectors[np.uint32(item), axis]
            latest += tastes[0, axis] * along
            recent += tastes[1, axis] * along
            lasting += tastes[2, axis] * along
        values[0, place], values[1, place], values[2, place] = latest, recent, lasting
