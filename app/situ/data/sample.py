"""A synthetic sample: invented films, rated by invented people whose wishes follow context."""

from itertools import product

import numpy as np
import pandas as pd

_TITLES = {
    "animation": (["Moon", "Pickle", "Tiny", "Paper"], ["Rabbit", "Pirates", "Dragon", "Parade"]),
    "comedy": (["Accidental", "Second-Best", "Borrowed"], ["Uncle", "Mayor", "Holiday", "Chef"]),
    "documentary": (["Inside the", "Mapping the", "A Year on the"], ["Glacier", "Reef", "Steppe"]),
    "romance": (
        ["Letters from", "Spring in", "Last Train to"],
        ["Porto", "Ghent", "Kyoto", "Lima"],
    ),
    "thriller": (
        ["Silent", "Crooked", "Hollow", "Ninth"],
        ["Ledger", "Harbour", "Signal", "Alibi"],
    ),
    "spectacle": (["Titans of", "Storm over", "Escape from"], ["Europa", "Vesta", "Orion"]),
}
_NAMES = "ana ben cleo dev eli fay gus hana ivo jun kai lena max nia omar pia raj sol tess uma"

# How much each condition adds to each genre, in the order of `_TITLES`.
_EFFECTS = {
    "companion": {
        "alone": [-0.8, 0.0, 0.8, -0.3, 0.8, 0.0],
        "kids": [1.5, 0.4, -0.3, -1.0, -1.6, 0.3],
        "partner": [-0.7, 0.4, -0.2, 1.2, 0.2, -0.2],
    },
    "location": {"home": [0, 0.1, 0.3, 0.1, 0, -0.5], "cinema": [0, -0.1, -0.5, -0.1, 0.1, 0.9]},
    "time": {"weekday": [0, 0.4, 0.2, 0, 0, -0.3], "weekend": [0.2, -0.1, -0.2, 0.1, 0.1, 0.3]},
}
_USERS = 200


def films() -> pd.DataFrame:
    rng = np.random.default_rng(1)
    rows = [(f"{a} {b}", genre) for genre, words in _TITLES.items() for a, b in product(*words)]
    return pd.DataFrame(rows, columns=["item", "genre"]).assign(
        year=rng.integers(1985, 2025, len(rows)), minutes=rng.integers(80, 150, len(rows))
    )


def ratings() -> pd.DataFrame:
    """People pick, and rate highly, good films that suit both their taste and the situation."""
    rng = np.random.default_rng(2)
    catalogue, names = films(), _NAMES.split()
    genres = pd.factorize(catalogue["genre"])[0]
    quality = rng.normal(0, 0.35, len(catalogue))
    rows = []
    for number in range(_USERS):
        generation, name = divmod(number, len(names))
        user = names[name] + (str(generation + 1) if generation else "")
        taste = rng.normal(0, 0.55, len(_TITLES))
        for _ in range(rng.integers(10, 30)):
            situation = [str(rng.choice(list(conditions))) for conditions in _EFFECTS.values()]
            effects = [known[c] for known, c in zip(_EFFECTS.values(), situation, strict=True)]
            appeal = quality + (taste + np.sum(effects, axis=0))[genres]
            film = int(np.argmax(appeal + rng.gumbel(0, 0.8, len(appeal))))
            rating = np.clip(round(2.8 + appeal[film] + rng.normal(0, 0.4)), 1, 5)
            rows.append((user, catalogue["item"][film], int(rating), *situation))
    frame = pd.DataFrame(rows, columns=["user", "item", "rating", *_EFFECTS])
    return frame.drop_duplicates(["user", "item", *_EFFECTS], ignore_index=True)
