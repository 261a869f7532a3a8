"""Connections and transactions, and all that differs between SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, exc
from sqlalchemy.dialects import postgresql, sqlite

from situ.errors import InvalidInput, SituError, Unavailable
from situ.storage.tables import REVISION

Block = Any
"""Rows × columns, as a NumPy array of objects."""

_WAIT_SECONDS = 5
_ROWS_PER_INSERT = 500
_MIGRATION_LOCK = 0x73697475  # "situ"


class Database:
    """Hands out transactions. The functions of this package take one as `tx`."""

    def __init__(self, url: str) -> None:
        self.engine = _engine(url)
        self._sqlite = self.engine.name == "sqlite"

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A view of the database at one moment. It blocks nobody."""
        with self.connect() as tx:
            tx.exec_driver_sql(
                "BEGIN" if self._sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            )
            yield tx

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """The one write lock. What is done under it is durable when the block ends."""
        with self.connect() as tx:
            self.lock(tx)
            yield tx

    def lock(self, tx: Connection) -> None:
        tx.exec_driver_sql("BEGIN IMMEDIATE" if self._sqlite else "SELECT FROM state FOR UPDATE")

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as tx:
                yield tx
                tx.commit()
        except exc.DatabaseError as error:
            outage = type(error) in (exc.OperationalError, exc.DatabaseError)
            if not (outage or error.connection_invalidated):
                raise
            cause = str(error.orig).splitlines()[0].rstrip(".")
            raise Unavailable(f"The database is not available: {cause}.") from error

    def migrate(self) -> None:
        """Bring the schema up to date. Of several processes that start together, one does."""
        with self.connect() as tx:
            versions = sa.text("SELECT version_num FROM alembic_version")
            if sa.inspect(tx).has_table("alembic_version") and tx.scalar(versions) == REVISION:
                return
            from alembic import command, config, util  # Slow to import.

            settings = config.Config()
            settings.set_main_option("script_location", "situ.migrations:")
            if self._sqlite:
                self.lock(tx)
            else:
                tx.exec_driver_sql("SET LOCAL lock_timeout = 0")
                tx.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            settings.attributes["connection"] = tx
            try:
                command.upgrade(settings, "head")
            except util.CommandError:
                raise SituError(
                    "The database belongs to a newer release of situ or to another program."
                ) from None

    @contextmanager
    def staged(
        self, table: sa.Table, names: list[str], blocks: Iterable[Block]
    ) -> Iterator[Connection]:
        """Fill a temporary table by the fastest route, and only then take the write lock."""
        with self.connect() as tx:
            try:
                table.create(tx)
                if self._sqlite:
                    for schema in ("main", "temp"):
                        tx.exec_driver_sql(f"PRAGMA {schema}.cache_size = -262144")
                    tx.exec_driver_sql("BEGIN")
                self._copy(tx, table, names, blocks)
                tx.commit()
                self.lock(tx)
                yield tx
                tx.commit()
            finally:
                tx.invalidate()  # Closing the connection drops the table and the large cache.

    def _copy(
        self, tx: Connection, table: sa.Table, names: list[str], blocks: Iterable[Block]
    ) -> None:
        cursor: Any = tx.connection.cursor()
        target = f"{table.name} ({', '.join(names)})"
        try:
            if self._sqlite:
                marks = f"({', '.join('?' * len(names))})"
                for block in blocks:
                    for start in range(0, len(block), _ROWS_PER_INSERT):
                        rows = block[start : start + _ROWS_PER_INSERT]
                        values = ", ".join([marks] * len(rows))
                        cursor.execute(
                            f"INSERT INTO {target} VALUES {values}", rows.ravel().tolist()
                        )
            else:
                with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                    for row in (row for block in blocks for row in block.tolist()):
                        copy.write_row(row)
        except tx.dialect.loaded_dbapi.OperationalError as error:
            raise exc.OperationalError(None, None, error) from error


def insert(dialect: str, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can say what happens on a conflict."""
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def insert_new(tx: Connection, table: sa.Table, rows: Sequence[dict[str, Any]]) -> None:
    """Insert the rows whose keys are not there yet."""
    if rows:
        tx.execute(insert(tx.dialect.name, table).on_conflict_do_nothing(), rows)


def _engine(text: str) -> sa.Engine:
    # The threads bound the connections. A bound here would let blocked writers starve readers.
    options: dict[str, Any] = {"hide_parameters": True, "max_overflow": -1}
    with suppress(exc.ArgumentError, ValueError):
        url = sa.make_url(text)
        if url.get_backend_name() in ("postgres", "postgresql"):
            waits = {"connect_timeout": "3", "tcp_user_timeout": "10000"}
            url = url.set(drivername="postgresql+psycopg", query={**waits, **url.query})
            engine = sa.create_engine(url, pool_pre_ping=True, **options)
            sa.event.listen(engine, "connect", _prepare_postgresql)
            return engine
        if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
            arguments = {"timeout": _WAIT_SECONDS, "isolation_level": None}
            engine = sa.create_engine(url, connect_args=arguments, **options)
            sa.event.listen(engine, "connect", _prepare_sqlite)
            return engine
    raise InvalidInput(
        "SITU_DATABASE_URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME."
    )


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # The switch to WAL is kept in the file. It does not wait for a process that is making it too.
    with suppress(sqlite3.OperationalError):
        connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA journal_size_limit = 67108864")


def _prepare_postgresql(connection: Any, _: object) -> None:
    connection.execute(f"SET lock_timeout = '{_WAIT_SECONDS}s'")
    # A host that freezes while it holds the write lock must not keep it.
    connection.execute("SET idle_in_transaction_session_timeout = '2min'")
    connection.commit()
