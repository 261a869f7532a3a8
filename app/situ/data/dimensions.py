"""Situations as arrays of condition indices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from situ.data.arrays import Ints
from situ.data.values import Context
from situ.data.vocabulary import UNKNOWN, Vocabulary


@dataclass(frozen=True)
class Dimensions:
    """The dimensions that a model uses, each with its conditions.

    Conditions are numbered in one run through all dimensions, so a table with a row per condition
    needs no second index. An encoded situation holds one such number, or UNKNOWN, per dimension.
    """

    conditions: dict[str, Vocabulary]

    @classmethod
    def collect(cls, names: Iterable[str], contexts: Sequence[Context]) -> Self:
        return cls(
            {name: Vocabulary(sorted({c[name] for c in contexts if name in c})) for name in names}
        )

    def __len__(self) -> int:
        return len(self.conditions)

    @cached_property
    def starts(self) -> Ints:
        """Dimension t owns the condition numbers from `starts[t]` up to `starts[t + 1]`."""
        return np.cumsum([0, *map(len, self.conditions.values())], dtype=np.int32)

    @property
    def n_conditions(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def _numbers(self) -> dict[tuple[str, str | None], int]:
        pairs = ((name, c) for name, known in self.conditions.items() for c in known.names)
        return {pair: number for number, pair in enumerate(pairs)}

    def encode(self, context: Context) -> Ints:
        """One situation. A condition that training never saw counts as unknown."""
        numbers = self._numbers
        return np.array(
            [numbers.get((name, context.get(name)), UNKNOWN) for name in self.conditions], np.int32
        )

    def encode_all(self, contexts: Sequence[Context]) -> Ints:
        """Situations × dimensions."""
        encoded = np.array([self.encode(context) for context in contexts], np.int32)
        return encoded.reshape(len(contexts), len(self))

    def unseen(self, context: Context) -> list[str]:
        """The dimensions of a situation that encoding loses."""
        return [pair[0] for pair in context.items() if pair not in self._numbers]
