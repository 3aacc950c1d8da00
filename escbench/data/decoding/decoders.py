"""The two decoders: libsndfile for the files that it reads whole, and PyAV for all others."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import soundfile

from escbench.data.decoding.containers import parts
from escbench.data.decoding.content import (
    DAMAGED,
    NEARLY_ALL,
    SALVAGE,
    Content,
    PartReader,
    Unusable,
)

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream, Packet
    from av.container import InputContainer

MAX_HOURS = 6
TOO_LONG = f"is longer than the limit of {MAX_HOURS} hours. Split it"

_BLOCK = 1 << 20  # samples read at a time, over all channels
_GATHERED = 1 << 16  # PyAV's short frames are joined into blocks of this length
_UNKNOWN_LENGTH = 2**63 - 1
_LOSSLESS = ("flac", "wv", "ape")
_STATE_THEIR_LENGTH = (*_LOSSLESS, "mov", "matroska", "asf")  # of others, FFmpeg may guess it
# FFmpeg also reads playlists and scripts, which name other files or addresses. It is given bytes
# without a name, these formats alone, and no way to open anything else.
_ONE_FILE_ONLY = {
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,ircam,matroska,mov,mp3,"
    "mpegts,nistsphere,ogg,voc,w64,wav,wv",
    "protocol_whitelist": "none",
}


class Block(NamedTuple):
    samples: np.ndarray  # float32, frames by channels
    rate: int
    encoding: str
    plain: bool = True  # whether its file is one recording, under a header that can be believed


def decode(path: Path) -> Generator[Block, None, None]:
    """All that a file holds. Joined files may change their rate and channels on the way."""
    with path.open("rb") as file:
        content = Content(file)
        if not content.size:
            raise Unusable("is empty. Replace or remove it")
        for part in parts(content):
            plain = part == (0, content.size, True, None)
            # A path is the fastest source, but soundfile takes a .raw file to have no header.
            by_path = plain and path.suffix.lower() != ".raw"
            if part.plain and (sound := _open(path if by_path else PartReader(content, part))):
                blocks = _by_libsndfile(sound)
            else:
                blocks = _by_pyav(PartReader(content, part))
            yield from blocks if plain else (block._replace(plain=False) for block in blocks)


class _Unseekable(soundfile.SoundFile):
    def seekable(self) -> bool:
        # Or soundfile seeks after each read, which is slow in Ogg and drops samples in MP3.
        return False


def _open(source: Path | PartReader) -> soundfile.SoundFile | None:
    try:
        return _Unseekable(_spelled(source) if isinstance(source, Path) else source)
    except soundfile.LibsndfileError:
        return None


def _spelled(path: Path) -> str | bytes:
    """soundfile cannot encode a name that is not valid Unicode, and "-" is its standard input."""
    return str(path.absolute()) if os.name == "nt" else bytes(path.absolute())


def _by_libsndfile(sound: soundfile.SoundFile) -> Iterator[Block]:
    with sound:
        if MAX_HOURS * 3600 * sound.samplerate < sound.frames < _UNKNOWN_LENGTH:
            raise Unusable(TOO_LONG)
        done, subtype = 0, sound.subtype
        encoding = f"{sound.format} {subtype}"
        while count := min(sound.frames - done, _BLOCK // sound.channels):
            try:
                samples = _read(sound, count, subtype)
            except soundfile.LibsndfileError:
                raise Unusable(DAMAGED) from None
            if not len(samples):
                break
            done += len(samples)
            yield Block(samples, sound.samplerate, encoding)
        if done < NEARLY_ALL * sound.frames and sound.frames != _UNKNOWN_LENGTH:
            raise Unusable(DAMAGED)


def _read(sound: soundfile.SoundFile, count: int, subtype: str) -> np.ndarray:
    if subtype == "PCM_16":  # NumPy makes the same floats faster than libsndfile does
        return sound.read(count, dtype="int16", always_2d=True) * np.float32(2**-15)
    return sound.read(count, dtype="float32", always_2d=True)


def _by_pyav(source: PartReader) -> Iterator[Block]:
    import av

    # Before release 19, PyAV stops at a tag that is not UTF-8 unless it is told not to.
    is_strict = int(av.__version__.partition(".")[0]) < 19
    lenient: dict[str, Any] = {"metadata_errors": "ignore"} if is_strict else {}
    try:
        container = av.open(source, "r", container_options=_ONE_FILE_ONLY, **lenient)
    except av.FFmpegError:
        raise Unusable(
            "is unreadable: it is damaged, or in no format that escbench knows. "
            "If it plays elsewhere, convert it: ffmpeg -i FILE FILE.flac"
        ) from None
    with container:
        stream = next((each for each in container.streams.audio if each.codec_context), None)
        if stream is None:
            raise Unusable("has no sound track that can be decoded. Replace or remove it")
        kind = container.format.name.partition(",")[0]
        names = kind.replace("mov", "mp4"), stream.codec_context.codec.canonical_name
        encoding = " ".join(dict.fromkeys(names)).upper()
        try:
            for _, frames in groupby(_frames(container, stream, kind), _layout):
                gatherer = av.AudioResampler("flt", frame_size=_GATHERED)  # it keeps the rate
                for frame in chain(frames, [None]):
                    for block in gatherer.resample(frame):
                        samples = block.to_ndarray().reshape(block.samples, -1)
                        yield Block(samples, block.rate, encoding)
        except av.FFmpegError:
            raise Unusable(f"is truncated or damaged. {SALVAGE}") from None


def _layout(frame: AudioFrame) -> tuple[int, str, str]:
    return frame.rate, frame.layout.name, frame.format.name


def _frames(container: InputContainer, stream: AudioStream, kind: str) -> Iterator[AudioFrame]:
    import av

    seconds = (container.duration or 0) / av.time_base
    if kind in _STATE_THEIR_LENGTH and seconds > MAX_HOURS * 3600:
        raise Unusable(TOO_LONG)
    if kind in _LOSSLESS:
        stream.codec_context.options = {"err_detect": "crccheck+explode"}
    frames = (frame for packet in container.demux(stream) for frame in _decoded(packet, stream))
    return _unbroken(frames, seconds) if kind in _LOSSLESS else frames


def _decoded(packet: Packet[AudioStream], stream: AudioStream) -> list[AudioFrame]:
    import av

    try:
        return packet.decode()
    except av.InvalidDataError:
        if stream.codec_context.codec.canonical_name == "mp3":
            return []  # tags may lie between its frames
        raise


def _unbroken(frames: Iterator[AudioFrame], declared_seconds: float) -> Iterator[AudioFrame]:
    """Checks frames that know their own place, for gaps and against the header's length."""
    end, longest, last = 0.0, 0, 0
    for frame in frames:
        start = frame.time or end
        if longest and start > end + 0.5 / frame.rate:
            raise Unusable(DAMAGED)
        end = start + frame.samples / frame.rate
        longest, last = max(longest, frame.samples), frame.samples
        yield frame
    # Only a stream's last frame is short. If that has come, it is the header that is wrong.
    if end < NEARLY_ALL * declared_seconds and last == longest:
        lengths = f"its header says {declared_seconds:g} s, and it holds {end:g} s"
        raise Unusable(f"is truncated: {lengths}. {SALVAGE}")
