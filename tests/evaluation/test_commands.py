import json
import shlex

import pytest
import typer
from typer.testing import CliRunner

import situ
from situ.cli.evaluating import evaluate, tune
from situ.cli.options import parse_assignments
from tests.planted import two_tastes

RATINGS = two_tastes(users=20)


@pytest.fixture
def run(tmp_path):
    app = typer.Typer()
    app.command()(evaluate)
    app.command()(tune)
    names = {"user": "who", "mood": "[bold]mood"}
    RATINGS.rename(columns=names).to_csv(tmp_path / "r.csv", sep=";", index=False)

    def invoke(line):
        command, *options = shlex.split(line)
        words = [command, str(tmp_path / "r.csv"), "--user", "who", "--jobs", "1", *options]
        return CliRunner().invoke(app, words, catch_exceptions=False)

    return invoke


def test_json_holds_the_librarys_figures_and_nothing_else(run):
    result = run("evaluate --algorithm mean --folds 2 --n 5 --set liked=4 --set damping=3 --json")
    expected = situ.evaluate(RATINGS, "mean", folds=2, n=5, liked=4, damping=3).mean
    printed = json.loads(result.stdout)
    assert {a["name"]: a["mean"]["ndcg"] for a in printed["algorithms"]} == dict(expected["ndcg"])
    assert "user from 'who'" in result.stderr


def test_the_table_has_the_baseline_the_spread_and_the_test(run, tmp_path):
    shown = run(f"evaluate --algorithm popular --folds 2 --chart '{tmp_path}/c.png'").stdout
    assert all(text in shown for text in ("biased-mf (baseline)", " ±0.", "popular minus"))
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")


def test_the_context_report_shows_names_as_they_are(run):
    assert "[bold]mood" in run("evaluate --algorithm popular --context-report --first 1").stdout


def test_tune_prints_the_command_that_trains_its_result(run):
    line = "tune --algorithm mean --trials 3 --first 1 --liked 4 --set 'dimensions=[\"weather\"]'"
    words = shlex.split(run(line).stdout.splitlines()[-1])
    assert words[:4] == ["situ", "train", "--algorithm", "mean"]
    parameters = parse_assignments(words[5::2])
    assert parameters == json.loads(run(line + " --json").stdout)["parameters"]
    assert (parameters["liked"], parameters["dimensions"]) == (4, ["weather"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evaluate --kind weather=colour", "--kind takes"),
        ("evaluate --chart c.doc", "must end in"),
        ("evaluate --algorithm mean,popular --context-report", "one algorithm"),
        ("evaluate --algorithm mean --set jobs=2", "no parameter 'jobs'"),
        ("tune --algorithm best", "no algorithm 'best'"),
    ],
)
def test_bad_options_are_refused_in_a_sentence(run, line, message):
    with pytest.raises(situ.SituError, match=message):
        run(line)
