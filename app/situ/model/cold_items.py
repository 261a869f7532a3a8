"""Scores for cold items: those that the catalogue has and the training rows do not.

No algorithm sees a cold item. It scores as a weighted mean of its stand-ins, the warm items that
share the most attribute values with it, where each value counts by its inverse document frequency.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from situ.data.arrays import Flags, Floats, Ints
from situ.data.attributes import AttributeEncoder
from situ.data.items import Attributes
from situ.data.vocabulary import UNKNOWN
from situ.numerics.jit import kernel
from situ.numerics.sparse import Sparse, group_starts

_STAND_INS = 8
_HOLDERS_COMPARED = 256


class StandIns(NamedTuple):
    items: Ints
    """Cold items × 8 warm ones."""
    shares: Floats
    """Each one's weight. A row adds up to 1, or to 0 if no warm item shares a value."""


@dataclass(frozen=True)
class ColdItems:
    n_warm: int
    encoder: AttributeEncoder
    holders: Sparse
    """Attribute values × the warm items that have them, with the value's rarity as each entry."""
    stand_ins: StandIns
    """Those of the cold items that the catalogue had at training."""

    @classmethod
    def fit(
        cls, encoder: AttributeEncoder, attributes: Ints, n_warm: int, rng: np.random.Generator
    ) -> Self:
        """`attributes` is the encoded catalogue, the warm items first."""
        rarity = np.log1p(len(attributes) / np.bincount(attributes[attributes != UNKNOWN]))
        # Ties fall at random: the best-known of the like items would flatter every cold one.
        shuffled = rng.permutation(n_warm).astype(np.int32)
        places, columns = np.nonzero(attributes[shuffled] != UNKNOWN)
        values = attributes[shuffled[places], columns]
        order = np.argsort(values, kind="stable")
        holders = Sparse(
            group_starts(values, max(len(rarity), len(encoder.pairs))),
            shuffled[places[order]],
            rarity[values[order]].astype(np.float32),
        )
        return cls(n_warm, encoder, holders, _nearest(attributes[n_warm:], holders, n_warm))

    def stand_ins_for(self, attributes: Attributes) -> tuple[Ints, Floats]:
        """One row of `StandIns`, for an item that was added after training."""
        items, shares = _nearest(self.encoder.encode([attributes]), self.holders, self.n_warm)
        return items[0], shares[0]


@kernel
def _nearest(cold: Ints, holders: Sparse, n_warm: int) -> StandIns:
    stand_ins = np.zeros((len(cold), _STAND_INS), np.int32)
    shares = np.zeros((len(cold), _STAND_INS), np.float32)
    overlap = np.zeros(n_warm, np.float32)
    for row in range(len(cold)):
        met = []
        for value in cold[row]:
            if value != UNKNOWN:
                first = holders.starts[value]
                for at in range(first, min(holders.starts[value + 1], first + _HOLDERS_COMPARED)):
                    overlap[holders.columns[at]] += holders.values[at]
                    met.append(holders.columns[at])
        weakest = 0
        for item in met:
            if overlap[item] > shares[row, weakest]:
                stand_ins[row, weakest], shares[row, weakest] = item, overlap[item]
                weakest = shares[row].argmin()
            overlap[item] = 0
        total = shares[row].sum()
        for k in range(_STAND_INS):
            shares[row, k] /= total or 1
    return StandIns(stand_ins, shares)


@kernel
def with_cold_items(scores: Floats, lowest: float, stand_ins: StandIns, eligible: Flags) -> Floats:
    """The warm items' scores, then the cold ones': `lowest` unless eligible and with a stand-in."""
    items, shares = stand_ins
    n_warm = len(scores)
    extended = np.empty(n_warm + len(items), np.float32)
    for item in range(n_warm):
        extended[item] = scores[item]
    rows, size = np.empty(len(items) + 1, np.uint32), np.uint64(0)
    for row in range(len(items)):  # Listing them first spares a branch that cannot be predicted.
        extended[np.uint64(n_warm + row)], rows[size] = lowest, row
        size += np.uint64(eligible[row])
    for row in rows[:size]:
        score = np.float32(0)
        for k in range(_STAND_INS):
            score += shares[row, k] * scores[np.uint32(items[row, k])]
        if shares[row, 0] > 0:
            extended[np.uint64(n_warm + row)] = score
    return extended
