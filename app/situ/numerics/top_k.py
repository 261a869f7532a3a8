"""Selecting the highest scores without sorting all of them."""

import numpy as np

from situ.data.arrays import Flags, Floats, Ints
from situ.numerics.jit import kernel, leaf

_BLOCK = 128
_STRIDE = 2_654_435_761
"""A prime above any number of blocks, so that its multiples visit each block once."""


@kernel
def top_k(scores: Floats, eligible: Flags, n: int) -> Ints:
    """The n eligible indices with the highest scores, best first. The lower index wins a tie.

    A heap holds the best so far, with the worst of them at its root. Blocks are visited in a
    scattered order, so that even where scores rise with the index, few of them enter the heap.
    """
    heap = np.empty(max(0, min(n, len(scores))), np.int32)
    size, n_blocks = 0, -(-len(scores) // _BLOCK) if len(heap) else 0
    block, stride = 0, _STRIDE % max(1, n_blocks)
    for _ in range(n_blocks):
        start, end = block * _BLOCK, min((block + 1) * _BLOCK, len(scores))
        block += stride - n_blocks * (block + stride >= n_blocks)
        if size == len(heap) and not _any_beats(scores, start, end, heap[0]):
            continue
        for index in range(start, end):
            if size < len(heap):
                heap[size] = index
                size += eligible[index]
                if size == len(heap):
                    _heapify(scores, heap, size)
            elif _beats(scores, index, heap[0]) and eligible[index]:
                _sift_down(scores, heap, size, 0, index)
    if size < len(heap):
        _heapify(scores, heap, size)
    for last in range(size - 1, 0, -1):
        moved, heap[last] = heap[last], heap[0]
        _sift_down(scores, heap, last, 0, moved)
    return heap[:size]


@leaf
def _beats(scores: Floats, index: int, other: int) -> bool:
    score, theirs = scores[np.uint32(index)], scores[np.uint32(other)]
    return bool((score > theirs) | ((score == theirs) & (index < other)))


@leaf
def _any_beats(scores: Floats, start: int, end: int, other: int) -> bool:
    """`_beats` for a block that does not hold `other`, in a form that vectorises."""
    bar, found = scores[other], np.int32(0)
    if start < other:
        for index in range(np.uint64(start), np.uint64(end)):
            found = np.int32(found + (scores[index] >= bar))
    else:
        for index in range(np.uint64(start), np.uint64(end)):
            found = np.int32(found + (scores[index] > bar))
    return bool(found)


@leaf
def _heapify(scores: Floats, heap: Ints, size: int) -> None:
    for place in range(size // 2 - 1, -1, -1):
        _sift_down(scores, heap, size, place, heap[place])


@leaf
def _sift_down(scores: Floats, heap: Ints, size: int, place: int, index: int) -> None:
    """Put `index` at `place` in the heap, or as far below it as it belongs."""
    while 2 * place + 1 < size:
        left = 2 * place + 1
        child = left + _beats(scores, heap[left], heap[min(left + 1, size - 1)])
        if not _beats(scores, index, heap[child]):
            break
        heap[place], place = heap[child], child
    heap[place] = index
