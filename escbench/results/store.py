"""The results in one home folder: its result files, and the database that indexes them.

Listing runs must be instant, so pydantic and NumPy are imported only where a file is read.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import sqlalchemy as sa
from filelock import FileLock

from escbench.digest import digest
from escbench.errors import UserError
from escbench.files import write_atomically
from escbench.results import database, tables
from escbench.results.database import Indexed
from escbench.results.layout import RESULT, RunFiles, database_file, imported_folder, runs_folder
from escbench.results.portable import printable
from escbench.results.selection import Selector
from escbench.terminal import say

if TYPE_CHECKING:
    from escbench.results.entries import Entry
    from escbench.results.run import Run

Value = TypeVar("Value")


class Store:
    """A home's runs. Processes may share a home: each holds its lock to write or index."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.lock = FileLock(home / "results.lock")

    def save(self, run: Run) -> Run:
        """Store a local run, merged with its earlier folds and other hardware's latencies."""
        from escbench.results.reading import read_run

        path, stored = RunFiles(self.home, run.id).result, None
        with self.lock:
            with suppress(UserError):  # absent or damaged
                run = _merged(stored := read_run(path), run)
            if run != stored:
                write_atomically(path, run.model_dump_json())
                row = tables.runs.c.file == self._name(path)
                self._with_database(lambda connection: self._index(connection, [path], row))
        return run

    def add_imported(self, runs: Iterable[Run]) -> list[Run]:
        """Keep other people's runs, overwriting nothing. Returns those that were new."""
        added = []
        with self.lock:
            held = {each.file for each in self.listing()}
            for run in runs:
                answers = digest([[fold.fold, fold.clips, fold.predicted] for fold in run.folds])
                path = imported_folder(self.home) / f"{run.id}-{answers[:8]}.json"
                if (file := self._name(path)) not in held:
                    write_atomically(path, run.model_dump_json())
                    held.add(file)
                    added.append(run.model_copy(update={"imported": True}))
            self.listing()
        return added

    def runs(self, wanted: Callable[[Indexed], bool] = lambda _: True) -> list[Run]:
        """The runs, local and imported, the oldest first. Only the `wanted` files are read."""
        return self._load(list(filter(wanted, self.listing())))

    def of_design(self, design: str) -> list[Run]:
        """The runs, local and imported, that differ at most in their seed and their behaviour."""
        return self.runs(lambda each: each.design == design)

    def find(self, text: str) -> Run:
        """The run that an id, a unique prefix of one, or an unambiguous name selects."""
        return self._read(self.copies(text)[0].file)

    def find_entry(self, text: str, rival: str | None = None) -> Entry:
        """The entry that `text` selects: by name, by its id or by the id of one of its runs.

        An entry on a dataset and protocol that `rival` has run on too is preferred.
        """
        from escbench.results.entries import group_entries

        selector = self.selector()
        named = selector.one(text, "entry", rival or "")[0].summary
        members = [e for e in selector.in_scope(text) if e.summary["entry"] == named["entry"]]
        if not (entries := group_entries(self._load(members))):
            raise UserError(
                f"{printable(named['title'])} was trained under the {named['protocol']} protocol, "
                "which scores nothing. Name an entry that was tested."
            )
        return max(entries, key=lambda entry: named["id"] in [run.id for run in entry.runs])

    def find_seeds(self, text: str) -> list[Run]:
        """Like `find`, but a name or an entry's id selects each of that entry's seeds."""
        best: dict[str, Indexed] = {}
        for each in sorted(self.selector().one(text, "entry"), key=_preference):
            best.setdefault(each.summary["id"], each)
        return self._load(list(best.values()))

    def copies(self, text: str) -> list[Indexed]:
        """The files of the one run that `text` selects, the local one first."""
        return sorted(self.selector().one(text, "id"), key=_preference)

    def selector(self) -> Selector:
        return Selector(self.listing(), lambda each: self._read(each.file))

    def listing(self) -> list[Indexed]:
        """Every run, the oldest first, once the database agrees with the files."""
        if not self.home.is_dir():
            return []
        listing = self._with_database(self._list)
        return sorted(listing, key=lambda each: (each.summary["finished"], each.file))

    def _with_database(self, work: Callable[[sa.Connection], Value]) -> Value:
        """Do some work in one transaction. Trouble with the database never costs a result."""

        def attempt(path: Path | None) -> Value:
            with database.transaction(path) as connection:
                return work(connection)

        if not os.access(self.home, os.W_OK):
            return attempt(None)
        path = database_file(self.home)
        with self.lock:
            try:
                return attempt(path)
            except (sa.exc.DBAPIError, database.Damaged, UnicodeDecodeError) as error:
                if isinstance(error, sa.exc.DBAPIError) and not database.is_damage(error):
                    say(f"Cannot update {path}: {error.orig}. Reading the result files instead.")
                    return attempt(None)
            # Set aside and not deleted, in case it is another program's.
            aside = path.rename(f"{path}.damaged-{time.time_ns()}")
            say(f"{path} is damaged. Rebuilding it from the result files; it was moved to {aside}.")
            return attempt(path)

    def _list(self, connection: sa.Connection) -> list[Indexed]:
        local = runs_folder(self.home).glob(f"*/{RESULT}")
        imported = imported_folder(self.home).glob("[!.]*.json")
        self._index(connection, [*local, *imported], sa.true())
        return database.listing(connection)

    def _index(
        self, connection: sa.Connection, paths: list[Path], rows: sa.ColumnElement[bool]
    ) -> None:
        """Bring the `rows` of the table of runs in line with these files: add, renew and remove."""
        stamps = {self._name(path): _stamp(path) for path in paths if path.is_file()}
        query = sa.select(tables.runs.c.file, tables.runs.c.stamp).where(rows)
        known = {row.file: row.stamp for row in connection.execute(query)}
        database.remove(connection, [file for file in known if known[file] != stamps.get(file)])
        for file, stamp in stamps.items():
            if known.get(file) != stamp:
                try:
                    database.add(connection, file, stamp, self._read(file))
                except UserError as error:
                    say(f"{error} It is left out.")

    def _name(self, path: Path) -> str:
        return "/".join(path.parts[len(self.home.parts) :])

    def _read(self, file: str) -> Run:
        from escbench.results.reading import read_run

        path = self.home / file
        try:
            run = read_run(path)
        except UserError as error:
            raise UserError(f"Cannot use {path}: {error}.") from None
        return run.model_copy(update={"imported": path.parent == imported_folder(self.home)})

    def _load(self, listing: Sequence[Indexed]) -> list[Run]:
        from escbench.results.reading import share_datasets

        return share_datasets(self._read(each.file) for each in listing)


def _stamp(path: Path) -> str:
    stat = path.stat()
    return f"{stat.st_mtime_ns} {stat.st_size} {stat.st_ino}"


def _preference(copy: Indexed) -> tuple[bool, int]:
    return copy.summary["imported"], -len(copy.summary["folds"])


def _merged(old: Run, run: Run) -> Run:
    folds = {fold.fold: fold for fold in [*old.folds, *run.folds]}
    measured = {each.environment.hardware for each in run.latencies}
    others = [each for each in old.latencies if each.environment.hardware not in measured]
    return run.model_copy(
        update={"folds": [folds[k] for k in sorted(folds)], "latencies": others + run.latencies}
    )
