"""A checkpoint is torch's archive followed by its checksum. Torch itself checks nothing."""

import io
import zlib
from pathlib import Path
from typing import Any

import torch

from escbench.files import atomic_writer

_CHECKSUM_BYTES = 4


def save(path: Path, content: dict[str, Any]) -> None:
    torch.save(content, archive := io.BytesIO())
    with atomic_writer(path) as file:
        file.write(archive.getbuffer())
        file.write(_checksum(archive.getbuffer()))


def load(path: Path, device: torch.device) -> dict[str, Any] | None:
    """None if there is no checkpoint, or if it is damaged."""
    stored = path.read_bytes() if path.exists() else b""
    archive = memoryview(stored)[:-_CHECKSUM_BYTES]
    if not archive or _checksum(archive) != stored[-_CHECKSUM_BYTES:]:
        return None
    return torch.load(io.BytesIO(archive), map_location=device, weights_only=True)


def _checksum(archive: memoryview) -> bytes:
    return zlib.crc32(archive).to_bytes(_CHECKSUM_BYTES)
