"""Which source a plugin depends on, and how much of it differs from a release."""

import importlib.util
import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from escbench.digest import digest
from escbench.registry.plugin_file import LIBRARY_FOLDERS, is_beside
from escbench.registry.syntax import Syntax, read_syntax
from escbench.registry.versions import release_in

# For each imported file: its module's spec, which a reload replaces, and its syntax at the time.
_in_memory: dict[Path, tuple[object, Syntax]] = {}


class Provenance(NamedTuple):
    """Which code this is: a released version, and whatever differs from that release."""

    version: int  # 0 if it has none
    edits: str  # digest of whatever no release has; empty if there is nothing of the kind


class Unit(NamedTuple):
    """A file's code, or one of its constants of text."""

    file: Path
    constant: str
    digest: str

    @property
    def is_released(self) -> bool:
        release = release_in(self.file.parent)
        return release.digests.get(release.name_of(self.file, self.constant)) == self.digest


def units_in(files: Mapping[Path, Syntax]) -> list[Unit]:
    """The code of these files, and the constants of text that it mentions, however indirectly."""
    units = [Unit(file, "", syntax.code.digest) for file, syntax in files.items()]
    mentioned = set[str]().union(*(syntax.code.names for syntax in files.values()))
    texts = {(file, name): text for file in files for name, text in files[file].texts.items()}
    while used := [key for key in texts if key[1] in mentioned]:
        for key in used:
            text = texts.pop(key)
            units.append(Unit(*key, text.digest))
            mentioned |= text.names
    return units


def edits_among(units: Iterable[Unit], entry_file: Path | None = None) -> str:
    """A digest of the units that no release has. It is empty if all are released.

    Folders and the name of `entry_file` are left out, so moving a plugin keeps its runs.
    """
    edited = [
        ("" if unit.file == entry_file else unit.file.name, unit.constant, unit.digest)
        for unit in units
        if not unit.is_released
    ]
    return digest(sorted(edited)) if edited else ""


def digest_files(files: Iterable[Path]) -> str:
    """Changes whenever the code in these files does."""
    return digest(sorted(read_syntax(file.read_bytes()).code.digest for file in files))


class PluginSource(NamedTuple):
    """All the source that one plugin depends on."""

    units: list[Unit]
    edits: str
    outdated: Path | None  # a file that was edited after Python imported it


class _File(NamedTuple):
    path: Path
    folder: Path | None = None  # of the plugin file that it is, or is a helper of


class Sources:
    """Source files as they are now. Imports are followed into all but installed libraries.

    `packages` hold plugins, and so are followed wherever they are installed.
    """

    def __init__(self, packages: Collection[str]) -> None:
        self._packages = packages
        self._files: dict[_File, tuple[Syntax, set[_File]]] = {}
        self._places: dict[str, list[Path]] = {}
        scopes = (getattr(module, "__dict__", {}) for module in list(sys.modules.values()))
        self._specs = {scope.get("__file__"): scope.get("__spec__") for scope in scopes}

    def of_file(self, plugin: Path) -> PluginSource:
        return self._follow([_File(plugin, plugin.parent)], entry_file=plugin)

    def of_modules(self, names: Iterable[str]) -> PluginSource:
        files = [file for name in names for file in self._installed(name)]
        # A file that became a package's only module keeps its runs.
        return self._follow(files, entry_file=files[0].path if len(set(files)) == 1 else None)

    def _follow(self, pending: list[_File], entry_file: Path | None = None) -> PluginSource:
        found: dict[_File, Syntax] = {}
        while pending:
            if (file := pending.pop()) not in found:
                found[file], imported = self._read(file)
                pending += imported
        units = units_in({file.path: syntax for file, syntax in found.items()})
        in_memory = units_in({file.path: self._as_imported(file, found[file]) for file in found})
        outdated = (unit.file for unit in set(units).symmetric_difference(in_memory))
        return PluginSource(units, edits_among(units, entry_file), min(outdated, default=None))

    def _as_imported(self, file: _File, now: Syntax) -> Syntax:
        """The file's syntax as Python holds it. Only plugin files are loaded anew after an edit."""
        if file.folder or not (spec := self._specs.get(str(file.path))):
            return now
        if _in_memory.get(file.path, (None, now))[0] is not spec:
            _in_memory[file.path] = spec, now
        return _in_memory[file.path][1]

    def _read(self, file: _File) -> tuple[Syntax, set[_File]]:
        if file not in self._files:
            syntax, imported = read_syntax(file.path.read_bytes()), set()
            for level, name in syntax.imports:
                imported.update(self._imported_by(file, level, name))
            self._files[file] = syntax, imported
        return self._files[file]

    def _imported_by(self, file: _File, level: int, name: str) -> list[_File]:
        if level:
            root = file.path.parents[level - 1]
        elif file.folder and is_beside(name.partition(".")[0], file.folder, file.path):
            root = file.folder
        else:
            return self._installed(name)
        return [_File(path, file.folder) for path in _files_under(root, name)]

    def _installed(self, name: str) -> list[_File]:
        top, _, rest = name.partition(".")
        if top not in self._places:
            self._places[top] = [
                place
                for place in _places_of(top)
                if top in self._packages or not _is_library(place)
            ]
        return [
            _File(path)
            for place in self._places[top]
            for path in _files_under(place.parent, f"{place.stem}.{rest}")
        ]


def _places_of(package: str) -> list[Path]:
    if package not in ("", "escbench", "__main__") and package not in sys.stdlib_module_names:
        with suppress(ValueError):  # a module that was made by hand has no spec
            if spec := importlib.util.find_spec(package):
                return list(map(Path, spec.submodule_search_locations or [spec.origin or ""]))
    return []


def _is_library(place: Path) -> bool:
    """Whether pip or its like installed this package or module, wherever that was."""
    records = (file.read_bytes() for file in place.parent.glob("*.dist-info/RECORD"))
    starts = tuple(os.fsencode(place.name + end) for end in "/,")
    listed = (line.startswith(starts) for record in records for line in record.splitlines())
    return not LIBRARY_FOLDERS.isdisjoint(place.parts) or any(listed)


def _files_under(folder: Path, name: str) -> Iterator[Path]:
    """The files that run when `name` is imported from this folder."""
    for part in filter(None, name.split(".")):
        yield from filter(Path.is_file, (folder / f"{part}.py", folder / part / "__init__.py"))
        if not (folder := folder / part).is_dir():
            return
