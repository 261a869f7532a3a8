"""The user's own rows in favour of the item: how many, how recent, and whether one is due."""

from dataclasses import dataclass

import numpy as np

from situ.algorithms.base import Part
from situ.algorithms.fusion.ranking.features.base import (
    Candidates,
    Feature,
    FeatureGroup,
    take_logs,
)
from situ.algorithms.fusion.ranking.training_log import DAY
from situ.algorithms.fusion.ranking.user_state import UserState
from situ.data.arrays import Floats
from situ.data.event_types import GOAL
from situ.numerics.jit import inner

_BASKET_HALF_LIVES = (2.0, 8.0, 32.0)
_DAY_HALF_LIVES = (0.02, 7.0, 60.0)
_N_DECAYS = len(_BASKET_HALF_LIVES) + len(_DAY_HALF_LIVES)
_PRIORS = {"rows": 0.3, "rows within 32 baskets": 0.3}
_NAMES = (
    "known",
    "rows",
    "interest",
    "quantity",
    "baskets since",
    "days since",
    "baskets since the first",
    "days since the first",
    "overdue",
    *(f"rows within {half_life:g} baskets" for half_life in _BASKET_HALF_LIVES),
    *(f"rows within {half_life:g} days" for half_life in _DAY_HALF_LIVES),
)
_KNOWN, _ROWS, _INTEREST, _QUANTITY, _BASKETS, _DAYS = range(6)
_FIRST_BASKETS, _FIRST_DAYS, _OVERDUE, _DECAYED = range(6, 10)
_MINUTE = 1 / 1440


@dataclass(frozen=True)
class Repeats(FeatureGroup):
    features = tuple(Feature(name, _PRIORS.get(name, 0)) for name in _NAMES)

    def explain(self, state: UserState, item: int, values: Floats, effects: Floats) -> list[Part]:
        rows = np.flatnonzero((state.history.items == item) & (state.preferences > 0))
        if not len(rows):
            return []
        history = state.history
        times = np.unique(history.times[rows[history.dated[rows]]])
        goals = (history.roles[rows] == GOAL).any()
        text = "rated" if not np.isnan(history.ratings[rows[-1]]) else "chosen" if goals else "seen"
        if len(times) > 2:
            text += f" every {_duration(np.median(np.diff(times)))}"
        else:
            text += {1: " once", 2: " twice"}.get(len(rows), f" {len(rows)} times")
        if len(times):
            text += f", last {_duration(state.moment - times[-1])} ago"
        row = state.skipped + int(rows[-1])
        return [Part("repeat", float(effects.sum()), row=row, text=text)]


def _duration(microseconds: float) -> str:
    days = microseconds / DAY
    for unit, count in (("years", days / 365.25), ("days", days), ("hours", days * 24)):
        if count >= 2:
            return f"{count:.0f} {unit}"
    minutes = round(days / _MINUTE)
    return f"{minutes} minutes" if minutes > 1 else "1 minute"


@inner
def retrieve(state: UserState, chances: Floats) -> None:
    """Disliked items are retrieved too, so that they are ranked for what they are."""
    baskets_ago, total = state.baskets_ago, np.float32(0)
    for row in range(len(baskets_ago)):
        total += np.float32(1) / np.float32(baskets_ago[row] + 8)
    for row, item in enumerate(state.history.items):
        chances[np.uint32(item)] += np.float32(1.5) / (np.float32(baskets_ago[row] + 8) * total)


@inner
def compute(state: UserState, candidates: Candidates, values: Floats) -> None:
    if _summarise(state, candidates, values):
        _to_ratios(values)
        take_logs(values)


@inner
def _summarise(state: UserState, candidates: Candidates, values: Floats) -> bool:
    """Count the rows on each candidate, and note the ages of its first and last. False if none."""
    history, baskets_ago, days_ago, found = state.history, state.baskets_ago, state.days_ago, False
    decays, age, days = np.ones(_N_DECAYS, np.float32), 0, np.float32(0)
    for row in range(len(days_ago) - 1, -1, -1):
        place = candidates.places[np.uint32(history.items[row])] - 1
        preference = state.preferences[row]
        if place < 0 or preference <= 0:
            continue
        found = True
        if baskets_ago[row] != age or days_ago[row] != days:
            age, days = baskets_ago[row], days_ago[row]
            for k, half_life in enumerate(_BASKET_HALF_LIVES):
                decays[k] = np.exp2(np.float32(max(-age / half_life, -30)))
            for k, half_life in enumerate(_DAY_HALF_LIVES, len(_BASKET_HALF_LIVES)):
                decays[k] = np.exp2(np.float32(max(-days / half_life, -30)))
        if not values[_KNOWN, place]:
            values[_KNOWN, place], values[_BASKETS, place], values[_DAYS, place] = 1, age, days
        values[_FIRST_BASKETS, place], values[_FIRST_DAYS, place] = age, days
        if history.roles[row] == GOAL:
            values[_ROWS, place] += 1
            values[_QUANTITY, place] += min(history.quantities[row], 1e6)
        else:
            values[_INTEREST, place] += preference
        for k in range(_N_DECAYS):
            values[_DECAYED + k, place] += preference * decays[k]
    return found


@inner
def _to_ratios(values: Floats) -> None:
    """Turn what `_summarise` found into the exponential of each feature."""
    for place in range(values.shape[1]):
        rows, since = values[_ROWS, place], values[_DAYS, place]
        if rows > 0:
            values[_QUANTITY, place] = values[_QUANTITY, place] / rows - 0.999
        if rows > 1:
            usual = (values[_FIRST_DAYS, place] - since) / (rows - 1)
            values[_OVERDUE, place] = (since + 0.1) / (usual + 0.1) - 0.999
    for feature in range(len(values)):
        for place in range(values.shape[1]):
            values[feature, place] += 1
