"""The commands, as real processes."""

import socket
import subprocess
import sys
from importlib.metadata import version

import pandas as pd
import pytest
from typer.testing import CliRunner

from situ.cli import app
from situ.cli.output import print_table


@pytest.mark.drill
def test_from_a_file_to_lists_and_back(site, sample_files):
    ratings, films = sample_files
    assert "Would store" in site.run("import", ratings, "--dry-run").stdout
    imported = site.json("import", ratings)
    assert imported["stored"] == imported["rows"] == len(pd.read_csv(ratings))
    site.run("import", films, "--items")
    assert "does not learn" in site.run("train", "--algorithm", "mean", "--set", "damping=2").stdout
    assert site.json("train", "--algorithm", "popular")["version"] == 2

    asked = ["-c", "companion=kids", "-n", 3, "--filter", 'year={"min": 2000}']
    answer = site.json("recommend", "ana", *asked)
    site.run("export", "lists.parquet", "--lists", "-c", "companion=alone", *asked)
    lists = pd.read_parquet(site.folder / "lists.parquet")
    assert len(lists) == 200 * 2 * 3
    hers = lists[(lists["user"] == "ana") & (lists["context.companion"] == "kids")]
    assert hers[["item", "score"]].to_dict("records") == answer["items"]

    assert site.json("models", "rollback")["live"] == 1
    assert "held by a rollback" in site.run("models", "list").stdout
    assert site.json("models", "promote")["live"] == 2


def test_algorithms_are_listed_with_their_parameters(site):
    found = {one["name"]: one for one in site.json("algorithms")}
    assert (found["popular"]["rates"], found["popular"]["reorders"]) == (False, True)
    assert found["camf-ci"]["parameters"]["factors"]["description"]


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["import", "absent.csv"], {}, "absent.csv"),
        (["train", "--set", "factors"], {}, "NAME=VALUE"),
        (["train", "--model", "../x"], {}, "name"),
        (["train"], {}, "nothing to learn from"),
        (["recommend", "ana"], {}, "situ train"),
        (["serve", "--host", "192.0.2.1"], {}, "SITU_API_KEY"),
        (["serve"], {"read_key": " "}, "SITU_READ_KEY"),
        (["serve", "--workers", 2], {"schedule": "hourly"}, "SITU_SCHEDULE"),
        (["serve", "--workers", 2], {"database_url": "sqlite:///absent/x.db"}, "database"),
    ],
)
def test_a_failure_is_one_sentence_that_names_the_cause(site, arguments, settings, cause):
    lines = [
        line
        for line in site.run(*arguments, status=1, **settings).stderr.splitlines()
        if line[-1] != "…"
    ]
    assert len(lines) == 1
    assert cause in lines[0]


def test_the_version_is_printed():
    assert CliRunner().invoke(app, ["--version"]).output == f"situ {version('situ')}\n"


def test_trainings_are_cancelled_and_models_deleted(api, monkeypatch):
    def situ(*arguments):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    monkeypatch.setenv("SITU_DATABASE_URL", api.settings.database_url)
    monkeypatch.setenv("SITU_MODELS", api.settings.models)
    api.rate("ana", "tea", 3)
    api.train("mean", model="trial")
    folder = api.live_folder("trial")
    situ("trainings", "cancel", str(api.ok("POST", "/v1/trainings")["id"]))
    assert "cancelled" in situ("trainings", "list")
    situ("models", "delete", "trial")
    assert ("trial" in situ("models", "list"), folder.exists()) == (False, False)


def test_a_port_in_use_is_named(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert str(port) in site.run("serve", "--port", port, status=1).stderr


def test_users_text_is_neither_markup_nor_terminal_codes(capsys):
    print_table(["item"], [["[bold]x[/]\x1b[2J"]])
    assert r"[bold]x[/]\x1b[2J" in capsys.readouterr().out


def test_help_imports_nothing_heavy():
    code = "import situ.cli, sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "numba", "fastapi", "sqlalchemy"} & set(loaded)
