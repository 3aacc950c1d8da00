"""results.db: an index of the result files, with every prediction. The files are the originals."""

from __future__ import annotations

import json
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import count, repeat
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import sqlalchemy as sa

from escbench.results import tables
from escbench.results.summary import Summary, summary

if TYPE_CHECKING:
    from escbench.results.dataset_record import DatasetRecord
    from escbench.results.run import Run


_FIRST_TABLES = {"runs", "predictions", "clips"}  # every release's database has these
_CURVE_COLUMNS = attrgetter(*tables.curves.columns.keys()[2:])


class Indexed(NamedTuple):
    """A stored run as the database lists it, without its predictions."""

    file: str
    model: str
    design: str
    summary: Summary


class Damaged(Exception):
    """A row is not what was written."""


@contextmanager
def transaction(path: Path | None) -> Iterator[sa.Connection]:
    """One transaction on a database with today's tables. With no path it is held in memory.

    The journal stays SQLite's default, because WAL fails on a cluster's shared disk.
    """
    url = sa.URL.create("sqlite", database=str(path) if path else None)
    engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args={"timeout": 60})
    with engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA foreign_keys = ON")
        connection.exec_driver_sql("PRAGMA auto_vacuum = FULL")  # deleting a run frees its space
        connection.exec_driver_sql("BEGIN")  # sqlite3 would leave new tables outside of it
        _renew_if_outdated(connection)
        yield connection
        connection.commit()


def is_damage(error: Exception) -> bool:
    """Whether the database's content is at fault, and not the disk or a lock."""
    code = getattr(getattr(error, "orig", None), "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def _renew_if_outdated(connection: sa.Connection) -> None:
    """Replace tables that another version of escbench made. The store then fills the new ones."""
    if connection.exec_driver_sql("PRAGMA user_version").scalar() == _code_version():
        return
    if set(sa.inspect(connection).get_table_names()) >= _FIRST_TABLES:
        tables.metadata.drop_all(connection)
    tables.metadata.create_all(connection, checkfirst=False)
    connection.exec_driver_sql(f"PRAGMA user_version = {_code_version()}")


@cache
def _code_version() -> int:
    """Changes with any module that decides what the rows hold."""
    here = Path(__file__).parent
    files = sorted([*here.rglob("*.py"), *here.with_name("protocols").glob("*.py")])
    return zlib.crc32(b"".join(file.read_bytes() for file in files)) >> 1


def listing(connection: sa.Connection) -> list[Indexed]:
    row, found = tables.runs.c, []
    query = sa.select(row.checksum, row.file, row.model, row.design, row.summary)
    for checksum, file, model, design, text in connection.execute(query):
        if checksum != _checksum(file, model, design, text):
            raise Damaged
        found.append(Indexed(file, model, design, json.loads(text)))
    return found


def _checksum(*columns: object) -> int:
    return zlib.crc32("".join(map(str, columns)).encode(errors="replace"))


def add(connection: sa.Connection, file: str, stamp: str, run: Run) -> None:
    from escbench.results.settings import design_id

    model, design = run.settings.model.name, design_id(run.settings, run.dataset)
    text = json.dumps(summary(run))
    row = {
        "file": file,
        "stamp": stamp,
        "id": run.id,
        "entry": run.entry,
        "design": design,
        "model": model,
        "imported": run.imported,
        "accuracy": run.accuracy,
        "dataset": _dataset_key(connection, run.dataset),
        "summary": text,
        "checksum": _checksum(file, model, design, text),
    }
    key = connection.execute(tables.runs.insert(), row).lastrowid
    predictions: list[tuple[Any, ...]] = []
    curves: list[tuple[Any, ...]] = []
    for fold in run.folds:
        predictions += zip(
            repeat(key), repeat(fold.fold), fold.clips, fold.predicted, fold.confidence
        )
        curves += ((key, fold.fold, *_CURVE_COLUMNS(point)) for point in fold.curve)
    _insert(connection, tables.predictions, predictions)
    _insert(connection, tables.curves, curves)


def remove(connection: sa.Connection, files: Sequence[str]) -> None:
    if files:
        one = tables.runs.delete().where(tables.runs.c.file == sa.bindparam("gone"))
        connection.execute(one, [{"gone": file} for file in files])
        unused = tables.datasets.c.key.not_in(sa.select(tables.runs.c.dataset))
        connection.execute(tables.datasets.delete().where(unused))


def _dataset_key(connection: sa.Connection, dataset: DatasetRecord) -> int:
    table, fingerprint = tables.datasets, dataset.fingerprint
    key = connection.scalar(sa.select(table.c.key).where(table.c.fingerprint == fingerprint))
    if key is None:
        row = {"fingerprint": fingerprint, "classes": dataset.classes}
        key = connection.execute(table.insert(), row).lastrowid
        columns = dataset.clips, dataset.labels, dataset.folds, dataset.groups
        _insert(connection, tables.clips, list(zip(repeat(key), count(), *columns)))
    return int(key)


def _insert(connection: sa.Connection, table: sa.Table, rows: list[tuple[Any, ...]]) -> None:
    """Hand tuples straight to the driver, which is several times as fast as a dict a row."""
    if rows:
        statement = table.insert().prefix_with("OR REPLACE").compile(connection)
        connection.exec_driver_sql(str(statement), rows)
