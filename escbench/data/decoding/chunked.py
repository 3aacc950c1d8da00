"""Formats whose header states the size of the samples: WAV, AIFF, CAF and their kin."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from escbench.data.decoding.content import NEARLY_ALL, TRUNCATED, Content, FilePart, Unusable

_STRAY = 512  # so few bytes behind the samples are not taken for more samples
_STREAMED = (0x7F, 0x80, 0xFF)  # the top byte of the size that a program writing to a pipe declares
_CHUNK_NAME = re.compile(rb"[ -~]{4}")
_TAG = re.compile(rb"\0?(ID3[\2-\4]|TAG|APETAGEX)")

ByteOrder = Literal["little", "big"]


class _Size(NamedTuple):
    """The field in a header that says how many bytes the samples take."""

    at: int
    width: int
    order: ByteOrder
    origin: int  # the place from which it counts

    def value(self, content: Content) -> int:
        return int.from_bytes(content.read(self.at, self.width), self.order)

    def repaired(self, part: FilePart) -> FilePart:
        """The part, with a header that says that the samples run to its end."""
        size = max(0, part.end - self.origin)
        if size >= 256**self.width:
            raise Unusable(
                "is larger than the 4 GB that its header can state. "
                "Convert it: ffmpeg -ignore_length 1 -i FILE FILE.flac"
            )
        return part._replace(repair=(self.at, size.to_bytes(self.width, self.order)))


def _checked(content: Content, part: FilePart, field: _Size) -> FilePart:
    """Compares the size that a header gives to the samples with the bytes that are there."""
    size, present = field.value(content), part.end - field.origin
    end = field.origin + size
    if size == present:
        return part
    if present < NEARLY_ALL * size:
        file_size = 8 + int.from_bytes(content.read(part.start + 4, 4), field.order)
        if file_size == part.end - part.start or size >> 8 * (field.width - 1) in _STREAMED:
            return field.repaired(part)
        raise Unusable(TRUNCATED)
    for at in (end, end + size % 2):  # not every writer pads a chunk to an even size
        if content.read(at, 4) == content.read(part.start, 4):
            return part._replace(end=at)
        if size and _is_metadata(content, at, field):
            return part
    is_padding = present - size <= _STRAY or content.is_blank_from(end)
    return part if size and is_padding else field.repaired(part)


def _is_metadata(content: Content, at: int, like: _Size) -> bool:
    head = content.read(at, 12)
    fits = at + like._replace(at=at + 4).value(content) <= content.size + _STRAY
    return bool(_TAG.match(head) or (_CHUNK_NAME.match(head) and fits))


@dataclass(frozen=True)
class Chunks:
    """A format made of named chunks, one of which holds the samples."""

    samples: bytes  # that chunk's name
    order: ByteOrder
    first: int = 12  # where the first chunk starts
    name_bytes: int = 4
    size_bytes: int = 4
    alignment: int = 2
    counts_header: bool = False  # whether a chunk's size includes its name and the size itself

    def __call__(self, content: Content, start: int) -> FilePart:
        part, at = FilePart(start, content.size, plain=True), start + self.first
        wide_size_at = None
        while _CHUNK_NAME.match(name := content.read(at, 4)):
            body = at + self.name_bytes + self.size_bytes
            origin = at if self.counts_header else body
            field = _Size(at + self.name_bytes, self.size_bytes, self.order, origin)
            if name == self.samples:
                field = field._replace(at=wide_size_at, width=8) if wide_size_at else field
                return _checked(content, part, field)
            if name == b"ds64":  # RF64 keeps the size of the samples here
                wide_size_at = body + 8
            elif name == b"fmt " and content.read(body, 2) == b"\x55\0":
                part = part._replace(plain=False)  # MP3, whose length libsndfile only guesses
            size = field.value(content)
            at = max(body, origin + size + -size % self.alignment)
        return part  # the decoder will say what is wrong


def au(content: Content, start: int) -> FilePart:
    origin = start + int.from_bytes(content.read(start + 4, 4))
    part = FilePart(start, content.size, plain=True)
    return _checked(content, part, _Size(start + 8, 4, "big", origin))
