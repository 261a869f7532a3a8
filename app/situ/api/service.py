"""The long-lived objects of one server process, which its routes share."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from anyio import to_thread
from fastapi import Request

from situ.api.metrics import Metrics
from situ.errors import Unavailable
from situ.logs import log
from situ.serving.context_counts import ContextCounts
from situ.serving.dispatcher import Dispatcher
from situ.serving.model_cache import INSPECT_SECONDS, ModelCache
from situ.serving.placements import FOLLOW_SECONDS, Placements
from situ.serving.recommender import Recommender
from situ.serving.uploads import Uploads
from situ.serving.writer import Writer
from situ.settings import Settings
from situ.storage.database import Database
from situ.storage.version_store import VersionStore
from situ.training.overview import erasure_views


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings.database_url)
        self.store = VersionStore(settings.models)
        self.model_cache = ModelCache(self.database, self.store)
        self.writing = self.model_cache.writing
        self.recommender = Recommender(self.model_cache, settings.exclude)
        self.dispatcher = Dispatcher(self.recommender)
        self.uploads = Uploads(settings.database_url, self.model_cache)
        self.writer = Writer(self.model_cache)
        self.context_counts = ContextCounts(self.database)
        self.metrics = Metrics(self.model_cache, settings)
        self.placements = Placements(self.model_cache, self.dispatcher, self.metrics.count_placed)
        self._failing_erasures = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """The lifespan of the app: load the live versions, and finish waiting writes at the end."""
        await to_thread.run_sync(self.model_cache.refresh)
        await to_thread.run_sync(self.placements.follow)
        steps = dict.fromkeys((self.placements.follow, self.placements.flush), FOLLOW_SECONDS)
        with self.model_cache.kept_fresh(steps | {self.log_failing_erasures: INSPECT_SECONDS}):
            yield
            await self.writer.close()
        await to_thread.run_sync(self.placements.flush)
        self.database.close()

    def log_failing_erasures(self) -> None:
        """A server says so too, because the cause may be that no worker is running."""
        with suppress(Unavailable), self.database.reading() as tx:
            views = erasure_views(tx, self.settings.erasure_hours)
            failing = [view for view in views if view.status == "failing"]
            if len(failing) > self._failing_erasures:
                log(
                    "erasures failing", logging.ERROR, count=len(failing), reason=failing[0].problem
                )
            self._failing_erasures = len(failing)


def service(request: Request) -> Service:
    """The service behind a request. As a FastAPI dependency it would cost a tenth of a list."""
    found: Service = request.app.state["service"]
    return found
