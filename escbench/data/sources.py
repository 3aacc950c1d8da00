"""From the text of `--dataset` to a list of clips: a plugin's, a folder's or a manifest's."""

import os
import re
from dataclasses import replace
from pathlib import Path

from escbench.data.class_folders import read_class_folders
from escbench.data.dataset import Dataset
from escbench.data.labels import checked, refuse_several_labels
from escbench.data.manifest import manifests_in, read_manifests
from escbench.data.options import OF_FOLDERS, OF_MANIFESTS, DatasetOptions
from escbench.errors import UserError, describe
from escbench.registry.choice import Choice
from escbench.registry.discovery import Registry
from escbench.registry.names import NAME, parse, parse_options

_TABLES = (".csv", ".tsv", ".jsonl", ".txt")


def locate(text: str, may_be_name: bool, registry: Registry) -> tuple[Path | None, DatasetOptions]:
    """The path that `text` gives, or None for a plugin's name, and the options after it.

    A plugin's name wins over a folder of that name, which `./name` selects.
    """
    name = text.partition("[")[0].strip()
    is_plugin = may_be_name and registry.named("dataset", name)
    if (path := _existing(text)) and not (is_plugin and "[" not in text):
        return path, DatasetOptions(text)
    if not is_plugin and text.rstrip().endswith("]"):
        for bracket in reversed([*re.finditer(r"\[", text)]):  # a path may hold brackets too
            typed, inside = text[: bracket.start()].rstrip(), text.rstrip()[bracket.end() : -1]
            if path := _existing(typed):
                return path, DatasetOptions(typed, parse_options(inside, text))
    looks_like_name = not name or (NAME.fullmatch(name) and not name.lower().endswith(_TABLES))
    if is_plugin or (may_be_name and looks_like_name):
        return None, DatasetOptions(*parse(text))
    raise UserError(f"There is no file or folder {text}. Give a dataset's name or its path.")


def _existing(text: str) -> Path | None:
    # os.path, because pathlib raises for an unknown ~user and for a name that is too long.
    if "\0" in text or not os.path.exists(expanded := os.path.expanduser(text)):  # noqa: PTH110, PTH111
        return None
    path = Path(expanded)
    # A manifest that is a link lists files beside the link, not beside its target.
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def recognised(path: Path, registry: Registry) -> str | None:
    """The name of the dataset that `path` is a copy of."""
    for plugin in registry.components("dataset"):
        if (recognise := plugin.traits["recognise"]) and recognise(path):
            return plugin.name
    return None


def from_plugin(choice: Choice, root: Path, cache: Path) -> Dataset:
    try:
        dataset = choice.build(root=root, cache=cache)
        if not isinstance(dataset, Dataset):
            raise UserError(f"The dataset {choice.name} must return an escbench.Dataset.")
        clips = [
            replace(
                clip,
                id=str(clip.id),
                path=Path(clip.path).absolute(),
                label=str(clip.label),
                fold=None if clip.fold is None else int(clip.fold),
                group=str(clip.group),
                split=str(clip.split or ""),
                start=float(clip.start),
                end=None if clip.end is None else float(clip.end),
            )
            for clip in dataset.clips
        ]
    except (UserError, OSError):
        raise
    except Exception as error:
        raise UserError(f"The dataset {choice.label}: {describe(error)}") from error
    return checked(replace(dataset, clips=clips), choice.label)


def from_user(path: Path, options: DatasetOptions, registry: Registry) -> Dataset:
    if manifests := (manifests_in(path, options) if path.is_dir() else [path]):
        options.check(OF_MANIFESTS)
        dataset = read_manifests(manifests, options)
    else:
        options.check(OF_FOLDERS)
        _refuse_copies_as_classes(path, registry)
        dataset = read_class_folders(path, options)
    if dataset.clips and not any(os.path.exists(clip.path) for clip in dataset.clips):  # noqa: PTH110
        raise UserError(
            f"None of the files in {path} exists, such as {dataset.clips[0].path}. Name the folder "
            f"that holds them, relative to the manifest's folder: {options.adding(audio='FOLDER')}"
        )
    dataset = checked(dataset, str(path))
    refuse_several_labels(dataset.classes, str(path))
    return dataset


def _refuse_copies_as_classes(root: Path, registry: Registry) -> None:
    """A folder of datasets looks like a folder of classes, with audio further down."""
    for top in sorted(root.glob("[!.]*/")):
        if any(top.glob("*/")) and (known := recognised(top, registry)):
            raise UserError(f"{top} is a copy of {known}, not a class. Give that folder's path.")
