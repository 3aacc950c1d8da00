"""Find plugins, and turn a name into one of their components."""

import importlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pluggy

from escbench.arguments import several
from escbench.digest import digest
from escbench.errors import UserError, describe
from escbench.folders import PathLike
from escbench.registry import hooks
from escbench.registry.choice import Choice, suggestion
from escbench.registry.components import Component, Kind, components_of
from escbench.registry.live_code import LiveCode
from escbench.registry.names import parse
from escbench.registry.plugin_file import configuration, load_plugin_file
from escbench.registry.source import PluginSource, Provenance, Sources
from escbench.registry.versions import release_in
from escbench.terminal import say

# A file, or a decorated function from a script or a notebook.
Plugin = PathLike | Callable[..., Any]
Origin = str | Path | Callable[..., Any]  # an installed distribution's name, or a given plugin


@dataclass(frozen=True)
class LoadFailure:
    plugin: str
    error: str

    def __str__(self) -> str:
        return f"The plugin {self.plugin} failed to load: {self.error}"


class Registry:
    """Every installed plugin, and the given ones. It pickles as the list of those given."""

    def __init__(
        self,
        plugins: Plugin | Iterable[Plugin] = (),
        quiet: bool = False,
        known: Mapping[Component, PluginSource] | None = None,
    ) -> None:
        given = several(plugins)
        self.plugins = list(dict.fromkeys(p if callable(p) else _existing(p) for p in given))
        self.failures: list[LoadFailure] = []
        self.origins: dict[Component, Origin] = {}
        self._manager = pluggy.PluginManager("escbench")
        self._manager.add_hookspecs(hooks)
        self.events = self._manager.hook

        entries = sorted(entry_points(group="escbench"), key=lambda each: each.value)
        with redirect_stdout(sys.stderr):  # standard output is for results
            for entry in entries:
                self._load(entry.value, entry.load, entry.dist.name if entry.dist else entry.name)
            for plugin in self.plugins:
                if callable(plugin):
                    self._add_function(plugin)
                else:
                    self._load(str(plugin), partial(load_plugin_file, plugin), plugin)
        for failure in () if quiet else self.failures:
            say(str(failure))

        # Read now, so that a file that is edited during a run does not change its id.
        modules = [*(e.module for e in entries), *(c.builder.__module__ for c in self.origins)]
        sources = Sources({_package(name) for name in modules})
        self.sources = {
            each: (known or {}).get(each) or self._read(each, sources) for each in self.origins
        }

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickling a function alters what describes it, so its digest travels with it.
        known = {each: read for each, read in self.sources.items() if callable(self.origins[each])}
        return Registry, (self.plugins, True, known)

    def components(self, kind: Kind | None = None) -> list[Component]:
        found = (each for each in self.origins if kind in (None, each.kind))
        return sorted(found, key=lambda each: (each.kind, each.name))

    @property
    def duplicates(self) -> list[str]:
        """A message for each name that two components of one kind share."""
        names = dict.fromkeys((each.kind, each.name) for each in self.components())
        return list(filter(None, (_clash(self.named(*each)) for each in names)))

    def named(self, kind: Kind, name: str) -> list[Component]:
        """None, one, or several if their names clash."""
        return [each for each in self.origins if each.name == name and each.kind == kind]

    def get(self, kind: Kind, name: str) -> Component:
        found = self.named(kind, name)
        if clash := _clash(found):
            raise UserError(clash)
        if not found:
            hint = self._hint(name, kind)
            raise UserError(
                f"There is no {kind} named {name!r}.{hint} See `escbench list {kind}`, "
                "or give the file that defines it with --plugin."
            )
        return found[0]

    def choose(self, kind: Kind, text: str) -> Choice:
        """The component that `name[option=value]` selects."""
        name, options = parse(text)
        component = self.get(kind, name)
        if outdated := self.sources[component].outdated:
            raise UserError(
                f"{outdated} was edited after Python imported it, so the {kind} {name} would "
                "run its old code. Restart Python, or reload that module and those that import it."
            )
        code = Provenance(self._version(component), self.sources[component].edits)
        return Choice.of(component, options, code)

    def choose_any(self, text: str) -> list[Choice]:
        """The components of any kind that have this name and these options."""
        name, options = parse(text)
        if not (found := [each for each in self.components() if each.name == name]):
            hint = self._hint(name, None)
            raise UserError(f"No plugin is named {name!r}.{hint} See `escbench list`.")
        found.sort(key=lambda each: each.kind != "model")
        fitting = [each for each in found if set(options) <= set(each.defaults)]
        return [self.choose(each.kind, text) for each in fitting or found]

    def files_of(self, choices: Iterable[Choice]) -> list[Path]:
        """The `--plugin` files that declare any of these."""
        origins = {self.origins[choice.component] for choice in choices}
        return [plugin for plugin in self.plugins if isinstance(plugin, Path) and plugin in origins]

    def _version(self, component: Component) -> int:
        file = getattr(sys.modules.get(component.module), "__file__", None)
        if not (file and isinstance(self.origins[component], str)):  # only packages have releases
            return 0
        return release_in(Path(file).parent).versions.get(component.full_name, 0)

    def _hint(self, name: str, kind: Kind | None) -> str:
        broken = "".join(f" {each.plugin} failed to load." for each in self.failures)
        return suggestion(name, (each.name for each in self.components(kind))) + broken

    def _load(self, name: str, load: Callable[[], Any], origin: Origin) -> None:
        module = None
        try:
            module = load()
            if self._manager.is_registered(module):
                return
            self._manager.register(module, name=name)
            self._manager.check_pending()
            further: list[str] = getattr(module, "escbench_modules", list)() or []
        except (Exception, SystemExit) as error:
            if module is not None and self._manager.is_registered(module):
                self._manager.unregister(module)
            self.failures.append(LoadFailure(name, describe(error)))
            return
        for component in _offered_by(module):
            self.origins.setdefault(component, origin)
        for each in further:
            self._load(each, partial(importlib.import_module, each), origin)

    def _add_function(self, function: Callable[..., Any]) -> None:
        if hasattr(function, "escbench_impl"):  # the mark of @escbench.hook
            holder = SimpleNamespace(**{function.__name__: function})
            self._load(repr(function), lambda: holder, function)
        elif not components_of(function):
            raise UserError(f"{function} is no plugin. Decorate it, as with @escbench.model(NAME).")
        for component in components_of(function):
            self.origins.setdefault(component, function)

    def _read(self, component: Component, sources: Sources) -> PluginSource:
        origin = self.origins[component]
        if isinstance(origin, Path):
            read = sources.of_file(origin)
            constants = configuration({unit.file for unit in read.units})
            return read._replace(edits=digest([read.edits, constants])) if constants else read
        if isinstance(origin, str):
            return sources.of_modules([component.module])
        live = LiveCode(component)
        files = sources.of_modules(live.modules)
        return files._replace(edits=digest([live.digest, files.edits]))


def _offered_by(module: Any) -> Iterator[Component]:
    """A module's components, those it imports by name, and those of its package's modules."""
    package = _package(getattr(module, "__name__", ""))
    for value in (module, *vars(module).values()):
        if not inspect.ismodule(value) or _package(value.__name__) == package:
            yield from components_of(value)


def _package(module: str) -> str:
    return module.partition(".")[0]


def _clash(namesakes: list[Component]) -> str:
    if len(namesakes) < 2:
        return ""
    places = " and ".join(each.place for each in namesakes)
    name = namesakes[0].full_name
    return f"Duplicate name: the {name} is in {places}. Rename one, or load only one."


def _existing(file: PathLike) -> Path:
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise UserError(f"There is no plugin file {file}. Give the path of a Python file.")
    return path
