"""Support from the user's items, through the tables of `item_relations.py`."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from situ.algorithms.base import Part
from situ.algorithms.fusion.ranking.features.base import (
    Candidates,
    Feature,
    FeatureGroup,
    take_logs,
)
from situ.algorithms.fusion.ranking.item_relations import cosine, follows, ridge
from situ.algorithms.fusion.ranking.training_log import TrainingLog
from situ.algorithms.fusion.ranking.user_state import AGAINST, HORIZONS, N_HORIZONS, UserState
from situ.data.arrays import Floats
from situ.numerics.jit import inner
from situ.numerics.sparse import Sparse, add_rows, values_at

_TABLES = {"cosine": cosine, "follows": follows, "ridge": ridge}
_TEXTS = ("chosen by those who chose {item}", "often follows {item}", "goes with {item}")
_PRIORS = {"cosine lasting": 0.4, "ridge lasting": 0.5, "follows recent": 0.2}
_N_TABLES = len(_TABLES)
_GAIN = np.float32(100)
"""Support is read as log(1 + gain × support), where a typical row of a table adds up to 1."""
_RETRIEVING_VOTERS = 32
_NAMED_ROWS = 3


@dataclass(frozen=True)
class Neighbours(FeatureGroup):
    costly = True
    features = (
        *(Feature(f"{t} {h}", _PRIORS.get(f"{t} {h}", 0)) for t in _TABLES for h in HORIZONS),
        Feature("near dislikes", -0.3, fixed=True),
    )

    tables: Sparse
    """(Items × tables) × items: an item's rows of all tables lie side by side."""

    @classmethod
    def fit(cls, log: TrainingLog) -> Self:
        from scipy.sparse import vstack  # Slow to import, and serving does not need it.

        n_items, users = log.data.n_items, log.item_users
        tables = [build(log).to_scipy(n_items) for build in _TABLES.values()]
        for table in tables:
            sums = table.sum(axis=1)
            table.data /= (sums @ users + 1e-9) / (users[sums > 0].sum() + 1e-9)
        side_by_side = np.arange(_N_TABLES * n_items).reshape(_N_TABLES, n_items).T.ravel()
        return cls(Sparse.from_scipy(vstack(tables, "csr")[side_by_side]))

    def explain(self, state: UserState, item: int, values: Floats, effects: Floats) -> list[Part]:
        """A feature's effect is divided among the user's items by the support that each gave."""
        rows = np.add.outer(state.voter_items * _N_TABLES, np.arange(_N_TABLES)).astype(np.int32)
        links = values_at(self.tables, rows.ravel(), np.array([item], np.int32)).reshape(rows.shape)
        slopes = effects * _GAIN / np.where(values, np.expm1(values), 1)
        by_table = links * (state.votes[:, :AGAINST] @ slopes[:-1].reshape(_N_TABLES, -1).T)
        by_voter = by_table.sum(axis=1) + links[:, 0] * state.votes[:, AGAINST] * slopes[-1]
        parts = []
        for voter in np.argsort(-abs(by_voter))[:_NAMED_ROWS].tolist():
            if by_voter[voter]:
                text = _TEXTS[by_table[voter].argmax()]
                if by_voter[voter] < 0:
                    text = "a weak match for {item}"
                if state.votes[voter, AGAINST]:
                    text = "like {item}, which was disliked"
                row = state.skipped + int(state.voters[voter])
                parts.append(Part("history", float(by_voter[voter]), row=row, text=text))
        if np.count_nonzero(by_voter) > len(parts):
            rest = float(effects.sum()) - sum(part.value for part in parts)
            parts.append(Part("other history", rest, text="related to other past items"))
        return parts


@inner
def retrieve(state: UserState, chances: Floats, tables: Sparse) -> None:
    items, votes = state.voter_items, state.votes
    size = min(len(items), _RETRIEVING_VOTERS)
    rows, weights = np.empty(size * _N_TABLES, np.int32), np.zeros(size * _N_TABLES, np.float32)
    for k in range(len(rows)):
        rows[k] = items[k // _N_TABLES] * _N_TABLES + k % _N_TABLES
        for horizon in range(N_HORIZONS):
            weights[k] += votes[k // _N_TABLES, horizon] ** 2 / (N_HORIZONS * _N_TABLES) * 2
    add_rows(tables, rows, weights, chances)


@inner
def compute(state: UserState, candidates: Candidates, values: Floats, tables: Sparse) -> None:
    (starts, columns, weights), places, votes = tables, candidates.places, state.votes
    support = np.zeros((_N_TABLES, values.shape[1] + 1, N_HORIZONS + 1), np.float32)
    hits = np.empty(257, np.uint64)
    for voter, item in enumerate(state.voter_items):
        vote = (votes[voter, 0], votes[voter, 1], votes[voter, 2], votes[voter, AGAINST])
        for table in range(_N_TABLES):
            row, size = item * _N_TABLES + table, np.uint64(0)
            # Most neighbours are no candidates, and this way of skipping them needs no branch.
            for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                hits[size] = entry
                size += np.uint64(places[np.uint32(columns[entry])] > 0)
            for k in range(size):
                slot, weight = places[np.uint32(columns[hits[k]])], weights[hits[k]]
                for column in range(N_HORIZONS + 1):
                    support[table, slot, column] += weight * vote[column]
    for feature in range(len(values)):
        table, column = divmod(feature, N_HORIZONS) if feature < len(values) - 1 else (0, AGAINST)
        for place in range(values.shape[1]):
            values[feature, place] = np.float32(1) + _GAIN * support[table, place + 1, column]
    take_logs(values)
