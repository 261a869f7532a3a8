"""Dimensions and their conditions."""

from dataclasses import dataclass

from fastapi import Request

from situ.api.access import Permission, needs
from situ.api.routes import new_router
from situ.api.service import service
from situ.data.fields import Body, DimensionName, ModelName
from situ.data.values import Kind
from situ.serving import learned_context
from situ.serving.responses import Similarities
from situ.storage import context
from situ.storage.context import Dimension

router = new_router("context")


@dataclass
class KnownContext:
    dimensions: list[Dimension]


class Declaration(
    Body, json_schema_extra={"examples": [{"dimension": "temperature", "kind": "number"}]}
):
    dimension: DimensionName
    kind: Kind


@router.get("/v1/context", response_model_exclude_none=True)
@needs(Permission.READ)
def get_context(request: Request) -> KnownContext:
    """Each dimension's conditions, with their numbers of ratings and events."""
    return KnownContext(service(request).context_counts.dimensions())


@router.put("/v1/context", status_code=204)
def declare_dimension(declaration: Declaration, request: Request) -> None:
    """Say that a dimension holds categories, numbers, times or places."""
    with service(request).writing() as tx:
        context.declare(tx, declaration.dimension, declaration.kind)


@router.delete("/v1/context", status_code=204)
def drop_dimension(dimension: DimensionName, request: Request) -> None:
    """Forget a dimension. Of ratings that differed only in it, the latest stays."""
    with service(request).writing() as tx:
        context.drop(tx, dimension)


@router.get("/v1/context/similarities")
@needs(Permission.READ)
def get_similarities(request: Request, model: ModelName = "default") -> Similarities:
    """How alike a model finds each dimension's conditions; empty if its algorithm has no view."""
    return learned_context.similarities(service(request).model_cache.find(model))


@router.get("/v1/context/derived", response_model_exclude_none=True)
@needs(Permission.READ)
def get_derived_context(request: Request, model: ModelName = "default") -> KnownContext:
    """The dimensions that a model takes from timestamps, with its training rows per condition."""
    return KnownContext(learned_context.derived(service(request).model_cache.find(model).model))
