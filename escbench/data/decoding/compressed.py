"""Compressed formats: where a recording ends, and whether it was cut off before that."""

import re
import sys
import zlib

from escbench.data.decoding.content import (
    DAMAGED,
    NEARLY_ALL,
    STEP,
    TRUNCATED,
    Content,
    FilePart,
    Unusable,
)

MP3_FRAME = rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]"
_MP3_SIZE = re.compile(rb".{13,38}?(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]....(....)", re.S)
_FLAC_HEADER = re.compile(rb"fLaC[\0\x80]\0\0\x22")
_FLAC_SHORT_FRAME = re.compile(rb"\xff\xf8[\x60-\x7f].", re.S)
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_OGG_FIRST_PAGE, _OGG_LAST_PAGE = 2, 4
EBML_HEADER, _EBML_SEGMENT, _EBML_CLUSTER = b"\x1aE\xdf\xa3", b"\x18S\x80g", b"\x1fC\xb6u"


def unmeasured(content: Content, start: int) -> FilePart:
    return FilePart(start, content.size, plain=False)


def mp3(content: Content, start: int) -> FilePart:
    """Only the optional Xing or Info tag, in the first frame, states an MP3's size."""
    tag = _MP3_SIZE.match(content.read(start, 64))
    if not tag or not (size := int.from_bytes(tag[1])):
        return unmeasured(content, start)
    if content.size - start < NEARLY_ALL * size:
        raise Unusable(TRUNCATED)
    following = content.after_tags(start + size)
    if following >= content.size or re.match(MP3_FRAME, content.read(following, 2)):
        return FilePart(start, min(start + size, content.size), plain=True)
    return unmeasured(content, start)


def ogg(content: Content, start: int) -> FilePart:
    """A live recording may lack the mark of its last page, but it never ends inside a page."""
    at, flags = start, _OGG_FIRST_PAGE
    while (header := content.read(at, 27)).startswith(b"OggS") and len(header) == 27:
        if header[5] & _OGG_FIRST_PAGE and not flags & _OGG_FIRST_PAGE:
            return FilePart(start, at, plain=True)
        flags, segments = header[5], header[26]
        size = 27 + segments + sum(content.read(at + 27, segments))
        if at + size > content.size:
            raise Unusable(TRUNCATED)
        if not _has_right_checksum(content.read(at, size)):  # decoders would skip the page
            raise Unusable(DAMAGED)
        at += size
    if at < content.size and not flags & _OGG_LAST_PAGE:
        raise Unusable(TRUNCATED if len(header) < 27 else DAMAGED)
    return FilePart(start, at, plain=True)


def _has_right_checksum(page: bytes) -> bool:
    """Ogg's checksum is zlib's CRC with all bits in reverse order, and neither end inverted."""
    page = page.translate(_REVERSED_BITS)
    checksum = zlib.crc32(page[:22] + bytes(4) + page[26:], 0xFFFFFFFF) ^ 0xFFFFFFFF
    return checksum == int.from_bytes(page[22:26])


def flac(content: Content, start: int) -> FilePart:
    """libsndfile stops at the length in the header, so it gets only files that end there."""
    end = content.size
    for at in range(start + 1, content.size, STEP):
        if following := _FLAC_HEADER.search(content.read(at, STEP + 7)):
            end = at + following.start()
            break
    header = content.read(start, 26)
    frame_length, length = int.from_bytes(header[10:12]), int.from_bytes(header[21:]) % 2**36
    number, rest = divmod(length - 1, frame_length or 1)
    if not 0 <= number <= sys.maxunicode:
        return FilePart(start, end, plain=False)
    # A short last frame starts with its number, coded like UTF-8, and its length less one.
    label = chr(number).encode("utf-8", "surrogatepass") + rest.to_bytes(1 + (rest > 255))
    tail_start = max(start, end - STEP)
    tail = content.read(tail_start, end - tail_start)
    labels = (
        tail[sync.end() : sync.end() + len(label)] for sync in _FLAC_SHORT_FRAME.finditer(tail)
    )
    return FilePart(start, end, plain=rest + 1 < frame_length and label in labels)


def mp4(content: Content, start: int) -> FilePart:
    at = start
    while (header := content.read(at, 16))[4:8].isalnum():
        if header[4:8] == b"ftyp" and at > start:
            return FilePart(start, at, plain=False)
        size = int.from_bytes(header[:4])
        size = int.from_bytes(header[8:]) if size == 1 else size
        if size < 8:  # 0 means "up to the end"
            break
        at += size
        if at > content.size and header[4:8] in (b"moov", b"moof", b"mdat"):
            raise Unusable(TRUNCATED)
    return unmeasured(content, start)


def matroska(content: Content, start: int) -> FilePart:
    """Also WebM. A browser states no size for the segment and its clusters, only for each block."""
    at = start
    while len(header := content.read(at, 12)) > 1:  # Chrome's pieces end after a block's first byte
        if header.startswith(EBML_HEADER) and at > start:
            return FilePart(start, at, plain=False)
        # A number's leading zeros say how many bytes it takes.
        name_bytes = 9 - header[0].bit_length()
        size_bytes = 9 - int.from_bytes(header[name_bytes : name_bytes + 1]).bit_length()
        if name_bytes > 4 or size_bytes > 8:
            if content.is_blank_from(at):
                break
            raise Unusable(DAMAGED)
        unknown = (1 << 7 * size_bytes) - 1
        size = int.from_bytes(header[name_bytes : name_bytes + size_bytes]) & unknown
        at += name_bytes + size_bytes
        if size != unknown and at + size > content.size:
            raise Unusable(TRUNCATED)
        if not header.startswith((_EBML_SEGMENT, _EBML_CLUSTER)):
            at += size
    return unmeasured(content, start)
