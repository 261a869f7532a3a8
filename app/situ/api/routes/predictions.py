"""Predicted ratings."""

from fastapi import Request

from situ.api.access import Permission, needs
from situ.api.body_route import BodyRoute
from situ.api.routes import new_router
from situ.api.service import service
from situ.serving.requests import BestSituationsRequest, PredictRequest
from situ.serving.responses import BestSituations, Predictions

router = new_router("answers", BodyRoute)


@router.post("/v1/predictions", response_model_exclude_none=True)
@needs(Permission.READ)
async def predict(body: PredictRequest, request: Request) -> Predictions:
    """How a user would rate items in a situation."""
    return await service(request).dispatcher.predict(body)


@router.post("/v1/predictions/situations", response_model_exclude_none=True)
@needs(Permission.READ)
async def best_situations(body: BestSituationsRequest, request: Request) -> BestSituations:
    """When a user would enjoy an item most."""
    return await service(request).dispatcher.best_situations(body)
