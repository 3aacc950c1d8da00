"""Released versions of code, so that results outlive a refactoring.

A package may keep a `versions.json` in its top folder. It gives each plugin a version, and lists
the digests of the source that computes those versions. Any other source counts as edited.
"""

import functools
import json
from pathlib import Path
from typing import NamedTuple

TABLE = "versions.json"
CORE = "core"  # the name under which escbench lists its own version


class Release(NamedTuple):
    folder: Path  # the package's top one
    versions: dict[str, int]  # by a plugin's kind and name
    digests: dict[str, str]  # by a file's path within the package

    def name_of(self, file: Path, constant: str = "") -> str:
        return file.relative_to(self.folder).as_posix() + f":{constant}" * bool(constant)


@functools.cache
def release_in(folder: Path) -> Release:
    """The table of the package that this folder is part of. Without one, nothing is released."""
    if (folder.parent / "__init__.py").is_file() and folder.parent != folder:
        return release_in(folder.parent)
    try:
        table = json.loads((folder / TABLE).read_bytes())
        return Release(folder, table["versions"], table["digests"])
    except (OSError, ValueError, KeyError, TypeError):  # absent, or another program's
        return Release(folder, {}, {})
