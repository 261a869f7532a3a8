"""A FastAPI route class for the busiest routes, which take a JSON body and nothing else."""

import json
import re
from collections.abc import Callable, Coroutine
from inspect import iscoroutinefunction, signature
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import TypeAdapter, ValidationError

_JSON = re.compile(r"\s*application/([^;]*\+)?json\s*(;|$)", re.IGNORECASE)


class BodyRoute(APIRoute):
    """Handles `async def route(body, request)` without looking for other kinds of parameter.

    That search costs a fifth of a list. Replies and errors are those of FastAPI's own handler,
    which a route keeps if it has any other parameter or a dependency.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        parameters = signature(self.endpoint).parameters
        included = hasattr(self, "app")  # `include_router` asks again, and may add dependencies.
        plain = list(parameters) == ["body", "request"] and iscoroutinefunction(self.endpoint)
        if included or self.dependencies or not plain:
            return super().get_route_handler()
        declared = parameters["body"].annotation
        body: TypeAdapter[Any] = TypeAdapter(declared)
        reply: TypeAdapter[Any] = TypeAdapter(self.response_model)

        async def handle(request: Request) -> Response:
            sent = _parse(await request.body(), request.headers.get("content-type", ""))
            try:
                checked = body.validate_python(sent, from_attributes=True)
            except ValidationError as error:
                found = [each | {"loc": ("body", *each["loc"])} for each in error.errors()]
                raise RequestValidationError(found, body=sent) from None
            answer = await self.endpoint(checked, request)
            content = reply.dump_json(answer, exclude_none=self.response_model_exclude_none)
            return Response(content, self.status_code or 200, media_type="application/json")

        return handle


def _parse(body: bytes, content_type: str) -> object:
    """A JSON body's value. Any other body stays as it is, and fails validation."""
    if not body:
        raise RequestValidationError(
            [{"type": "missing", "loc": ["body"], "msg": "Field required"}]
        )
    try:
        return json.loads(body) if _JSON.match(content_type) else body
    except json.JSONDecodeError as error:
        raise RequestValidationError(
            [{"type": "json_invalid", "loc": ["body", error.pos]}]
        ) from None
    except (ValueError, RecursionError):
        raise HTTPException(400, "There was an error parsing the body") from None
