"""Load a `--plugin FILE` as it is on the disk now, however often this process loaded it before.

Each folder of plugin files becomes a private package, and `import helper` in one of its modules
finds the `helper.py` in that folder. So two folders may have helpers of one name, and `sys.path`
stays as it was.
"""

import builtins
import hashlib
import importlib.util
import json
import os
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from importlib import machinery
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from escbench.digest import digest, file_digest

LIBRARY_FOLDERS = {"site-packages", "dist-packages"}

_PREFIX = "escbench_plugin_"
_inputs: dict[str, dict[Path, str]] = {}  # by module: its source and what it read, with digests
_configured: dict[str, dict[str, Any]] = {}  # by module: its constants, if it read a file
_given: dict[str, Path] = {}  # a plugin file need not be named as a module is
_importing = threading.local()  # `opened` lists files while a plugin module is being imported


def load_plugin_file(path: Path) -> ModuleType:
    package = _PREFIX + digest(str(path.parent))
    _forget_if_edited(package)
    if package not in sys.modules:
        spec = machinery.ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = [str(path.parent)]
        sys.modules[package] = importlib.util.module_from_spec(spec)
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
        sys.addaudithook(_note_opened_file)
    name = f"{package}.{path.name.removesuffix('.py').replace('.', '-')}"
    _given[name] = path
    return importlib.import_module(name)


def configuration(files: Collection[Path]) -> list[dict[str, Any]]:
    """The constants of those of these modules that read a file while they were imported."""
    found = (values for name, values in _configured.items() if next(iter(_inputs[name])) in files)
    return sorted(found, key=digest)


def is_beside(name: str, folder: Path, importer: Path) -> bool:
    """Whether `import name` means a helper in the plugin's folder, and not a library."""
    file = folder / f"{name}.py"
    if name == "escbench" or name in sys.stdlib_module_names or file == importer:
        return False
    if file.is_file() or (folder / name / "__init__.py").is_file():
        return True
    if not (folder / name).is_dir():
        return False
    library = importlib.util.find_spec(name)  # a plain folder, say of data, hides no library
    return not (library and library.origin)


def _forget_if_edited(package: str) -> None:
    inputs = [
        each for name in _inputs if name.startswith(package) for each in _inputs[name].items()
    ]
    if not all(file.is_file() and file_digest(file) == known for file, known in inputs):
        for table in (_inputs, _configured, _given, sys.modules):
            for name in [name for name in table if name.startswith(package)]:
                del table[name]


class _Loader(machinery.SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        # Never from bytecode, which Python trusts for a whole second after an edit.
        source = self.get_data(self.path)
        _inputs[fullname] = {Path(self.path): hashlib.sha256(source).hexdigest()}
        return compile(source, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        package = self.name.partition(".")[0]
        folder, file = Path(sys.modules[package].__path__[0]), Path(self.path)

        def import_(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> ModuleType:
            if not level and is_beside(name.partition(".")[0], folder, file):
                globals, level = {"__package__": package}, 1
            with _noting_opened_files():  # what an import reads is not this module's input
                return builtins.__import__(name, globals, locals, fromlist, level)

        vars(module)["__builtins__"] = vars(builtins) | {"__import__": import_}
        with _noting_opened_files() as opened:
            super().exec_module(module)
        if data := [path for path in opened if path != file and _is_data(path, folder)]:
            _inputs[self.name] |= {path: file_digest(path) for path in data}
            _configured[self.name] = _constants(module)


@contextmanager
def _noting_opened_files() -> Iterator[list[Path]]:
    outer, _importing.opened = getattr(_importing, "opened", None), []
    try:
        yield _importing.opened
    finally:
        _importing.opened = outer


def _note_opened_file(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and (opened := getattr(_importing, "opened", None)) is not None:
        path, _, flags = arguments
        if not isinstance(path, int) and not flags & (os.O_WRONLY | os.O_RDWR):
            opened.append(Path(os.fsdecode(path)).absolute())


def _is_data(path: Path, folder: Path) -> bool:
    """Whether it is the user's own file, and not code or a library's."""
    roots = [root for root in (folder, Path.cwd()) if path.is_relative_to(root)]
    nearby = roots and ".cache" not in path.relative_to(roots[0]).parts
    is_code = path.suffix in (".py", ".pyc") or not LIBRARY_FOLDERS.isdisjoint(path.parts)
    return bool(nearby) and not is_code and path.is_file() and path.stat().st_size > 0


def _constants(module: ModuleType) -> dict[str, Any]:
    """A module's numbers and containers of plain values. Lone strings may be local paths."""
    found = {}
    for name, value in vars(module).items():
        if not name.startswith("__") and not isinstance(value, str):
            with suppress(TypeError, ValueError):
                found[name] = json.loads(json.dumps(value))
    return found


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Any, target: Any = None) -> machinery.ModuleSpec | None:
        if not (path and name.startswith(_PREFIX)):
            return None
        if file := _given.get(name):
            return importlib.util.spec_from_file_location(
                name, file, loader=_Loader(name, str(file))
            )
        return machinery.FileFinder(next(iter(path)), (_Loader, [".py"])).find_spec(name)
