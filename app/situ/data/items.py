"""Catalogue entries, and the rules for their values."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from situ import limits
from situ.data.values import clean_condition, clean_id, fold
from situ.errors import InvalidInput

if TYPE_CHECKING:
    import pandas as pd

Scalar = str | bool | int | float
Attributes = dict[str, Scalar | list[Scalar]]

_ID_COLUMNS = ("item", "item_id", "itemid", "id", "movieid", "product_id", "sku")
_TITLE_COLUMNS = ("title", "name")
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, None: None}


class Item(NamedTuple):
    """In a write, None leaves what is stored as it is."""

    item: str
    title: str | None = None
    attributes: Attributes | None = None
    hidden: bool | None = None


def clean_title(title: object) -> str:
    if not isinstance(title, str):
        raise InvalidInput("A title must be text.")
    return title.strip() and clean_id(title)


def clean_attribute(name: object) -> str:
    """An attribute's name, folded."""
    if folded := fold(str(name)):
        return folded
    raise InvalidInput("An attribute needs a name.")


def clean_attributes(attributes: object) -> Attributes:
    """Names are folded and unknown values left out. The other values stay as they were given."""
    if not isinstance(attributes, Mapping) or len(attributes) > limits.ATTRIBUTES:
        raise InvalidInput(f"Attributes must map at most {limits.ATTRIBUTES} names to values.")
    cleaned: dict[str, Any] = {}
    for name, value in attributes.items():
        values = value if isinstance(value, list) else [value]
        if len(values) > limits.ATTRIBUTE_VALUES:
            raise InvalidInput(f"An attribute has at most {limits.ATTRIBUTE_VALUES} values.")
        if any(isinstance(one, float) and math.isinf(one) for one in values):
            raise InvalidInput("An attribute cannot be infinite.")
        if known := [one for one in values if clean_condition(one) is not None]:
            cleaned[clean_attribute(name)] = known if isinstance(value, list) else value
    return cleaned


def pairs(attributes: Attributes) -> Iterator[tuple[str, str]]:
    """Each (attribute, value) in the folded form in which they are compared."""
    for name, value in attributes.items():
        for one in value if isinstance(value, list) else [value]:
            yield name, fold(str(one))


def from_frame(frame: "pd.DataFrame", id_column: str | None = None) -> list[Item]:
    """Items from columns of ids, [title], [hidden] and attributes. `a|b` is two values."""
    frame = frame.rename(columns=clean_attribute)
    if frame.columns.has_duplicates:
        raise InvalidInput(
            f"The column {frame.columns[frame.columns.duplicated()][0]!r} is there twice."
        )
    choices = [fold(id_column)] if id_column else _ID_COLUMNS
    key = next((name for name in choices if name in frame), None)
    if key is None:
        raise InvalidInput(
            f"There is no {choices[0]!r} column; name the column of ids with --item."
        )
    title = next((name for name in _TITLE_COLUMNS if name in frame and name != key), None)
    cells = frame.astype(object).where(frame.notna(), None)
    items = []
    for place, row in zip(frame.index, cells.to_dict("records"), strict=True):
        try:
            items.append(_from_row(row, key, title))
        except InvalidInput as error:
            raise InvalidInput(
                f"{str(frame.index.name or 'row').capitalize()} {place}: {error}"
            ) from None
    return items


def _from_row(row: dict[Any, Any], key: str, title_column: str | None) -> Item:
    item = clean_id(row.pop(key))
    title = clean_title(str(row.pop(title_column) or "")) if title_column else None
    hidden = clean_condition(row.pop("hidden", None))
    if hidden not in _FLAGS:
        raise InvalidInput(f"hidden must be true or false, not {hidden!r}.")
    attributes = {name: _split(cell) for name, cell in row.items()}
    return Item(item, title, clean_attributes(attributes) if row else None, _FLAGS[hidden])


def _split(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    values = [value.strip() for value in cell.split("|")]
    return values if len(values) > 1 else values[0]
