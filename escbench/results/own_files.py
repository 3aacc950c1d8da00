"""The files that escbench itself wrote, known by their exact names. Nothing else is ever listed.

The home and cache folders are the user's choice, and may hold other things.
"""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from escbench.results.layout import (
    EVALUATION,
    FOLD_FILE,
    LOCAL,
    RESPONSE,
    RESULT,
    RUN_FOLDER,
    RunFiles,
    database_file,
    imported_evaluations,
    imported_folder,
    runs_folder,
)

Use = Literal["results", "weights", "checkpoints", "cache"]

_PARTIAL = re.compile(r"\.(?P<name>.+)\.[0-9a-f]{32}\.partial")  # left by a killed writer
_IMPORTED = re.compile(r"[0-9a-f]{16}-[0-9a-f]{8}\.json")
_EVALUATION = re.compile(r"[0-9a-f]{16}(-[0-9a-f]{16})*" + re.escape(EVALUATION))
_CACHED = re.compile(r"(?P<key>[0-9a-f]{16})\.(f32|json|npz)")
_USES: dict[str, Use] = {"safetensors": "weights", "unfinished": "checkpoints"}


@dataclass(frozen=True)
class OwnFile:
    """A file, or the folder of an unfinished fold, a Slurm submission or an unpacked dataset."""

    path: Path
    use: Use
    run: str | None = None  # the id of the local run that it belongs to
    lock: Path | None = None  # held by whoever is writing it

    @property
    def size(self) -> int:
        total = 0
        for path in self.path.rglob("*") if self._is_folder else [self.path]:
            try:
                total += path.lstat().st_size
            except FileNotFoundError:  # a running fold replaced it
                continue
        return total

    def delete(self) -> None:
        if self._is_folder:
            shutil.rmtree(self.path)
        else:
            self.path.unlink(missing_ok=True)

    @property
    def _is_folder(self) -> bool:
        may_be = self.use == "checkpoints" or self.path.parent.name == "unpacked"
        return may_be and self.path.is_dir() and not self.path.is_symlink()


def slurm_folder(home: Path) -> Path:
    """Where each submission gets a folder of scripts and logs."""
    return home / "slurm"


def slurm_lock(submission: Path) -> Path:
    """Held while a command waits for the submission's jobs."""
    return submission / "submission.lock"


def home_items(home: Path) -> Iterator[OwnFile]:
    for folder in runs_folder(home).glob("*"):
        if RUN_FOLDER.fullmatch(folder.name):
            yield from run_items(RunFiles(home, folder.name))
    for path in imported_folder(home).glob("*"):
        if _IMPORTED.fullmatch(path.name):
            yield OwnFile(path, "results")
    yield from imported_evaluation_items(home)
    for folder in slurm_folder(home).glob("*"):
        if RUN_FOLDER.fullmatch(folder.name):
            yield OwnFile(folder, "checkpoints", lock=slurm_lock(folder))
    yield OwnFile(database_file(home), "results")


def imported_evaluation_items(home: Path, run: str = "") -> Iterator[OwnFile]:
    """The evaluation files of the imported run with this id, or of all imported runs."""
    for path in imported_evaluations(home).glob(f"{run}*"):
        if _EVALUATION.fullmatch(path.name):
            yield OwnFile(path, "results")


def run_items(files: RunFiles) -> Iterator[OwnFile]:
    for path in files.folder.glob("*"):
        partial = _PARTIAL.fullmatch(path.name)
        name = partial["name"] if partial else path.name
        if fold := FOLD_FILE.fullmatch(name):
            use = "checkpoints" if partial else _USES.get(fold["kind"], "results")
            yield OwnFile(path, use, files.id, files.lock(int(fold["fold"])))
        elif _EVALUATION.fullmatch(name) or name in (RESULT, RESPONSE, LOCAL, "run.lock"):
            yield OwnFile(path, "results", files.id)


def cache_items(cache: Path) -> Iterator[OwnFile]:
    for path in (cache / "unpacked").glob("[0-9a-f]" * 16):
        yield OwnFile(path, "cache", lock=path.with_suffix(".lock"))
    for folder in ("features", "surveys"):
        for path in (cache / folder).glob("*"):
            partial = _PARTIAL.fullmatch(path.name)
            if cached := _CACHED.fullmatch(partial["name"] if partial else path.name):
                yield OwnFile(path, "cache", lock=path.with_name(f"{cached['key']}.lock"))
