"""A loaded version, with the catalogue and the users' histories as they are now."""

import time
from typing import NamedTuple, Self

from sqlalchemy import Connection

from situ.data.items import Item
from situ.model.catalogue import Catalogue
from situ.model.model import Model
from situ.serving.history_cache import HistoryCache
from situ.serving.responses import Source
from situ.storage import catalogue, changes, histories
from situ.storage.changes import Changes
from situ.storage.histories import StoredRow
from situ.storage.models import Version

_QUICK_SECONDS = 0.002


class Update(NamedTuple):
    """What has changed in the database since some change number. One serves every model."""

    users: Changes
    posted: dict[int, list[StoredRow]]
    """By the digest of a user's id, their new rows, where those are at hand."""
    items: list[Item]

    @classmethod
    def since(cls, tx: Connection, change: int) -> Self:
        users = changes.since(tx, change)
        posted = histories.posted_since(tx, change) if users.changed else {}
        return cls(users, posted, catalogue.changed_since(tx, change))


class ServedModel:
    def __init__(self, version: Version, model: Model) -> None:
        self.version = version
        self.model = model
        self.source = Source(version.model, version.version, version.algorithm)
        self.catalogue = Catalogue(model.items, model.cold_items)
        self.histories = HistoryCache(model, version.change)
        self.is_quick = _seconds_per_list(model) < _QUICK_SECONDS

    def start(self, tx: Connection) -> int:
        """Read the catalogue, and who has changed since the training. Returns the change number."""
        self.apply(
            Update(changes.since(tx, self.version.change), {}, catalogue.changed_since(tx, 0))
        )
        return changes.current(tx)

    def apply(self, update: Update) -> None:
        self.catalogue.update(update.items)
        self.histories.follow(update.users, update.posted)


def _seconds_per_list(model: Model) -> float:
    """The processor time of a list for a fairly active user."""
    profile = model.profile(model.users.names[len(model.users) // 10])
    context = model.data.dimensions.decode(profile.history.conditions[-1])
    times = []
    for _ in range(3):
        started = time.thread_time()
        model.rank(profile, context, 10, "rated")
        times.append(time.thread_time() - started)
    return min(times)
