"""A list from its request: eligible → score → rules → page."""

from datetime import timedelta
from typing import TYPE_CHECKING, NamedTuple

from situ.algorithms.base import ListSpec
from situ.data.log import Log
from situ.data.values import Exclude
from situ.model.catalogue import Catalogue
from situ.model.lists import rules, scoring
from situ.model.lists.eligibility import eligible_items
from situ.model.profile import Profile
from situ.model.recommendation import Basis, Reason, Recommendation
from situ.model.requests import ListRequest

if TYPE_CHECKING:
    from situ.model.model import Model


class Page(NamedTuple):
    items: list[Recommendation]
    basis: Basis


def make_list(
    model: "Model",
    catalogue: Catalogue,
    profile: Profile,
    request: ListRequest,
    default_exclude: Exclude = "rated",
    now: int | None = None,
) -> Page:
    """One page of any kind of list. `now` is the moment, where the request states none."""
    if request.history:
        rows = [row.interaction() for row in request.history]
        arrival = model.moment(profile, request.timestamp, now)
        profile = model.extend(profile, Log.of_rows(rows, arrival))
    exclude, n_warm = request.exclusion(default_exclude), model.data.n_items
    since = None
    if (window := request.exclude_within) is not None:
        since = model.moment(profile, request.timestamp, now) - window // timedelta(microseconds=1)

    eligible, unknown = eligible_items(catalogue, profile, request, exclude, since)

    boosts, lifted = [], rules.NO_ITEMS
    if request.boost:
        boosts = rules.match_boosts(request.boost, catalogue, eligible)
        lifted = rules.lifted_items(boosts, n_warm)
    only_new = exclude == "rated" and since is None
    spec = ListSpec(eligible[:n_warm], only_new, lifted)
    query = model.query(profile, request.context, request.timestamp, now)
    task = scoring.Task(model, catalogue, query, spec, eligible, model.knows(profile))
    scores = scoring.score(request, task)

    values, end = rules.apply_boosts(scores, boosts), request.offset + request.n
    best = rules.best_items(values, eligible, end, request.max_per or {}, catalogue)

    page = best[request.offset :]
    entries = catalogue.recommendations(page, values)
    if request.explain:
        lifts = (values[page] - scores.values[page]).tolist()
        for entry, parts, lift in zip(entries, scores.explain(page), lifts, strict=True):
            entry.parts = [*parts, Reason("boost", lift)] if lift else parts
    if len(best) < end:  # What is known of no model or catalogue comes last.
        last = values.item(best[-1]) if len(best) else 0.0
        for item in unknown[max(request.offset - len(best), 0) : end - len(best)]:
            why = [Reason("unknown", last)] if request.explain else None
            entries.append(Recommendation(item, last, parts=why))
    return Page(entries, scores.basis)
