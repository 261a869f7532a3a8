"""Ratings and their scale."""

from typing import Annotated

from fastapi import Query, Request
from pydantic import Field

from situ import limits
from situ.api.access import Permission, needs
from situ.api.body_route import BodyRoute
from situ.api.one_or_many import OneOrMany, as_list
from situ.api.query_strings import openapi_parameters, parse_query
from situ.api.routes import new_router
from situ.api.service import service
from situ.data.fields import Body, Id, Number, PastTime, Situation
from situ.data.interactions import Scale
from situ.data.values import Rating
from situ.storage import reads, removal, scale
from situ.storage.reads import RatingsPage
from situ.storage.receipts import Receipt

router = new_router("ratings", BodyRoute)


class RatingKey(Body):
    user: Id
    item: Id
    context: Situation = Field(default_factory=dict)


class NewRating(
    RatingKey,
    json_schema_extra={
        "examples": [
            {"user": "ana", "item": "Moon Rabbit", "rating": 5, "context": {"companion": "kids"}}
        ]
    },
):
    rating: Number
    timestamp: PastTime = Field(None, description="Default: the time of arrival.")
    recommendation: Id | None = Field(None, description="The id of the list that it came from.")


class RatingsQuery(Body):
    user: Id | None = None
    item: Id | None = None
    limit: int = Field(100, ge=1, le=limits.REQUEST_ROWS)
    cursor: str | None = None


class Bounds(Body, json_schema_extra={"examples": [{"low": 1, "high": 5}]}):
    low: Number
    high: Number


@router.post("/v1/ratings", status_code=201)
@needs(Permission.WRITE)
async def add_ratings(body: OneOrMany[NewRating], request: Request) -> Receipt:
    """Store one rating or a list, all or nothing. The reply comes once they are durable."""
    rows = [
        Rating(r.user, r.item, r.rating, r.context, r.timestamp, r.recommendation)
        for r in as_list(body)
    ]
    return await service(request).writer.add(rows)


@router.get("/v1/ratings")
def list_ratings(query: Annotated[RatingsQuery, Query()], request: Request) -> RatingsPage:
    """A page of ratings, by user and item."""
    with service(request).database.reading() as tx:
        return reads.ratings_page(tx, query.user, query.item, query.limit, query.cursor)


@router.delete(
    "/v1/ratings", status_code=204, openapi_extra=openapi_parameters(RatingKey, "user", "item")
)
def delete_rating(request: Request) -> None:
    """Delete the one rating in exactly the situation given, as in `context.time=weekend`."""
    key = parse_query(request, RatingKey)
    with service(request).writing() as tx:
        removal.delete_rating(tx, key.user, key.item, key.context)


@router.get("/v1/scale")
def get_scale(request: Request) -> Bounds:
    """The lowest and the highest rating."""
    with service(request).database.reading() as tx:
        return Bounds(**scale.get(tx)._asdict())


@router.put("/v1/scale")
def set_scale(bounds: Bounds, request: Request) -> Bounds:
    """Change the scale. It must hold the ratings that are stored."""
    with service(request).writing() as tx:
        scale.put(tx, Scale(bounds.low, bounds.high))
    return bounds
