"""Liveness and readiness probes, and Prometheus metrics."""

from dataclasses import dataclass

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from situ.api.access import Permission, needs
from situ.api.routes import new_router
from situ.api.service import service
from situ.errors import Unavailable

router = new_router("health")


@dataclass
class Health:
    status: str


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
@needs(Permission.PUBLIC)
async def alive() -> Health:
    """The process answers."""
    return Health("alive")


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz")
@needs(Permission.PUBLIC)
async def ready(request: Request) -> Health:
    """A model is loaded. This stays so while the database is down, since lists keep coming."""
    if not service(request).model_cache.served:
        raise Unavailable(
            "No model is loaded yet: train one with `situ train` or POST /v1/trainings."
        )
    return Health("ready")


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> Response:
    """Prometheus metrics, added up over this server's workers."""
    return Response(service(request).metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
