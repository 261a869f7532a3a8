"""Decides where a request is answered: at once on the event loop, or in a thread.

A thread costs more than a short list does, but whatever is slow or reads the database would hold
up every other request if it ran on the event loop.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol, TypeVar

from anyio import CapacityLimiter, WouldBlock, to_thread

from situ.serving.recommender import Recommender
from situ.serving.requests import (
    BestSituationsRequest,
    PredictRequest,
    ServedList,
)
from situ.serving.responses import BestSituations, Predictions, Recommendations

_THREADS_PER_QUEUE = 2
_SMALL = 100
"""Up to this many items, a thread would cost more than the answer."""


class _Addressed(Protocol):
    model: str

    @property
    def user(self) -> str | None: ...


Request = TypeVar("Request", bound=_Addressed)
Reply = TypeVar("Reply")


class Dispatcher:
    """The recommender's methods for callers on the event loop."""

    def __init__(self, recommender: Recommender) -> None:
        self._recommender = recommender
        self._model_cache = recommender.model_cache
        self._queues: dict[tuple[str, bool, bool], CapacityLimiter] = defaultdict(
            lambda: CapacityLimiter(_THREADS_PER_QUEUE)
        )

    async def recommend(self, request: ServedList) -> Recommendations:
        """A list of any kind."""
        sent = len(request.candidates or ()) + len(request.exclude_items or ())
        small = max(request.offset + request.n, sent + len(request.history or ())) <= _SMALL
        small = small and not request.explain
        # Comparing attributes takes a pass over the catalogue for each.
        if small and not request.seeds():
            # Requests that arrived together are thus all parsed, then all answered, then all sent.
            # Each stage finds its code in the processor's caches, which saves a tenth of the time.
            await asyncio.sleep(0)
            with suppress(WouldBlock):
                reply = self._recommender.recommend(request, wait=False)
                await asyncio.sleep(0)
                return reply
        return await self._in_thread(self._recommender.recommend, request, small)

    async def predict(self, request: PredictRequest) -> Predictions:
        small = len(request.items) <= _SMALL
        if small:
            with suppress(WouldBlock):
                return self._recommender.predict(request, wait=False)
        return await self._in_thread(self._recommender.predict, request, small)

    async def best_situations(self, request: BestSituationsRequest) -> BestSituations:
        return await self._in_thread(self._recommender.best_situations, request, small=False)

    async def _in_thread(
        self, answer: Callable[[Request], Reply], request: Request, small: bool
    ) -> Reply:
        """Each model has queues for small and for large requests, and two more for those that
        read the database, so that none waits for a database that it does not need."""
        served = self._model_cache.find(request.model)  # An unknown name must not get a queue.
        reads = request.user is not None and served.histories.needs_database(request.user)
        queue = self._queues[request.model, small, reads]
        return await to_thread.run_sync(answer, request, limiter=queue)
