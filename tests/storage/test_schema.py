from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from situ.errors import InvalidInput, SituError
from situ.storage import tables
from situ.storage.database import Database


@pytest.mark.on_both
def test_the_migrations_build_the_declared_schema(database):
    with database.reading() as tx:
        built = MigrationContext.configure(tx)
        assert compare_metadata(built, tables.metadata) == []
        assert built.get_current_revision() == tables.REVISION


@pytest.mark.on_both
def test_concurrent_starts_migrate_once(site, database_url):
    with ThreadPoolExecutor(3) as pool:
        listings = list(pool.map(lambda _: site.json("models", "list"), range(3)))
    assert [[model["name"] for model in found["models"]] for found in listings] == [["default"]] * 3


@pytest.mark.on_both
def test_a_database_of_a_later_release_is_refused(database):
    with database.writing() as tx:
        tx.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(SituError, match="newer release"):
        database.migrate()


@pytest.mark.parametrize("url", ["mysql://me:secret@host/db", "sqlite://", "secret"])
def test_an_unusable_url_is_refused_without_being_shown(url):
    with pytest.raises(InvalidInput, match="SITU_DATABASE_URL") as refused:
        Database(url)
    assert "secret" not in str(refused.value)
