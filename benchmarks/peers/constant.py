"""FastAPI's ceiling: routes that parse the same bodies as situ's, and return constants."""

from fastapi import APIRouter, FastAPI, Request
from pydantic import BaseModel

from situ.api.body_route import BodyRoute

lists, writes = APIRouter(route_class=BodyRoute), APIRouter(route_class=BodyRoute)


def app_of(*routers):
    """An app that is put together as situ's is, so that FastAPI does the same work in both."""
    app = FastAPI(telemetry={"tracing": False, "metrics": False, "logs": False})
    app.router.routes[:0] = [route for router in routers for route in router.routes]
    return app


class Question(BaseModel):
    user: str
    context: dict[str, str] = {}
    n: int = 10
    exclude: str = "rated"


class Event(BaseModel):
    user: str
    item: str
    context: dict[str, str] = {}


class Rating(Event):
    rating: float


class Item(BaseModel):
    item: str
    attributes: dict[str, bool | float]


class Entry(BaseModel):
    item: str
    score: float


class Answer(BaseModel):
    items: list[Entry]


class Receipt(BaseModel):
    stored: int


ANSWER = Answer(items=[Entry(item=str(k), score=1 / (k + 3)) for k in range(10)])
RECEIPT = Receipt(stored=1)


@lists.post("/v1/recommendations", response_model_exclude_none=True)
async def recommend(body: Question, request: Request) -> Answer:
    return ANSWER


@writes.post("/v1/ratings", status_code=201)
async def rate(body: Rating, request: Request) -> Receipt:
    return RECEIPT


@writes.post("/v1/events", status_code=201)
async def add_event(body: Event, request: Request) -> Receipt:
    return RECEIPT


@writes.post("/v1/items", status_code=201)
async def add_item(item: Item) -> Receipt:
    return RECEIPT


app = app_of(lists, writes)
