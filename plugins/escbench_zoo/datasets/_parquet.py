"""Copies in Parquet files, as Hugging Face serves them. They are unpacked into the cache once."""

import csv
import hashlib
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import escbench
from escbench_zoo.datasets import _copies

_ROWS_AT_A_TIME = 32
_PLAIN_PATH = re.compile(r"(\w[\w-]*/)+\w[\w-]*\.wav", re.ASCII)


@dataclass(frozen=True)
class Layout:
    """How to turn a Parquet copy back into the official release."""

    table: str  # the name of the official CSV file
    columns: tuple[str, ...]  # by which a copy is known, beside `audio`
    path: str  # of a clip, with its columns in braces
    complete: Callable[[dict[str, str]], dict[str, str]] = dict  # gives the CSV file's row


def shards(path: Path, layout: Layout) -> list[Path]:
    """The files of the copy that a user means by `path`: its folder, `data` or one of the files."""
    folder = path.parent if path.suffix == ".parquet" else path
    files = _copies.files(folder, ".parquet") or _copies.files(folder / "data", ".parquet")
    if not files:
        return []
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        return []
    try:
        names = parquet.read_schema(files[0]).names
    except (ArrowException, OSError):
        return []
    return files if {"audio", *layout.columns} <= set(names) else []


def search(
    root: Path, cache: Path, layout: Layout, read: _copies.Reader
) -> escbench.Dataset | None:
    """The copy at or below `root`."""
    for folder in [root, *_copies.below(root)]:
        if files := shards(folder, layout):
            if dataset := read(_unpacked(files, cache / "unpacked", layout)):
                return dataset
            raise escbench.UserError(f"{folder} is not a whole copy. Fetch all of its files.")
    return None


def _unpacked(files: list[Path], cache: Path, layout: Layout) -> Path:
    from filelock import FileLock

    stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    top = cache / hashlib.sha256(ascii(stamps).encode()).hexdigest()[:16]
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(top.with_suffix(".lock")):
        if not top.exists():
            staging = top.with_suffix(".partial")
            try:
                _write(files, staging, layout)
                staging.rename(top)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    return top


def _write(files: list[Path], top: Path, layout: Layout) -> None:
    rows = []
    for file in files:
        for stored, content in _clips(file, layout):
            rows.append(row := layout.complete(stored))
            if not _PLAIN_PATH.fullmatch(name := layout.path.format_map(row)):
                raise escbench.UserError(f"{file} has a clip named {name!r}. Fetch another copy.")
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_bytes(content)
    top.mkdir(exist_ok=True)
    with (top / layout.table).open("w", encoding="utf-8", newline="") as table:
        writer = csv.DictWriter(table, sorted({key for row in rows for key in row}))
        writer.writeheader()
        writer.writerows(rows)


def _clips(file: Path, layout: Layout) -> Iterator[tuple[dict[str, str], bytes]]:
    """Each row's columns, and the bytes of its audio file."""
    from pyarrow import ArrowException, parquet

    try:
        with parquet.ParquetFile(file) as shard:
            for batch in shard.iter_batches(_ROWS_AT_A_TIME, columns=["audio", *layout.columns]):
                for row in batch.to_pylist():
                    audio = row.pop("audio")
                    content = audio.get("bytes") if isinstance(audio, dict) else audio
                    if not isinstance(content, bytes):
                        raise escbench.UserError(
                            f"{file} does not hold the audio files themselves. Fetch another copy."
                        )
                    yield {key: str(value) for key, value in row.items()}, content
    except (ArrowException, OSError) as error:
        raise escbench.UserError(f"{file} is damaged ({error}). Fetch it again.") from None
