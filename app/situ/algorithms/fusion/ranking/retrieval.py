"""From every item's rough chance to the candidates, and from their scores back to every item's."""

import numpy as np

from situ.data.arrays import Flags, Floats, Ints
from situ.numerics.jit import inner, kernel

CANDIDATES = 256
"""How many items a request ranks exactly."""

_BOOSTED_CANDIDATES = 128
_FEWEST_LANES, _ITEMS_PER_LANE = 1024, 24
_ROUGH_BITS = 19
_LOG_PER_BIT = np.float32(np.log(2) / 2**23)


@kernel
def shortlist(chances: Floats, eligible: Flags) -> Ints:
    """The likeliest eligible items, in the order of their numbers. The lower number wins a tie."""
    return _likeliest(chances, eligible, CANDIDATES)


@inner
def _likeliest(chances: Floats, eligible: Flags, n: int) -> Ints:
    """Chances are compared by their bits, which rise with any positive float."""
    items, bits = _contenders(chances.view(np.int32), eligible, n)
    bar, size, ties = _nth_highest(bits, n, 0), 0, n
    for place in range(len(bits)):
        ties -= bits[place] > bar
    for place in range(len(bits)):
        items[size], tied = items[place], bits[place] == bar
        size += (bits[place] > bar) | (tied & (ties > 0))
        ties -= tied
    return items[:size]


@inner
def with_boosted(listed: Ints, chances: Floats, boosted: Flags) -> Ints:
    """A shortlist, and after it the likeliest of the other boosted items."""
    if not len(boosted):
        return listed
    waiting = boosted.copy()
    for item in listed:
        waiting[item] = False
    best = _likeliest(chances, waiting, _BOOSTED_CANDIDATES)
    items = np.empty(len(listed) + len(best), np.int32)
    for place in range(len(items)):
        items[place] = listed[place] if place < len(listed) else best[place - len(listed)]
    return items


@inner
def _contenders(bits: Ints, eligible: Flags, n: int) -> tuple[Ints, Ints]:
    """A few more than the n likeliest eligible items, and their bits, in one pass over all.

    Items are dealt into lanes. A bar that the best items of n lanes reach is reached by the n best
    of all, and only those lanes need to be looked at again.
    """
    peaks = np.zeros(max(_FEWEST_LANES, len(bits) // _ITEMS_PER_LANE), np.int32)
    for start in range(0, len(bits), len(peaks)):
        some, allowed = bits[start : start + len(peaks)], eligible[start : start + len(peaks)]
        for lane in range(len(some)):
            peaks[lane] = max(peaks[lane], np.int32(some[lane] * allowed[lane]))
    bar = max(_nth_highest(peaks, n, _ROUGH_BITS), np.int32(1))
    lanes, n_lanes = np.empty(len(peaks) + 1, np.uint32), np.uint64(0)
    for lane in range(len(peaks)):
        lanes[n_lanes] = lane
        n_lanes += np.uint64(peaks[lane] >= bar)
    items, size = np.empty(len(bits) + 1, np.int32), np.uint64(0)
    for start in range(0, len(bits), len(peaks)):
        for k in range(n_lanes):
            item = np.uint32(start + lanes[k])
            if item < len(bits):
                items[size] = item
                size += np.uint64((bits[item] >= bar) & eligible[item])
    theirs = np.empty(size, np.int32)
    for place in range(size):
        theirs[place] = bits[items[place]]
    return items, theirs


@inner
def _nth_highest(bits: Ints, n: int, ignored: int) -> np.int32:
    """The highest bar that n of the numbers reach, less its `ignored` lowest bits; 0 if none."""
    bar = np.int32(0)
    for bit in range(30, ignored - 1, -1):
        raised, reaching = np.int32(bar + (1 << bit)), np.int32(0)
        for place in range(len(bits)):
            reaching = np.int32(reaching + (bits[place] >= raised))
        bar = raised if reaching >= n else bar
    return bar


@inner
def merge_scores(chances: Floats, items: Ints, scores: Floats, n_listed: int) -> None:
    """Turn all chances into scores in place, given those of the shortlist and of further items.

    The other items get the logarithm of their chance, shifted to start at the mean score of the
    least likely quarter of the shortlist. A float's bits are its logarithm, nearly and
    monotonically.
    """
    listed = np.empty(n_listed, np.int32)
    for place in range(n_listed):
        listed[place] = np.float32(chances[items[place]]).view(np.int32)
    start, bar = _nth_highest(listed, n_listed, 0), _nth_highest(listed, n_listed * 3 // 4 + 1, 0)
    level = size = np.float32(0)
    for place in range(n_listed):
        level += scores[place] * np.float32(listed[place] <= bar)
        size += np.float32(listed[place] <= bar)
    level /= max(size, np.float32(1))
    for item in range(len(chances)):
        bits = np.float32(chances[item]).view(np.int32)
        chances[item] = level + np.float32(np.int32(bits - start)) * _LOG_PER_BIT
    for place, item in enumerate(items):
        chances[item] = scores[place]
