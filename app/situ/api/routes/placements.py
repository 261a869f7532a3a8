"""Placements, and the reports of their experiments."""

from typing import Annotated

from fastapi import Query, Request
from pydantic import Field

from situ.api.routes import new_router
from situ.api.service import service
from situ.data.fields import Body
from situ.experiments.overview import PlacementList, PlacementView, placement_list
from situ.experiments.report import Report, report
from situ.serving.requests import PlacementName
from situ.serving.stored_requests import PlacementSettings
from situ.storage.experiments import placements

router = new_router("placements")


class ReportQuery(Body):
    by: str | None = Field(None, description="Also split it: day, position or context.NAME.")
    experiment: int | None = Field(None, ge=1, description="Default: the running one.")


@router.get("/v1/placements")
def list_placements(request: Request) -> PlacementList:
    """Every placement with its stored fields, its arms and its earlier experiments."""
    with service(request).database.reading() as tx:
        return placement_list(tx)


@router.get("/v1/placements/{name}")
def get_placement(name: PlacementName, request: Request) -> PlacementView:
    """One placement."""
    with service(request).database.reading() as tx:
        return PlacementView.of(placements.get(tx, name))


@router.put("/v1/placements/{name}")
def put_placement(name: PlacementName, body: PlacementSettings, request: Request) -> PlacementView:
    """Create or replace a placement. Changing its arms starts a new experiment."""
    placement = body.store(service(request).database, name)
    service(request).placements.follow()
    return PlacementView.of(placement)


@router.delete("/v1/placements/{name}", status_code=204)
def delete_placement(name: PlacementName, request: Request) -> None:
    """Delete a placement and all of its reports."""
    with service(request).database.writing() as tx:
        placements.remove(tx, name)
    service(request).placements.follow()


@router.get("/v1/placements/{name}/report")
def get_report(
    name: PlacementName, query: Annotated[ReportQuery, Query()], request: Request
) -> Report:
    """How each arm has done, and whether one has won. It stays valid however often it is read."""
    service(request).placements.flush()
    return report(service(request).database, name, query.experiment, query.by)
