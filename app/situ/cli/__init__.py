"""The `situ` command. Each command imports what it needs, so that `--help` is quick."""

import atexit
import gc
import os
import sys

import typer

from situ.cli import data, evaluating, lists, running, training
from situ.cli.output import say
from situ.errors import SituError

app = typer.Typer(
    help="Context-aware recommendations: import ratings, train a model, serve it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("import")(data.import_file)
app.command()(training.train)
app.command()(running.serve)
app.command()(running.worker)
app.command()(lists.recommend)
app.command()(lists.export)
app.command()(evaluating.evaluate)
app.command()(evaluating.tune)
app.command()(training.algorithms)
app.add_typer(training.models_app, name="models")
app.command()(data.sample)


def main() -> None:
    # The matrices are small. BLAS's threads would only spin on cores that requests need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # At the default, collecting slows every import.
    atexit.register(gc.freeze)
    try:
        app(prog_name="situ")
    except (SituError, OSError) as error:
        say(str(error), error=True)
        sys.exit(1)
