"""The bytes of an audio file, its parts, and what can be wrong with them."""

import io
import os
from typing import IO, NamedTuple

NEARLY_ALL = 0.99  # of a declared length; writers are often a little out
SALVAGE = "Copy it again, or keep what can be read: ffmpeg -i FILE FILE.flac"
TRUNCATED, DAMAGED = f"is truncated. {SALVAGE}", f"is damaged. {SALVAGE}"
STEP = 1 << 18  # bytes searched at a time


class Unusable(Exception):
    """A fault in an audio file. Its text completes the sentence "The file ..."."""


class FilePart(NamedTuple):
    """The bytes of one recording. A file has several if others were appended to it."""

    start: int
    end: int
    plain: bool  # whether libsndfile, if it can open it, reads all of it
    repair: tuple[int, bytes] | None = None  # a place in its header, and what belongs there


class Content:
    """The bytes of an open file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.size = file, file.seek(0, os.SEEK_END)

    def read(self, at: int, count: int) -> bytes:
        self._file.seek(min(at, self.size))
        return self._file.read(count)

    def is_blank_from(self, start: int) -> bool:
        return not any(self.read(at, STEP).strip(b"\0") for at in range(start, self.size, STEP))

    def after_tags(self, at: int) -> int:
        """Where the ID3 tags that start at `at`, if any, end."""
        while (head := self.read(at, 10)).startswith((b"ID3", b"TAG")):
            size = sum(digit << 7 * place for place, digit in enumerate(reversed(head[6:])))
            at += 10 + size if head.startswith(b"ID3") else 128
        return at


class PartReader(io.RawIOBase):
    """A part as a file without a name, with its header repaired."""

    def __init__(self, content: Content, part: FilePart) -> None:
        self._content, self._part, self._at = content, part, part.start

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = (self._part.start, self._at, self._part.end)[whence]
        self._at = max(self._part.start, min(origin + offset, self._part.end))
        return self._at - self._part.start

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = bytearray(self._content.read(self._at, min(len(buffer), self._part.end - self._at)))
        if self._part.repair:
            place, replacement = self._part.repair
            for index, byte in enumerate(replacement, place - self._at):
                if 0 <= index < len(data):
                    data[index] = byte
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
