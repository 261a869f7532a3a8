"""Load on a loopback server, for as long as a block lasts."""

import itertools
import threading
from collections import Counter
from contextlib import contextmanager

import httpx
import psutil


@contextmanager
def load(url, request, threads=4):
    """Call `request(client, number)` over and over. Yields a count of what the calls return."""
    outcomes, numbers, stop, counting = (
        Counter(),
        itertools.count(),
        threading.Event(),
        threading.Lock(),
    )

    def repeat():
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            while not stop.is_set():
                try:
                    outcome = request(client, next(numbers))
                except httpx.TransportError:
                    outcome = "no answer"
                    stop.wait(0.05)
                except Exception as error:
                    outcome = repr(error)
                with counting:
                    outcomes[outcome] += 1

    workers = [threading.Thread(target=repeat) for _ in range(threads)]
    for worker in workers:
        worker.start()
    try:
        yield outcomes
    finally:
        stop.set()
        for worker in workers:
            worker.join()


def ask(client, number):
    return client.get("/v1/recommendations", params={"user": f"ana{number % 10}"}).status_code


class Rater:
    """A request for `load` that rates as ever new users, and remembers those acknowledged."""

    def __init__(self):
        self.acknowledged = set()
        self._numbers = itertools.count()

    def __call__(self, client, _):
        user = f"rater-{next(self._numbers)}"
        reply = client.post(
            "/v1/ratings", json={"user": user, "item": f"for {user[-1]}", "rating": 4}
        )
        if reply.status_code == 201:
            self.acknowledged.add(user)
        return reply.status_code


def stored_users(http):
    users, cursor = [], {}
    while cursor is not None:
        page = http.get("/v1/ratings", params={"limit": 10_000} | cursor).json()
        users += [row["user"] for row in page["ratings"]]
        cursor = page["next"] and {"cursor": page["next"]}
    return users


def megabytes(process):
    return psutil.Process(process.popen.pid).memory_info().rss / 1e6
