"""Text that is safe to pass between machines: no local paths, and no control characters."""

import re
import shlex
from pathlib import PureWindowsPath
from typing import Any

from escbench.digest import digest

_START = r"(?:file:|~[\w.-]*|\.\.|[A-Za-z]:)?[/\\](?=\S)"
_WHOLE = re.compile(_START)
_QUOTED = r'(?:[^"\\]|\\.)'
_NEAR_AUDIO = r'(?: (?<=[\[,]audio=) | (?<=[\[,]audio=") ) \.\./'  # says how a dataset is laid out
_WITHIN = re.compile(
    rf"""(?!{_NEAR_AUDIO}) (?:
      (?<==") (?:{_QUOTED}*\+)? {_START} {_QUOTED}*  # a quoted option runs to its quote,
    | (?<=[=+]) {_START} [^,\]]*                        # a bare one to the next,
    | (?<=[\s,\[('"]) {_START} .*                       # and in prose nothing marks a path's end
    )""",
    re.VERBOSE,
)
_FOLDER_FLAGS = ("--home", "--data", "--cache")


def is_local_path(text: str) -> bool:
    return bool(_WHOLE.match(text))


def without_paths(value: Any) -> Any:
    """A JSON value with a token for each local path. Different paths stay different."""
    if isinstance(value, dict):
        return {without_paths(key): without_paths(each) for key, each in value.items()}
    if isinstance(value, list):
        return [without_paths(each) for each in value]
    if not isinstance(value, str) or not ("/" in value or "\\" in value):
        return value
    if _WHOLE.match(value):
        return _token(value)
    return _WITHIN.sub(lambda path: _token(path[0]), value)


def portable_command(command: str) -> str:
    """The command as another user would type it, beside their copy of its files."""
    try:
        words = shlex.split(command)
    except ValueError:
        return str(without_paths(command))
    kept = []
    for flag, word in zip(["", *words], words, strict=False):
        if flag in _FOLDER_FLAGS or word.partition("=")[0] in _FOLDER_FLAGS:
            continue
        is_file = flag in ("--plugin", "--init") or (flag == "--dataset" and _WHOLE.match(word))
        # The Windows flavour splits at both kinds of slash.
        kept.append(PureWindowsPath(word).name if is_file else without_paths(word))
    return command if kept == words else shlex.join(kept)


def printable(text: str) -> str:
    """Text from a result file, without the control characters that a terminal would obey."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def normalised(name: str) -> str:
    """Only the letters and digits, in lower case: `ESC-10`, `esc_10` and `esc10` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _token(path: str) -> str:
    return f"path-{digest(path)[:8]}"
