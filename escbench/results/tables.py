"""The tables of results.db. After a change here it is rebuilt from the result files."""

from typing import Any

from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Integer, MetaData, Table, Text

metadata = MetaData()


def _owner(table: str) -> Column[Any]:
    reference = ForeignKey(f"{table}s.key", ondelete="CASCADE")
    return Column(table, Integer, reference, primary_key=True)


datasets = Table(
    "datasets",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("fingerprint", Text, nullable=False, unique=True),
    Column("classes", JSON, nullable=False),
)

clips = Table(
    "clips",
    metadata,
    _owner("dataset"),
    Column("clip", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("label", Integer, nullable=False),
    Column("fold", Integer, nullable=False),
    Column("recording", Text, nullable=False),
    sqlite_with_rowid=False,
)

runs = Table(
    "runs",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("file", Text, nullable=False, unique=True),  # relative to the home folder
    Column("stamp", Text, nullable=False),  # changes whenever the file does
    Column("id", Text, nullable=False),
    Column("entry", Text, nullable=False),
    Column("design", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("imported", Boolean, nullable=False),
    Column("accuracy", Float),
    Column("dataset", Integer, ForeignKey("datasets.key"), nullable=False),
    Column("summary", Text, nullable=False),  # JSON
    Column("checksum", Integer, nullable=False),  # of the columns that commands read back
)

predictions = Table(
    "predictions",
    metadata,
    _owner("run"),
    Column("fold", Integer, primary_key=True),
    Column("clip", Integer, primary_key=True),
    Column("predicted", Integer, nullable=False),
    Column("confidence", Float, nullable=False),
    sqlite_with_rowid=False,
)

curves = Table(
    "curves",
    metadata,
    _owner("run"),
    Column("fold", Integer, primary_key=True),
    Column("epoch", Integer, primary_key=True),
    Column("train_loss", Float, nullable=False),
    Column("train_accuracy", Float, nullable=False),
    Column("test_loss", Float),
    Column("test_accuracy", Float),
    Column("validation_accuracy", Float),
    sqlite_with_rowid=False,
)
