"""Array types. A dataclass or named tuple made of these and of plain values can be saved."""

from typing import Annotated, Any, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import GetPydanticSchema
from pydantic_core import core_schema


class Shelf(Protocol):
    """Where arrays are kept while the rest of an object goes to JSON: Pydantic's `context`."""

    def put(self, array: NDArray[Any]) -> str: ...

    def get(self, name: str) -> NDArray[Any]: ...


def shelved(to_array: Any, from_array: Any) -> core_schema.CoreSchema:
    """The schema of a value that is saved as one array."""

    def put(value: object, info: Any) -> str:
        shelf: Shelf = info.context
        return shelf.put(to_array(value))

    def get(name: str, info: Any) -> object:
        shelf: Shelf = info.context
        return from_array(shelf.get(name))

    return core_schema.with_info_plain_validator_function(
        get, serialization=core_schema.plain_serializer_function_ser_schema(put, info_arg=True)
    )


_SHELVED = GetPydanticSchema(lambda *_: shelved(np.asarray, np.asarray))

Ints = Annotated[NDArray[np.int32], _SHELVED]
Longs = Annotated[NDArray[np.int64], _SHELVED]
Floats = Annotated[NDArray[np.float32], _SHELVED]
Doubles = Annotated[NDArray[np.float64], _SHELVED]
Flags = Annotated[NDArray[np.bool_], _SHELVED]
