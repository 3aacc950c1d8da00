"""Names that can be published: the same on every machine, and free of local folders."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

from escbench.data.dataset import WHOLE, Clip
from escbench.results.portable import is_local_path

# Control characters, variation selectors and blank letters: unseen, but not in Unicode's class Cf.
_FILLERS = re.compile("[\0-\10\x0e-\x1f\x7f\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0f\uffa0]")


def tidy(text: str) -> str:
    """One spelling for text that looks the same. macOS, for one, takes accents apart."""
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode()).strip()


def visible(text: str) -> str:
    """Without the characters that take no room, such as a zero-width space."""
    if text.isascii() and text.isprintable():
        return text
    shown = (each for each in text if unicodedata.category(each) != "Cf")
    return re.sub(r"\s", " ", tidy(_FILLERS.sub("", "".join(shown))))


def without_folders(text: str) -> str:
    """The last part of a local path. Any other text is left as it is."""
    return PureWindowsPath(text).name if is_local_path(text) else text


def named_by_file(clips: Sequence[Clip]) -> list[Clip]:
    """Call each clip by its file name, or by `label/name` if file names repeat.

    A cut's times follow the name, with leading zeros so that the cuts of a file sort by time.
    """
    clips = sorted(clips, key=lambda clip: str(clip.path))
    files = {str(clip.path): clip for clip in clips}
    names = [tidy(clip.path.name) for clip in files.values()]
    if len(set(names)) < len(names) and all(clip.cut == WHOLE for clip in clips):
        names = [f"{clip.label}/{name}" for clip, name in zip(files.values(), names, strict=True)]
    unique = dict(zip(files, _numbered(names), strict=True))
    return [replace(clip, id=unique[str(clip.path)] + _times(clip)) for clip in clips]


def _times(clip: Clip) -> str:
    end = "" if clip.end is None else f"{clip.end:09.3f}"
    return "" if clip.cut == WHOLE else f"@{clip.start:09.3f}-{end}"


def publishable(clips: Sequence[Clip]) -> list[Clip]:
    """The clips, with any id or group that is a local path reduced to its last part."""
    texts = {text for clip in clips for text in (clip.id, clip.group)}
    local = sorted(text for text in texts if is_local_path(text))
    if not local:
        return list(clips)
    names = dict(zip(local, _numbered([without_folders(text) for text in local]), strict=True))
    return [
        replace(clip, id=names.get(clip.id, clip.id), group=names.get(clip.group, clip.group))
        for clip in clips
    ]


def some(items: Sequence[object], most: int = 3) -> str:
    """The first few items of a list that may be long, for a message."""
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + rest


def _numbered(names: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    return unique
