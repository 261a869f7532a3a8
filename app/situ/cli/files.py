"""The options of every command that reads a ratings file."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from typing import Annotated, Any, get_args

import typer

from situ.data.read_options import ReadOptions


def reads_file(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reader's options, which reach it as its parameter `reading`."""

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        chosen = {field.name: arguments.pop(field.name) for field in fields(ReadOptions)}
        if chosen["context"] is not None:
            chosen["context"] = [name for name in chosen["context"].split(",") if name]
        command(**arguments, reading=ReadOptions(**chosen))

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    parameters = [*own, *map(_option, fields(ReadOptions))]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_options


def _option(field: Field[Any]) -> inspect.Parameter:
    kind, description = get_args(field.type)
    if field.name == "context":
        kind = str | None
    flag = "--" + field.name.replace("_", "-")
    option = typer.Option(flag, help=description, rich_help_panel="Reading the file")
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=field.default,
        annotation=Annotated[kind, option],
    )
