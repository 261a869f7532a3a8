"""Asking a model for every kind of answer once, which checks it and loads its compiled code."""

import math

import numpy as np

from situ.data.items import Item
from situ.data.log import Log
from situ.data.values import Event, Exclude
from situ.data.vocabulary import UNKNOWN
from situ.errors import TrainingFailed
from situ.model.catalogue import Catalogue
from situ.model.lists.pipeline import make_list
from situ.model.model import Model
from situ.model.requests import Boost, PersonalList, SimilarList, TogetherList, TrendingList

_USERS = 20
_ITEMS = 50


def warm_up(model: Model) -> None:
    """Raises TrainingFailed unless every score and rating is finite."""
    data, item = model.data, model.items.names[0]
    users = np.linspace(0, data.n_users - 1, min(_USERS, data.n_users), dtype=int)
    newcomer = model.profile_from(Log.of_rows([Event("", item, {})], data.end))
    cases = [(model.visitor, dict[str, str]()), (newcomer, {})]
    for user in users:
        profile = model.profile(model.users.names[user])
        cases.append((profile, data.dimensions.decode(profile.history.conditions[-1])))
    items = np.linspace(UNKNOWN, data.n_items - 1, _ITEMS, dtype=np.int32)
    figures = []
    for number, (profile, context) in enumerate(cases):
        exclude: Exclude = "rated" if number % 2 else "none"
        figures += [e.score for e in model.rank(profile, context, 10, exclude, explain=number < 4)]
        if model.rates:
            figures += model.estimate(profile, context, items).ratings.tolist()

    catalogue = Catalogue(model.items, model.cold_items)
    catalogue.update([Item("\0", None, {"new": True})])  # Added since training; no id can be this.
    asked = (
        PersonalList(user=item, boost=[Boost(filter={"new": True}, factor=2)]),
        SimilarList(item=item),
        TogetherList(items=[item]),
        TrendingList(),
    )
    for request in asked:
        figures += [e.score for e in make_list(model, catalogue, newcomer, request).items]
    if not all(map(math.isfinite, figures)):
        raise TrainingFailed(f"{model.name} gives scores that are not finite numbers.")
