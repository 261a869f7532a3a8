"""The route class of busy routes answers as FastAPI's own handler does."""

import pytest
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.routing import APIRoute
from fastapi.testclient import TestClient

from situ.api.body_route import BodyRoute
from situ.api.problems import add_problem_handlers
from situ.model.recommendation import Recommendation
from situ.serving.requests import RecommendRequest

GOOD = b'{"user": "ana", "n": 3}'
BODIES = [
    *(GOOD, b"\xef\xbb\xbf" + GOOD, GOOD.decode().encode("utf-16"), GOOD[:-1], b"", b"[]", b"{}"),
    *(b"7", b"\xff\xfe\xfd", b"[" * 5000, b'{"user": "\\ud800"}', b'{"user": 1, "n": NaN}'),
    *(b'{"user": "a", "colour": 1}', b'{"history": [{"item": "a", "rating": "x"}]}'),
]
TYPES = ["application/json", "Application/JSON; charset=utf-8", "application/ld+json", "text/plain"]


def router_of(route_class, **options):
    router = APIRouter(route_class=route_class, **options)

    @router.post("/", response_model_exclude_none=True)
    async def echo(body: RecommendRequest, request: Request) -> Recommendation:
        return Recommendation(body.user, body.n)

    return router


def client_of(router):
    app = FastAPI()
    app.router.routes += router.routes
    add_problem_handlers(app)
    return TestClient(app)


@pytest.mark.parametrize("content_type", [*TYPES, "application/jsonl", None])
def test_replies_and_errors_are_fastapis(content_type):
    headers = {"Content-Type": content_type} if content_type else {}
    clients = [client_of(router_of(kind)) for kind in (BodyRoute, APIRoute)]
    for body in BODIES:
        ours, theirs = (client.post("/", content=body, headers=headers) for client in clients)
        assert (ours.status_code, ours.text) == (theirs.status_code, theirs.text)
        assert ours.headers == theirs.headers


def test_a_dependency_runs_wherever_it_is_added():
    def refuse():
        raise HTTPException(418)

    including = FastAPI()
    including.include_router(router_of(BodyRoute), dependencies=[Depends(refuse)])
    on_router = client_of(router_of(BodyRoute, dependencies=[Depends(refuse)]))
    for client in (TestClient(including), on_router):
        assert client.post("/", json={"user": "ana"}).status_code == 418
