"""Runs the blocks of docs/tutorial.md as they stand, but for the server's port."""

import json
import re
import shlex
import subprocess
import sys
from ast import literal_eval
from pathlib import Path

import pandas as pd

from tests.processes import PATIENCE

PAGE = Path(__file__).parents[1] / "docs" / "tutorial.md"
ADDRESS = "http://127.0.0.1:8000"
RUNNERS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}


def follow(site):
    """What each block prints, but for the one that starts the server."""
    environment = site.environment({})
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    environment["no_proxy"] = "127.0.0.1"
    server = None
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```$", PAGE.read_text(), re.M | re.S):
        if code.startswith("situ serve"):
            server = site.serve(*shlex.split(code)[2:])
            continue
        command = [
            *RUNNERS[language],
            code.replace(ADDRESS, server.url) if ADDRESS in code else code,
        ]
        done = subprocess.run(
            command,
            cwd=site.folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == 0, code + done.stderr
        yield done.stdout


def test_the_tutorial_gives_what_it_says(site):
    heads, _, kids, alone, filtered, rated, _, typed = follow(site)
    catalogue = pd.read_csv(site.folder / "synthetic-films.csv", index_col="item")

    def films(names):
        assert len(set(names)) == 3
        return catalogue.loc[names]

    def listed(reply):
        answer = json.loads(reply)
        assert set(answer) == {"items", "basis", "ignored", "model"}
        assert (answer["basis"], answer["ignored"]) == ("personal", [])
        return films([entry["item"] for entry in answer["items"]])

    assert "user,item,rating,companion,location,time" in heads
    assert "item,genre,year,minutes" in heads
    assert listed(kids)["genre"].iloc[0] == "animation"
    assert listed(alone)["genre"].iloc[0] != "animation"
    assert listed(filtered).eval("genre in ['comedy', 'romance'] and minutes <= 120").all()

    before, after = map(literal_eval, rated.splitlines())
    assert before[0] not in after
    for names in (before, after):
        assert films(names).eval("genre == 'animation' and year >= 2000").all()
    assert set(films(literal_eval(typed))["genre"]) == {"thriller"}
