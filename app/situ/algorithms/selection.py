"""Top-n."""

import numpy as np

from situ.algorithms.compiled import kernel
from situ.data.arrays import Flags, Floats, Ints


@kernel
def top(scores: Floats, eligible: Flags, n: int) -> Ints:
    """The n eligible items with the highest scores, best first. The lower index wins a tie."""
    best = np.empty(n, np.int32)
    size = 0
    bar = np.float32(0)
    for item in range(len(scores)):
        score = scores[item]
        if (size == n and score <= bar) or not eligible[item]:
            continue
        size = min(size + 1, n)
        place = size - 1
        while place > 0 and scores[best[place - 1]] < score:
            best[place] = best[place - 1]
            place -= 1
        best[place] = item
        bar = scores[best[size - 1]]
    return best[:size]
