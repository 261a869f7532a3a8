"""The gate: whether a new version is clearly worse than the live one.

Users click on what they are shown, so rows that arrived while a version was live flatter it. The
two are therefore compared on older rows, which both have learned from and neither has influenced.
A loss there has two innocent causes, and each is looked into before a version is rejected:

- Tastes or the catalogue have moved on. Then the new version is better on the newer rows.
- A fit half remembers its rows, above all those on rare items, and two sound fits differ in how
  well. Then only one metric shows it, moderately without the rare items, and no newer rows do.
"""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from situ.data.arrays import Flags
from situ.data.table import Table
from situ.data.values import Exclude
from situ.errors import InvalidInput
from situ.evaluation.measuring import evaluate_model
from situ.evaluation.metrics import ERRORS, HEADLINE
from situ.evaluation.plan import is_dated
from situ.evaluation.significance import paired_test
from situ.evaluation.splits import default_holdout
from situ.model.model import Model
from situ.training.sampling import sample_users

_ROWS_SAMPLED = 200_000
_USERS_COMPARED = 300
_LATEST_USERS = 400
_FEWEST_USERS = 10
_ESTABLISHED_USERS = 20
_BETWEEN_FITS = 0.25
"""How far two sound fits can differ on rows that they learned, even on established items."""
_TOLERATED_LOSS = 0.10
_TOLERATED_PER_REJECTION = 0.05


class LiveVersion(NamedTuple):
    model: Model
    change: int
    rejections: int
    """How many versions in a row have been rejected in its favour."""


class Verdict(NamedTuple):
    remark: str
    rejected: bool = False


class _Comparison(NamedTuple):
    """Two models on the same requests, by one metric."""

    new: float
    live: float
    users: int
    loss: float
    """The share by which the new model is worse, at most 1; 0 unless the t-test confirms it."""
    better: bool
    """Whether the t-test confirms that the new model is better."""
    behind: bool
    """Whether it is worse at all, confirmed or not, over enough users."""


def examine(new: Model, live: LiveVersion, log: Table, caused: Flags, exclude: Exclude) -> Verdict:
    """Compare lists under the site's `exclude`, and ratings where both models predict them.

    `caused` flags the rows that are known to come from the model's own lists; they are no hits.
    Each rejection in a row raises the loss that is tolerated, so that rejections come to an end.
    """
    tolerated = _TOLERATED_LOSS + _TOLERATED_PER_REJECTION * live.rejections
    is_newer = (log.rows["change"] > live.change).to_numpy()
    on_older: dict[str, _Comparison] = {}
    on_established: dict[str, _Comparison] = {}
    with suppress(InvalidInput):  # There are too few to hold any out.
        if not is_newer.all():
            older = sample_users(log.take(~is_newer), _ROWS_SAMPLED)
            known, test = _held_out(older)
            compare = partial(
                _compare, new, live.model, known, exclude=exclude, reference=live.model
            )
            on_older = _with_enough_users(compare(test))
            if "ndcg" in on_older and on_older["ndcg"].loss > tolerated:
                on_established = _with_enough_users(compare(_established(test, live.model)))
    on_newer: dict[str, _Comparison] = {}
    tested = is_newer & ~caused
    if tested.any() and (not on_older or any(c.loss > tolerated for c in on_older.values())):
        test = sample_users(log.take(tested), _ROWS_SAMPLED)
        on_newer = _compare(new, live.model, log.take(~tested), test, exclude, reference=new)

    if not (deciding := on_older or on_newer):
        return Verdict("There are too few rows to compare it.")
    checks = {m: c for m, c in on_established.items() if m not in ERRORS}
    both = sum(found.loss > _TOLERATED_LOSS for found in deciding.values()) > 1
    losses = {
        metric: found
        for metric, found in deciding.items()
        if _is_real(on_newer.get(metric), both or checks.get(metric, found).loss > _BETWEEN_FITS)
    }
    for metric, found in losses.items():
        if found.loss > tolerated:
            scores = f"{found.new:.3f} against {found.live:.3f} live, over {found.users:,} users"
            return Verdict(f"Its {metric.upper()} is clearly worse: {scores}.", rejected=True)
    if live.rejections and any(c.loss > _TOLERATED_LOSS for c in losses.values()):
        return Verdict(f"It is worse, but {live.rejections} rejections have let the old one age.")
    return Verdict("It is not clearly worse than the version before.")


def _held_out(older: Table) -> tuple[Table, Table]:
    """The rows to know and those to test on: if dated, the latest, which lists are meant for."""
    test = default_holdout(older).test
    if is_dated(older):
        latest = older.rows[test].groupby("user")["timestamp"].max().nlargest(_LATEST_USERS)
        test = test & (older.rows["timestamp"] >= latest.min()).to_numpy(bool)
    return older.take(~test), older.take(test)


def _is_real(on_newer: _Comparison | None, beyond_chance: bool) -> bool:
    """Whether a loss has neither innocent cause. A sound version has learned the newer rows, which
    the live one has not, and so is not behind on them."""
    if on_newer and (on_newer.better or on_newer.behind):
        return not on_newer.better
    return beyond_chance


def _established(test: Table, model: Model) -> Table:
    """The rows on items with so many users that one more changes little; at least half of all."""
    users = np.append(np.diff(model.item_similarity.by_item.starts), 0)
    items = test.to_log().items
    counts = users[model.items.encode(items.values).clip(max=model.data.n_items)][items.codes]
    return test.take(counts >= min(_ESTABLISHED_USERS, np.median(counts)))


def _with_enough_users(comparisons: dict[str, _Comparison]) -> dict[str, _Comparison]:
    return {metric: c for metric, c in comparisons.items() if c.users >= _FEWEST_USERS}


def _compare(
    new: Model, live: Model, known: Table, test: Table, exclude: Exclude, reference: Model
) -> dict[str, _Comparison]:
    ours, theirs = (
        evaluate_model(model, known, test, exclude, sample=_USERS_COMPARED, reference=reference)
        for model in (new, live)
    )
    comparisons = {}
    for metric in HEADLINE:
        if metric in ours.per_user and metric in theirs.per_user:
            sign = -1 if metric in ERRORS else 1
            gain = paired_test(sign * ours.per_user[metric], sign * theirs.per_user[metric])
            figures = ours.overall[metric], theirs.overall[metric]
            loss = 1 - min(figures) / max(figures) if gain.high < 0 else 0.0
            behind = gain.mean < 0 and gain.users >= _FEWEST_USERS
            comparisons[metric] = _Comparison(*figures, gain.users, loss, gain.low > 0, behind)
    return comparisons
