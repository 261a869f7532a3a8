"""Handing a model's arrays to a kernel as one argument.

Numba checks the type of every array in every call, which for a few dozen costs more than a short
kernel does. A `Packed` value is checked once, when it is made.
"""

from typing import Any, Generic, TypeVar

from numba import types
from numba.experimental import structref

from situ.numerics.jit import kernel

T = TypeVar("T")


@structref.register
class _PackedType(types.StructRef):
    pass


class Packed(structref.StructRefProxy, Generic[T]):
    """Made by `pack`. Only a kernel can read its `value`."""

    value: T

    def __reduce__(self) -> tuple[Any, ...]:
        return pack, (_unpack(self),)


structref.define_proxy(Packed, _PackedType, ["value"])  # type: ignore[no-untyped-call]


@kernel
def pack(value: T) -> Packed[T]:
    """Arrays, numbers and tuples of them, which are not copied."""
    return Packed(value)  # type: ignore[no-untyped-call]


@kernel
def _unpack(packed: Packed[T]) -> T:
    return packed.value
