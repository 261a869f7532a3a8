"""The first stage of a list: which items it may hold."""

from typing import NamedTuple

import numpy as np

from situ.data.arrays import Flags, Ints
from situ.data.values import Exclude
from situ.data.vocabulary import UNKNOWN
from situ.model.catalogue import Catalogue
from situ.model.filters import Comparison, Filter
from situ.model.profile import Profile
from situ.model.requests import ListRequest


class Eligible(NamedTuple):
    items: Flags
    """Per item of the catalogue."""
    unknown: list[str]
    """Eligible items that the catalogue does not have, such as unheard-of candidates."""


def eligible_items(
    catalogue: Catalogue,
    profile: Profile,
    request: ListRequest,
    exclude: Exclude,
    since: int | None,
) -> Eligible:
    """Apply hiding, exclusion, candidates and filters. Exclusion reads rows from `since` on."""
    size = len(catalogue)
    items = catalogue.shown(size)

    barred = set()
    if exclude in ("rated", "situation"):
        barred = profile.strike(items, request.context, exclude, since)
    barred.update(request.exclude_items or (), request.seeds())
    if barred:
        items[catalogue.indices(barred, size)] = False

    named = request.candidates
    if named is not None:
        items &= _mask(size, catalogue.indices(named, size))
    if exclude == "new":
        new = np.ones(size, bool)
        others = profile.strike(new, request.context, exclude, since)
        items &= ~new | _mask(size, catalogue.indices(others, size))
        named = sorted(others) if named is None else [name for name in named if name in others]

    filters = [request.filter] if isinstance(request.filter, dict) else request.filter or []
    for clauses in filters:
        items = catalogue.passing(clauses, items, "filter")
    if not named or not all(map(_passes_without_attributes, filters)):
        return Eligible(items, [])
    unknown = (n for n in dict.fromkeys(named) if n not in barred and catalogue.find(n) == UNKNOWN)
    return Eligible(items, list(unknown))


def _mask(size: int, indices: Ints) -> Flags:
    mask = np.zeros(size, bool)
    mask[indices] = True
    return mask


def _passes_without_attributes(clauses: Filter) -> bool:
    return all(isinstance(c, Comparison) and c.only_negates() for c in clauses.values())
