"""Create the schema."""

import time
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def key(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def required(name: str, kind: Any, index: bool = False) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, index=index)


def upgrade() -> None:
    create_data_tables()
    create_model_tables()


def create_data_tables() -> None:
    state = op.create_table(
        "state",
        key("id", sa.Integer),
        required("change", sa.BigInteger),
        sa.Column("scale_low", sa.Double),
        sa.Column("scale_high", sa.Double),
    )
    op.execute(state.insert().values(id=1, change=0))
    op.create_table("dimensions", key("name", NAME), sa.Column("kind", sa.Text))
    clustered: dict[str, Any] = {"sqlite_with_rowid": False}
    op.create_table("conditions", key("dimension", NAME), key("name", NAME), **clustered)
    op.create_table(
        "situations", key("id", sa.BigInteger), required("context", sa.JSON), **clustered
    )
    op.create_table(
        "ratings",
        key("user_id", NAME),
        key("item_id", NAME),
        key("situation_id", sa.BigInteger),
        sa.Column("rating", sa.Double),
        required("timestamp", sa.BigInteger),
        sa.Column("utc_offset", sa.SmallInteger),
        required("imported", sa.Boolean),
        required("change", sa.BigInteger),
        **clustered,
    )
    op.create_table(
        "events",
        key("user_id", NAME),
        key("id", sa.BigInteger),
        required("item_id", NAME),
        required("situation_id", sa.BigInteger),
        required("timestamp", sa.BigInteger),
        sa.Column("utc_offset", sa.SmallInteger),
        required("change", sa.BigInteger),
        **clustered,
    )
    op.create_table(
        "items",
        key("item_id", NAME),
        sa.Column("title", sa.Text),
        required("attributes", sa.JSON),
        required("hidden", sa.Boolean),
        required("change", sa.BigInteger, index=True),
    )
    op.create_table(
        "changed_users",
        key("user_key", sa.BigInteger),
        required("change", sa.BigInteger, index=True),
        **clustered,
    )
    op.create_table(
        "erasures",
        key("change", sa.BigInteger),
        required("user_key", sa.BigInteger, index=True),
        required("erased_at", sa.BigInteger),
    )
    op.create_table("imports", key("fingerprint", sa.BigInteger), required("length", sa.BigInteger))


def create_model_tables() -> None:
    models = op.create_table(
        "models",
        key("name", NAME),
        required("algorithm", sa.Text),
        required("parameters", sa.JSON),
        sa.Column("schedule", sa.Text),
        required("checked_at", sa.BigInteger),
        sa.Column("live", sa.Integer),
        required("held", sa.Boolean),
        required("last_version", sa.Integer),
    )
    default = {"name": "default", "algorithm": "fusion", "parameters": {}}
    now = time.time_ns() // 1000
    op.execute(models.insert().values(**default, checked_at=now, held=False, last_version=0))
    op.create_table(
        "versions",
        key("model", NAME),
        key("version", sa.Integer),
        required("folder", sa.Text),
        required("algorithm", sa.Text),
        required("revision", sa.Integer),
        required("parameters", sa.JSON),
        required("change", sa.BigInteger),
        required("data", sa.JSON),
        required("figures", sa.JSON),
        required("created_at", sa.BigInteger),
        required("seconds", sa.Double),
        required("was_live", sa.Boolean),
        sa.Column("problem", sa.Text),
    )
    op.create_table(
        "trainings",
        sa.Column("id", sa.Integer, primary_key=True),
        required("model", NAME),
        required("cause", sa.Text),
        sa.Column("algorithm", sa.Text),
        required("parameters", sa.JSON),
        required("status", sa.Text, index=True),
        sa.Column("reason", sa.Text),
        sa.Column("version", sa.Integer),
        required("attempts", sa.Integer),
        sa.Column("folder", sa.Text),
        sa.Column("lease_until", sa.BigInteger),
        required("created_at", sa.BigInteger),
        sa.Column("finished_at", sa.BigInteger),
        sqlite_autoincrement=True,
    )
    op.create_table("folders", key("name", NAME))
