"""Users' histories as they are now, for one served version.

A history starts from the version's own rows, and grows by the rows that the change feed brings.
The database is read for a user only where that is not enough: their rows were imported or removed,
they changed before the version was loaded, or their history was dropped from the cache.
"""

import threading
from contextlib import suppress
from typing import NamedTuple

from anyio import WouldBlock
from cachetools import LRUCache

from situ.data.values import digest
from situ.data.vocabulary import UNKNOWN
from situ.errors import Unavailable
from situ.model.model import Model
from situ.model.profile import LATEST_EVENTS, Profile
from situ.storage import changes, histories
from situ.storage.changes import Changes
from situ.storage.database import Database
from situ.storage.histories import StoredRow

_CACHED_ROWS = 2_000_000
"""At about 60 bytes each."""
_ROWS_PER_ENTRY = 60
_ROWS_PER_PENDING = 10
"""What an empty entry, and a row that is not encoded yet, weigh in such rows."""
_MOST_PENDING = 200
_SHORT = 20_000
"""Rows of a profile that is quick to answer from."""


class _Entry(NamedTuple):
    change: int
    """The change number up to which it is complete."""
    profile: Profile | None
    """None stands for the user's history in the version."""
    pending: tuple[StoredRow, ...] = ()
    """Later rows. They are encoded when the user is next asked for."""

    def weight(self) -> int:
        held = self.profile.n_rows() if self.profile else 0
        return _ROWS_PER_ENTRY + held + _ROWS_PER_PENDING * len(self.pending)


class HistoryCache:
    """Users are known by the digest of their id, as in the change feed."""

    def __init__(self, model: Model, trained_at: int) -> None:
        """`trained_at` is the change number of the model's rows."""
        self._model = model
        self._trained_at = trained_at
        self._changed: dict[int, int] = {}
        self._erased: dict[int, int] = {}
        self._entries: LRUCache[int, _Entry] = LRUCache(_CACHED_ROWS, _Entry.weight)
        self._lock = threading.Lock()

    def follow(self, feed: Changes, posted: dict[int, list[StoredRow]]) -> None:
        """Take note of changes, even twice. `posted` holds the new rows of any of the users."""
        for key, change in feed.changed.items():
            if change <= (previous := self._changed.get(key, self._trained_at)):
                continue
            with self._lock:
                entry = self._entries.get(key) or _Entry(self._trained_at, None)
                self._changed[key] = change
                if key in feed.erased:
                    self._erased[key] = change
                    self._entries.pop(key, None)
                    continue
                complete = entry.change >= max(previous, feed.rewritten.get(key, 0))
                if not (complete and key in posted and entry.change < change):
                    continue
                rows = [row for row in posted[key] if row.change > entry.change]
                entry = _Entry(change, entry.profile, (*entry.pending, *rows))
                self._put(key, entry)
            if len(entry.pending) > _MOST_PENDING:
                self._encoded(entry.pending[0].interaction.user, key, entry)

    def needs_database(self, user: str) -> bool:
        return self._is_stale(*self._lookup(user))

    def profile(self, user: str, database: Database | None, wait: bool = True) -> Profile:
        """A user as they are now or, without a database, as they were last seen.

        Without `wait`, raises WouldBlock if the database must be read or the history is long.
        """
        key, entry = self._lookup(user)
        stale = self._is_stale(key, entry)
        rows = entry.profile.n_rows() if entry and entry.profile else self._trained_rows(user)
        if not wait and (stale or rows > _SHORT):
            raise WouldBlock
        if database and stale:
            with suppress(Unavailable):
                entry = self._read(user, key, database)
        if entry is None:
            if key in self._erased:
                return self._model.visitor
            if rows <= _SHORT:
                return self._model.profile(user)
            entry = _Entry(self._trained_at, None)  # Trimming it is worth doing only once.
        return self._encoded(user, key, entry)

    def _lookup(self, user: str) -> tuple[int, _Entry | None]:
        key = digest(user)
        with self._lock:
            return key, self._entries.get(key)

    def _is_stale(self, key: int, entry: _Entry | None) -> bool:
        return self._changed.get(key, 0) > (entry.change if entry else 0)

    def _trained_rows(self, user: str) -> int:
        index, starts = self._model.users.find(user), self._model.data.starts
        return 0 if index == UNKNOWN else starts.item(index + 1) - starts.item(index)

    def _read(self, user: str, key: int, database: Database) -> _Entry:
        with database.reading() as tx:
            change, rows = changes.current(tx), histories.of_user(tx, user, LATEST_EVENTS)
        known_as = None if key in self._erased else user
        entry = _Entry(change, self._model.profile_from(histories.to_log(rows), known_as))
        with self._lock:
            self._put(key, entry)
        return entry

    def _encoded(self, user: str, key: int, entry: _Entry) -> Profile:
        if entry.profile and not entry.pending:
            return entry.profile
        profile = entry.profile or self._model.profile(user)
        profile = self._model.extend(profile, histories.to_log(entry.pending))
        with self._lock:
            self._put(key, _Entry(entry.change, profile))
        return profile

    def _put(self, key: int, entry: _Entry) -> None:
        """Keep an entry, unless a newer one or an erasure came while it was being made."""
        held = self._entries.get(key)
        if entry.change >= max(held.change if held else 0, self._erased.get(key, 0)):
            with suppress(ValueError):  # It is larger than the whole cache.
                self._entries[key] = entry
