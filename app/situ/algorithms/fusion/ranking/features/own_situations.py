"""In which situations the user had the item before, and how they rated it there.

A row's closeness is exp(−the number of dimensions in which its situation differs).
"""

from dataclasses import dataclass

import numpy as np

from situ.algorithms.base import Part
from situ.algorithms.fusion.ranking.features.base import (
    Candidates,
    Feature,
    FeatureGroup,
    take_logs,
)
from situ.algorithms.fusion.ranking.user_state import UserState
from situ.data.arrays import Floats
from situ.numerics.jit import inner

_ROWS, _CLOSE, _CLOSEST, _HERE, _SIMILAR, _RATING, _LIKED, _DISLIKED, _VERDICT = range(9)
_CLOSENESS = np.exp(-np.arange(16, dtype=np.float32))


@dataclass(frozen=True)
class OwnSituations(FeatureGroup):
    features = (
        Feature("rows"),
        Feature("close rows"),
        Feature("closest row"),
        Feature("rows here"),
        Feature("mean similarity"),
        Feature("rating", 1.0),
        Feature("share liked"),
        Feature("share disliked", -1.0),
        # No held-out row can teach this: a rating in the same situation would have replaced it.
        Feature("verdict", 20.0, fixed=True),
    )

    def explain(self, state: UserState, item: int, values: Floats, effects: Floats) -> list[Part]:
        rows = np.flatnonzero(state.history.items == item)[::-1]
        if not len(rows):
            return []
        row = rows[state.differences[rows].argmin()]
        verb = "had" if np.isnan(state.ratings[row]) else "rated"
        where = "in another situation" if state.differences[row] else "in this situation"
        text = f"{'disliked' if state.preferences[row] < 0 else verb} before"
        text += f" {where}" if len(state.situation) else ""
        return [Part("history", float(effects.sum()), row=state.skipped + int(row), text=text)]


@inner
def compute(state: UserState, candidates: Candidates, values: Floats) -> None:
    """The verdict is 0.2 for a liked rating in this very situation. It is −1 for the lowest there,
    and where the item's latest row is a negative event that outweighs its other rows."""
    preferences, ratings, differences = state.preferences, state.ratings, state.differences
    for row, item in enumerate(state.history.items):
        place, preference = candidates.places[np.uint32(item)] - 1, preferences[row]
        if place < 0:
            continue
        rated = not np.isnan(ratings[row])
        closeness = _CLOSENESS[min(differences[row], len(_CLOSENESS) - 1)]
        values[_ROWS, place] += 1
        values[_CLOSE, place] += closeness
        values[_CLOSEST, place] = max(values[_CLOSEST, place], closeness)
        values[_HERE, place] += differences[row] == 0
        values[_SIMILAR, place] += state.similarities[row]
        values[_LIKED, place] += preference >= 1 if rated else max(preference, 0)
        values[_DISLIKED, place] += preference < 0
        if not rated:
            outweighs = preference < 0 and 2 * values[_DISLIKED, place] >= values[_LIKED, place]
            if outweighs or preference > 0.5:
                values[_VERDICT, place] = -1.0 * outweighs
        else:
            values[_RATING, place] += closeness * ratings[row]
            if differences[row] == 0:
                values[_VERDICT, place] = 0.2 * (preference >= 1) - (preference < 0)
    _to_features(values)


@inner
def _to_features(values: Floats) -> None:
    """Turn sums into means, and counts into logarithms."""
    for place in range(values.shape[1]):
        rows = values[_ROWS, place]
        if rows:
            values[_RATING, place] /= values[_CLOSE, place]
            for share in (_SIMILAR, _LIKED, _DISLIKED):
                values[share, place] /= rows
        for count in (_ROWS, _CLOSE, _HERE):
            values[count, place] += 1
    for count in (_ROWS, _CLOSE, _HERE):
        take_logs(values[count : count + 1])
