"""Refuses bodies that are too large, and requests beyond what the server can hold at once."""

import itertools
import json
from contextlib import suppress

from fastapi import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from situ import limits
from situ.api.problems import problem

UPLOAD_PATH = "/v1/imports"

_REQUESTS_AT_ONCE = 1_000
_BYTES_AT_ONCE = 5 * limits.BODY_BYTES
_SMALL_BODY = 65_536


class RequestLimits:
    """Reads a JSON body within the limits, and hands it on. An upload is streamed by its route."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._requests = 0
        self._bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if scope["type"] != "http" or path == UPLOAD_PATH or not path.startswith("/v1/"):
            return await self._app(scope, receive, send)

        headers = dict(scope["headers"])
        body, announced, more = bytearray(), int(headers.get(b"content-length", 0)), True
        try:
            while more and not (refusal := self._capacity_refusal(max(announced, len(body)))):
                message = await receive()
                if message["type"] == "http.disconnect":
                    return None
                body += message.get("body", b"")
                self._bytes += len(message.get("body", b""))
                more = message.get("more_body", False)
            if refusal := refusal or _size_refusal(body):
                return await refusal(scope, receive, send)
            await self._admit(scope, bytes(body), receive, send)
        finally:
            self._bytes -= len(body)

    def _capacity_refusal(self, size: int) -> Response | None:
        if size > limits.BODY_BYTES:
            return _too_large()
        if self._requests >= _REQUESTS_AT_ONCE or (
            size > _SMALL_BODY and self._bytes > _BYTES_AT_ONCE
        ):
            return problem(503, "The server is overloaded; try again.")
        return None

    async def _admit(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        self._requests += 1
        try:
            await self._app(scope, replay, send)
        finally:
            self._requests -= 1


def _size_refusal(body: bytearray) -> Response | None:
    """Refuse too many bytes or JSON objects. Validating 10 MB of tiny objects would take 1 GB."""
    if len(body) <= _SMALL_BODY:
        return None
    if len(body) > limits.BODY_BYTES:
        return _too_large()
    objects = itertools.count()

    def count(fields: list[tuple[str, object]]) -> None:
        if len(fields) > limits.REQUEST_ROWS or next(objects) > 3 * limits.REQUEST_ROWS:
            raise OverflowError

    try:
        with suppress(ValueError, RecursionError):  # The route says what is wrong with those.
            json.loads(body, object_pairs_hook=count)
    except OverflowError:
        return problem(
            422, f"A request can have at most {limits.REQUEST_ROWS:,} rows or fields.", "body"
        )
    return None


def _too_large() -> Response:
    return problem(413, f"A JSON body can have at most {limits.BODY_BYTES // 10**6} MB.", "body")
