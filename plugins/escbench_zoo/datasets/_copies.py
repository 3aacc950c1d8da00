"""Find a copy of a published dataset, however it was unpacked."""

import csv
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import escbench

# Reads the copy whose top folder is given, or returns None if that folder is no copy.
Reader = Callable[[Path], escbench.Dataset | None]

_DEPTH = 3  # Kaggle mounts at input/datasets/OWNER/NAME
_INNER = {"audio", "meta", "metadata", "44100", "16000"}


def search(root: Path, read: Reader) -> escbench.Dataset | None:
    """The copy at or below `root`."""
    return at(root, read) or next(filter(None, map(read, below(root))), None)


def fetch(root: Path, read: Reader, archive: escbench.Archive) -> escbench.Dataset:
    """A copy downloaded to `root`."""
    folder = escbench.download(archive, root)
    if dataset := read(folder):
        return dataset
    raise escbench.UserError(
        f"{folder} is not a whole copy of {archive.folder}. Move it away to have one downloaded."
    )


def at(path: Path, read: Reader) -> escbench.Dataset | None:
    """The copy that a user means by `path`: its folder, a wrapper, its audio folder or its CSV."""
    if path.is_file():
        if path.name.lower() not in ("esc50.csv", "urbansound8k.csv"):
            return None
        path = path.parent
    candidates = [path]
    while candidates[-1].name in _INNER:
        candidates.append(candidates[-1].parent)
    while len(inside := folders(path)) == 1 and len(candidates) <= _DEPTH:
        candidates.append(path := inside[0])
    return next(filter(None, map(read, candidates)), None)


def is_copy(path: Path, read: Reader, clips: int) -> bool:
    """A CSV file that was filtered or edited is the user's own manifest, whatever its name."""
    if not path.is_file():
        return at(path, read) is not None
    try:
        dataset = at(path, read)
    except escbench.UserError:
        return False
    return dataset is not None and len(dataset.clips) == clips


def folders(folder: Path) -> list[Path]:
    return [Path(entry) for entry in _visible(folder) if entry.is_dir()]


def files(folder: Path, suffix: str) -> list[Path]:
    return [Path(entry) for entry in _visible(folder) if entry.name.lower().endswith(suffix)]


def metadata(top: Path, subfolder: str, name: str) -> Path | None:
    tables = files(top / subfolder, ".csv") + files(top, ".csv")
    return next((table for table in tables if table.name.lower() == name), None)


def rows(table: Path, columns: tuple[str, ...], numbers: tuple[str, ...]) -> list[dict[str, str]]:
    """The rows of an official CSV file, in which `numbers` are columns of whole numbers."""
    with table.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        found = list(csv.DictReader(file, restval=""))
    whole = all(row.get(name) for row in found for name in columns + numbers)
    if not (found and whole and all(row[name].isdecimal() for row in found for name in numbers)):
        raise escbench.UserError(
            f"{table} is not the published file, in which every row has "
            f"{', '.join(columns + numbers)}. Restore it."
        )
    return found


def below(root: Path) -> Iterator[Path]:
    level = [root]
    for _ in range(_DEPTH):
        level = [child for folder in level for child in folders(folder)]
        yield from level


def _visible(folder: Path) -> list[os.DirEntry[str]]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return []
    return [entry for entry in entries if not entry.name.startswith((".", "__MACOSX"))]
