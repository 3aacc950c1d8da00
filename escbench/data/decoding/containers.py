"""Where the audio lies in a file, and whether all of it is there.

Decoders believe a header that was never finished, stop where two files were joined, and often say
nothing of a file that was cut off. So the container's structure is read first, which is quick.
"""

import re
from collections.abc import Callable, Iterator

from escbench.data.decoding import compressed
from escbench.data.decoding.chunked import Chunks, au
from escbench.data.decoding.content import TRUNCATED, Content, FilePart, Unusable

Measure = Callable[[Content, int], FilePart]  # finds the part that starts at a place

_SIGNATURES: dict[bytes, Measure] = {
    rb"(RIFF|RF64)....WAVE": Chunks(b"data", "little"),
    rb"RIFX....WAVE": Chunks(b"data", "big"),
    rb"FORM....AIF": Chunks(b"SSND", "big"),
    rb"caff": Chunks(b"data", "big", first=8, size_bytes=8, alignment=1),
    rb"riff\.": Chunks(b"data", "little", 40, 16, size_bytes=8, alignment=8, counts_header=True),
    rb"\.snd": au,
    rb"OggS": compressed.ogg,
    compressed.MP3_FRAME: compressed.mp3,
    rb"....ftyp": compressed.mp4,
    compressed.EBML_HEADER: compressed.matroska,
    rb"fLaC": compressed.flac,
}
_FORMATS = [(re.compile(signature, re.S), measure) for signature, measure in _SIGNATURES.items()]


def parts(content: Content) -> Iterator[FilePart]:
    """A file's recordings, in order. Raises `Unusable` at one that is cut off or damaged."""
    start = content.after_tags(0)
    if start > content.size:
        raise Unusable(TRUNCATED)
    measure: Measure | None = _format_at(content, start) or compressed.unmeasured
    while measure:
        part = measure(content, start)
        yield part
        if part.end == content.size:
            return
        start = content.after_tags(part.end)
        measure = _format_at(content, start)


def _format_at(content: Content, at: int) -> Measure | None:
    head = content.read(at, 12)
    return next((measure for signature, measure in _FORMATS if signature.match(head)), None)
