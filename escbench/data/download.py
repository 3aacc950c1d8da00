"""Fetch and unpack a dataset. Its folder appears only once it is whole and verified."""

import gzip
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import IO

from escbench.digest import digest, file_digest
from escbench.errors import UserError
from escbench.terminal import progress_bars, say

_may_download = ContextVar("may_download", default=True)


@dataclass(frozen=True)
class Archive:
    """A zip or tar file. Patterns are relative to its top folder, if it has just one.

    Hosts that pack on demand change an archive's bytes over time: check those by their contents.
    """

    url: str
    folder: str  # the name that it gets in the data folder
    megabytes: int
    md5: str = ""  # of the archive itself
    digests: Mapping[str, str] = field(default_factory=dict)  # pattern: digest of the files
    counts: Mapping[str, int] = field(default_factory=dict)  # pattern: number of files


def download(archive: Archive, root: Path) -> Path:
    """The archive's folder in `root`, downloaded first if it is not there."""
    from filelock import FileLock

    target = root / archive.folder
    if target.exists():
        return target
    if not _may_download.get():
        raise UserError(f"{archive.folder} is not in {root}.")
    staging = root / f".{archive.folder}.partial"
    try:
        root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(root / f".{archive.folder}.lock")
        lock.acquire()
    except OSError as error:
        raise UserError(
            f"{archive.folder} is not in {root}, and cannot be downloaded to it ({error.strerror})."
            " Set --data or ESCBENCH_DATA to a folder that holds it or that you can write to."
        ) from None
    try:
        if not target.exists():  # another command may have fetched it meanwhile
            _install(archive, staging, target)
    finally:
        lock.release()
    return target


@contextmanager
def without_downloads() -> Iterator[None]:
    """Inside, `download` refuses an archive that is not there already."""
    token = _may_download.set(False)
    try:
        yield
    finally:
        _may_download.reset(token)


def contents_digest(folder: Path, pattern: str) -> str:
    """A digest of the names and bytes of the matching files."""
    files = {file.relative_to(folder).as_posix(): file for file in folder.glob(pattern)}
    return digest({name: file_digest(file) for name, file in files.items() if file.is_file()})


def _install(archive: Archive, staging: Path, target: Path) -> None:
    """Fetch, check and unpack. After a failure `staging` keeps what came, unless it was wrong."""
    from escbench.data.fetch import FetchFailed, bytes_at, fetch

    packed, unpacked = staging / "archive", staging / "unpacked"
    say(f"Downloading {archive.folder} ({archive.megabytes:,} MB) to {target}")
    shutil.rmtree(unpacked, ignore_errors=True)  # left by a command that was killed
    try:
        unpacked.mkdir(parents=True)
        fetch(archive.url, packed, f"Downloading {archive.folder}", archive.megabytes * 10**6)
        _verified(archive, packed, unpacked).rename(target)
    except _Rejected as error:
        shutil.rmtree(staging)
        cause = str(error)
    except (FetchFailed, OSError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        if kept := bytes_at(packed):
            cause += f". The next try goes on from the {kept / 10**6:,.1f} MB in {staging}"
    else:
        shutil.rmtree(staging)
        return
    finally:
        shutil.rmtree(unpacked, ignore_errors=True)
    raise UserError(
        f"Could not download {archive.folder}: {cause}. Try again, or fetch {archive.url} yourself "
        f"and unpack it into {target.parent}. If you have a copy, give its path as the dataset, "
        "or set --data or ESCBENCH_DATA to the folder that holds it."
    )


def _verified(archive: Archive, packed: Path, unpacked: Path) -> Path:
    """Unpacks and checks the archive, and returns its top folder."""
    _expect("the archive's MD5", archive.md5 and file_digest(packed, "md5"), archive.md5)
    try:
        top = _unpack(packed, unpacked)
    except (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError):
        raise _Rejected("what arrived is not a whole zip or tar archive") from None
    for pattern, count in archive.counts.items():
        _expect(f"the number of {pattern}", len(list(top.glob(pattern))), count)
    for pattern, expected in archive.digests.items():
        _expect(f"the digest of {pattern}", contents_digest(top, pattern), expected)
    return top


class _Rejected(Exception):
    pass


def _expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise _Rejected(f"{what} is {found}, not {expected}")


def _unpack(packed: Path, folder: Path) -> Path:
    """Writes plain files only, so no link can lead a later member out of `folder`."""
    with progress_bars() as bars, bars.open(packed, "rb", description="Unpacking") as stream:
        for name, size, content in _members(stream):
            member = PureWindowsPath(name)  # knows both separators, and drives
            if member.anchor or ".." in member.parts:
                raise _Rejected(f"its member {name!r} would be written outside its folder")
            if size > shutil.disk_usage(folder).free:
                raise OSError(f"the disk has no room for its member {name!r}")
            if not member.parts or member.parts[0] == "__MACOSX" or member.name.startswith("._"):
                continue
            path = folder.joinpath(*member.parts)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                shutil.copyfileobj(content, file, 1 << 20)
    entries = list(folder.iterdir())
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else folder


def _members(stream: IO[bytes]) -> Iterator[tuple[str, int, IO[bytes]]]:
    is_zip = stream.read(2) == b"PK"
    stream.seek(0)
    if is_zip:
        with zipfile.ZipFile(stream) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    with zipped.open(entry) as content:
                        yield entry.filename, entry.file_size, content
    else:
        with tarfile.open(fileobj=stream) as tar:
            for member in tar:
                if member.isfile() and (extracted := tar.extractfile(member)):
                    yield member.name, member.size, extracted
