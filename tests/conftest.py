import gc
import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from situ.data.samples import cinema
from situ.settings import Settings
from situ.storage.database import Database
from situ.testing.planted import two_tastes
from tests.postgresql import PostgreSQL
from tests.processes import Site
from tests.service import Api


def pytest_collection_finish():
    """The collector would otherwise walk every library and test again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def datasets():
    """The folder of public research data, which the project may not carry."""
    if not os.environ.get("SITU_DATASETS"):
        pytest.skip("SITU_DATASETS names no folder of real data")
    return Path(os.environ["SITU_DATASETS"]).resolve()


@pytest.fixture(scope="session")
def postgresql():
    if not os.environ.get("SITU_TEST_POSTGRESQL"):
        pytest.skip("SITU_TEST_POSTGRESQL names no folder of PostgreSQL programs")
    server = PostgreSQL(os.environ["SITU_TEST_POSTGRESQL"])
    server.start()
    yield server
    server.remove()


@pytest.fixture
def database_url(request, tmp_path):
    """An empty database: SQLite or, in a test marked `on_both`, each kind in turn."""
    if getattr(request, "param", "sqlite") == "sqlite":
        return f"sqlite:///{tmp_path / 'situ.db'}"
    return request.getfixturevalue("postgresql").new_database()


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("on_both"):
        metafunc.parametrize("database_url", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture
def database(database_url):
    database = Database(database_url)
    database.migrate()
    yield database
    database.close()


@pytest.fixture
def site(tmp_path, database_url):
    site = Site(tmp_path, database_url)
    yield site
    site.close()


@pytest.fixture(scope="session")
def sample_files(tmp_path_factory):
    """The synthetic sample, as the paths of its ratings and its films."""
    folder = tmp_path_factory.mktemp("sample")
    cinema.ratings().to_csv(folder / "ratings.csv", index=False)
    cinema.films().to_csv(folder / "films.csv", index=False)
    return folder / "ratings.csv", folder / "films.csv"


@pytest.fixture
def make_api(database, database_url, tmp_path):
    """Starts the service in this process, with any settings. All share one database."""
    with ExitStack() as running:

        def make(**settings):
            place = {"database_url": database_url, "models": str(tmp_path / "models")}
            return running.enter_context(Api(Settings(**place | settings)))

        yield make


@pytest.fixture
def api(make_api):
    return make_api()


@pytest.fixture
def served(api):
    """The default algorithm on the planted ratings."""
    api.load(two_tastes(users=30))
    api.train()
    return api
