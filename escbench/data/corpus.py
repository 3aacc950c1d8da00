"""Open any dataset, and refuse what would give an unfair score."""

import os
from dataclasses import replace
from pathlib import Path

from escbench.data import sources
from escbench.data.check import DataCheck
from escbench.data.dataset import Corpus
from escbench.data.naming import tidy, without_folders
from escbench.data.options import SWITCHES, DatasetOptions
from escbench.data.settling import settle
from escbench.errors import UserError
from escbench.folders import Folders, PathLike
from escbench.registry.discovery import Registry
from escbench.registry.names import spell
from escbench.results.portable import normalised
from escbench.terminal import say

_SHOWN = 10  # leaks


def open_corpus(
    text: PathLike, registry: Registry, folders: Folders, to_train: bool = True
) -> Corpus:
    """`text` names a plugin, a folder of class folders, a manifest or a copy of a known dataset.

    Unless it is opened `to_train` on, its folds do not matter and may leak.
    """
    corpus, report = examine(text, registry, folders, thorough=False)
    if bad := report.bad_files:
        listing = "".join(f"\n  {path} {fault}." for path, fault in bad.items())
        raise UserError(f"{len(bad):,} of the files of {report.dataset} cannot be used:{listing}")
    if not to_train:
        return corpus
    if not report.ok:
        listing = "".join(f"\n  {leak}" for leak in report.leaks[:_SHOWN])
        raise UserError(
            f"The {'split' if corpus.record.sides else 'folds'} of {report.dataset} would leak: a "
            f"model would be tested on what it was trained on.{listing}\n"
            f"`escbench data check` lists all {len(report.leaks):,}. {report.cure}"
        )
    if corpus.sounds and corpus.record.fold_origin != "official":
        say(report.summary)
    for note in report.notes:
        say(note)
    return corpus


def examine(
    text: PathLike, registry: Registry, folders: Folders, thorough: bool
) -> tuple[Corpus, DataCheck]:
    """A dataset, and a report of its faults. A published one is decoded only if `thorough`."""
    path, options = sources.locate(os.fspath(text), isinstance(text, str), registry)
    if path is None:
        return _of_plugin(options.typed, folders.data, options, registry, folders.cache, thorough)
    is_manifest = options.values and path.is_file()
    if not is_manifest and (known := sources.recognised(path, registry)):
        corpus, report = _of_plugin(known, path, options, registry, folders.cache, thorough)
    else:
        corpus, report = _of_user(path, options, registry, folders.cache)
    return replace(corpus, location=spell(str(path), options.values)), report


def _of_user(
    path: Path, options: DatasetOptions, registry: Registry, cache: Path
) -> tuple[Corpus, DataCheck]:
    dataset = sources.from_user(path, options, registry)
    argument = "clips" if path == Path.home().resolve() else tidy(path.name)
    name = argument if path.is_dir() else tidy(path.stem)
    if normalised(name) in {normalised(plugin.name) for plugin in registry.components("dataset")}:
        name, argument = f"{name}-own", f"./{argument}"
    argument = spell(argument, options.publishable(path if path.is_dir() else path.parent))
    return settle(dataset, options, cache, name=name, title=name, argument=argument)


def _of_plugin(
    name: str, root: Path, options: DatasetOptions, registry: Registry, cache: Path, thorough: bool
) -> tuple[Corpus, DataCheck]:
    # Any dataset takes the switches, unless its plugin has an option of the same name.
    reserved = SWITCHES.keys() - registry.get("dataset", name).defaults.keys()
    switches = {key: value for key, value in options.values.items() if key in reserved}
    own = {key: value for key, value in options.values.items() if key not in reserved}
    DatasetOptions(name, switches).check(switches)
    choice = registry.choose("dataset", spell(name, own))
    changed = {
        key: without_folders(str(value)) if isinstance(value, str | Path) else value
        for key, value in choice.options.items()
        if value != choice.component.defaults[key]
    }
    dataset = sources.from_plugin(choice, root, cache)
    corpus, report = settle(
        dataset,
        options,
        cache,
        name=spell(name, changed),
        title=spell(choice.trait("title"), changed),
        argument=spell(name, changed | dict(sorted(switches.items()))),
        # Options make another dataset, of which the declared fingerprint says nothing.
        fingerprint="" if changed else choice.trait("fingerprint"),
        thorough=thorough,
    )
    if dataset.edition and not report.bad_files:
        record = corpus.record.model_copy(update={"edition": dataset.edition(corpus)})
        return replace(corpus, record=record), replace(report, edition=record.edition)
    return corpus, report
