"""Facts about many audio files, found on every core and remembered until a file changes."""

import base64
import json
import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path

import loky
import xxhash

from escbench.data import audio, decoding, landmarks
from escbench.data.audio import BadAudio, Sound
from escbench.digest import digest
from escbench.files import write_atomically
from escbench.registry.source import digest_files
from escbench.terminal import progress_bars

# File times are coarse: a file this fresh could change again and keep the same ones.
SETTLED_NS = 2_000_000_000
_BATCH = 16


@dataclass(frozen=True)
class FileFacts:
    content: str = ""  # digest of the file's bytes
    sound: Sound | None = None  # if it was decoded
    fault: str = ""
    landmarks: bytes = b""  # if it was decoded


Memo = dict[str, tuple[str, FileFacts]]  # by path: the file's stamp, and its facts


def survey(paths: Sequence[Path], cache: Path, decode: bool) -> list[FileFacts]:
    """The facts of each path. Without `decode`, files are only hashed."""
    sources = [Path(audio.__file__), Path(landmarks.__file__)]
    decoder = digest_files([*sources, *sorted(Path(decoding.__file__).parent.glob("*.py"))])
    file = cache / "surveys" / f"{digest([decoder, str(paths[0].parent)])}.json"
    memo = _recall(file)
    stamps = {name: _stamp(path) for name, path in {str(path): path for path in paths}.items()}
    stale = [
        name
        for name, stamp in stamps.items()
        if name not in memo or memo[name][0] != stamp or (decode and not memo[name][1].sound)
    ]
    if stale:
        fresh = _examine_all(list(map(Path, stale)), decode)
        memo |= {name: (stamps[name], facts) for name, facts in zip(stale, fresh, strict=True)}
        _remember(file, memo)
    found = [memo[str(path)][1] for path in paths]
    # What an earlier, deeper survey happened to find must not change the answer.
    return found if decode else [FileFacts(each.content, fault=each.fault) for each in found]


def _stamp(path: Path) -> str:
    """Changes whenever the file does. It is empty for a file that must not be remembered."""
    try:
        stat = path.stat()
    except (OSError, ValueError):
        return ""
    if time.time_ns() - stat.st_ctime_ns < SETTLED_NS:
        return ""
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino} {path}"


def _examine_all(paths: Sequence[Path], decode: bool) -> list[FileFacts]:
    batches = [paths[start : start + _BATCH] for start in range(0, len(paths), _BATCH)]
    pool = ThreadPoolExecutor(loky.cpu_count())
    try:
        with progress_bars() as bars:
            done = pool.map(lambda batch: [_examine(path, decode) for path in batch], batches)
            tracked = bars.track(done, len(batches), description="Reading audio")
            return [facts for batch in tracked for facts in batch]
    finally:
        pool.shutdown(cancel_futures=True)


def _examine(path: Path, decode: bool) -> FileFacts:
    finder = landmarks.Finder()
    try:
        # Decoding is also what explains a file that cannot be read.
        wanted = decode or not os.access(path, os.R_OK)
        sound = audio.sound_of(path, finder.listen) if wanted else None
    except BadAudio as error:
        return FileFacts(fault=error.fault)
    with path.open("rb", buffering=0) as file:
        content = file_digest(file, xxhash.xxh3_128).hexdigest()
    return FileFacts(content, sound, landmarks=finder.finish())


def _recall(file: Path) -> Memo:
    try:
        return {
            name: (stamp, FileFacts(content, sound and Sound(**sound), "", base64.b64decode(marks)))
            for name, stamp, content, sound, marks in json.loads(file.read_bytes())
        }
    except (OSError, ValueError, TypeError):
        return {}


def _remember(file: Path, memo: Memo) -> None:
    rows = [
        (name, stamp, facts.content, facts.sound and vars(facts.sound), _as_text(facts.landmarks))
        for name, (stamp, facts) in memo.items()
        if stamp and not facts.fault
    ]
    with suppress(OSError):  # it only saves time
        write_atomically(file, json.dumps(rows))


def _as_text(octets: bytes) -> str:
    return base64.b64encode(octets).decode()
