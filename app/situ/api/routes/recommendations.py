"""Lists of items."""

from fastapi import Request

from situ.api.access import Permission, needs
from situ.api.body_route import BodyRoute
from situ.api.query_strings import openapi_parameters, parse_query
from situ.api.routes import new_router
from situ.api.service import service
from situ.serving.requests import (
    RecommendRequest,
    ServedList,
    SimilarRequest,
    TogetherRequest,
    TrendingRequest,
)
from situ.serving.responses import Recommendations

router = new_router("answers", BodyRoute)


@router.post("/v1/recommendations", response_model_exclude_none=True)
@needs(Permission.READ)
async def recommend(body: RecommendRequest, request: Request) -> Recommendations:
    """The best items for a user, or for a visitor's history, in a situation."""
    return await _listed(body, request)


@router.get(
    "/v1/recommendations",
    response_model_exclude_none=True,
    openapi_extra=openapi_parameters(
        RecommendRequest,
        "user",
        "n",
        "offset",
        "exclude",
        "exclude_within",
        "candidates",
        "exclude_items",
        "timestamp",
        "explain",
        "model",
        "placement",
    ),
)
@needs(Permission.READ)
async def recommend_by_query(request: Request) -> Recommendations:
    """The same, with `context.time=weekend`, `filter.genre=drama`, `not.genre=war`,
    `min.year=1990`, `max_per.genre=2`, and `boost` or `history` as JSON."""
    return await _listed(parse_query(request, RecommendRequest), request)


@router.post("/v1/recommendations/similar", response_model_exclude_none=True)
@needs(Permission.READ)
async def similar_items(body: SimilarRequest, request: Request) -> Recommendations:
    """The items most like one item."""
    return await _listed(body, request)


@router.post("/v1/recommendations/together", response_model_exclude_none=True)
@needs(Permission.READ)
async def together(body: TogetherRequest, request: Request) -> Recommendations:
    """What goes with the items of a basket; similar items, if there are no baskets."""
    return await _listed(body, request)


@router.post("/v1/recommendations/trending", response_model_exclude_none=True)
@needs(Permission.READ)
async def trending(body: TrendingRequest, request: Request) -> Recommendations:
    """What is popular lately, in a situation."""
    return await _listed(body, request)


async def _listed(body: ServedList, request: Request) -> Recommendations:
    running = service(request)
    if body.placement is None:
        reply = await running.dispatcher.recommend(body)
    else:
        reply = await running.placements.recommend(body.placement, body)
    running.metrics.lists(body.model, reply.basis).inc()
    return reply
