"""A user's folder with one folder a class, and perhaps a level of splits or folds."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from escbench.data.audio import is_audio
from escbench.data.dataset import Clip, Dataset
from escbench.data.naming import named_by_file, some, tidy
from escbench.data.options import DatasetOptions
from escbench.data.sides import fold_number, side_word, split_level
from escbench.errors import UserError

Route = tuple[str, ...]  # the folders between the root and a file


def read_class_folders(root: Path, options: DatasetOptions) -> Dataset:
    audio: list[Path] = []
    strays: list[Path] = []
    for file in _files(root, frozenset()):
        (audio if is_audio(file) else strays).append(file.relative_to(root))
    filed = {file: file.parts[:-1] for file in audio if len(file.parts) > 1}
    routes = set(filed.values())
    split, fold = split_level(routes), _fold_level(routes)
    if split is not None and fold is not None:
        raise UserError(f"{root} has folders of folds and of splits. Give one fold's folder.")
    level = _class_level(root, routes, fold if split is None else split, options)
    if level is None:
        raise UserError(f"{root} has fewer than two class folders of audio. {_cure(strays)}")
    if split is None:
        _refuse_stray_splits(root, routes, level, fold)
    clips = [
        Clip(
            id="",
            path=root / file,
            label=tidy(route[level]),
            fold=None if fold is None else fold_number(route[fold]),
            split="" if split is None else route[split],
        )
        for file, route in filed.items()
    ]
    notes = []
    if loose := [file for file in audio if file not in filed]:
        notes.append(f"Audio outside the class folders has no label and is unused: {some(loose)}.")
    if strays:
        notes.append(f"Skipped, as they are not audio: {some(strays)}.")
    return Dataset(named_by_file(clips), notes=notes)


def _files(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """The files at any depth, without hidden ones. Links are followed, unless they loop."""
    if (real := folder.resolve()) in above:
        return
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(".") or entry.name in ("__MACOSX", "@eaDir"):
            continue
        if entry.is_dir():
            yield from _files(entry, above | {real})
        else:
            yield entry


def _fold_level(routes: Collection[Route]) -> int | None:
    for level, names in enumerate(zip(*routes, strict=False)):
        numbers = set(map(fold_number, names))
        if len(numbers) > 1 and None not in numbers:
            return level
    return None


def _class_level(
    root: Path, routes: Collection[Route], skipped: int | None, options: DatasetOptions
) -> int | None:
    """The depth of the class folders: the first with several names, unless `label=` says."""
    depth = max(map(len, routes), default=0)
    levels = [
        level
        for level in range(depth)
        if level != skipped and len({route[level : level + 1] for route in routes}) > 1
    ]
    if given := options.values.get("label"):
        if given not in map(str, range(1, depth + 1)):
            raise UserError(f"For a folder, label= is the level of its classes, from 1 to {depth}.")
        levels = [int(given) - 1]
    if not levels:
        return None
    if shallow := sorted("/".join(route) for route in routes if len(route) <= levels[0]):
        raise UserError(
            f"The audio in {root / shallow[0]} is in no class folder, so it has no label. "
            "Put it in one, or move it away."
        )
    if len(levels) > 1 and (repeated := _repeated_below(routes, *levels[:2])):
        upper = sorted({route[levels[0]] for route in routes})
        raise UserError(
            f"The classes of {root} could be {some(upper)}, or else {some(repeated)}, which recur "
            f"in those. Give {options.adding(label=str(levels[0] + 1))} for the former, or "
            f"label={levels[1] + 1} for the latter. If the others are a split, name them train, "
            "validation and test."
        )
    return levels[0]


def _repeated_below(routes: Collection[Route], upper: int, lower: int) -> list[str]:
    """The names of the lower level, if the same ones divide several folders of the upper."""
    children: dict[str, set[str]] = defaultdict(set)
    for route in routes:
        children[route[upper]].update(route[lower : lower + 1])
    counts = Counter(name for names in children.values() for name in names)
    repeated = sorted(name for name, count in counts.items() if count > 1)
    is_full = all(len(route) > lower for route in routes)
    return repeated if is_full and len(repeated) >= max(2, len(counts) / 2) else []


def _refuse_stray_splits(
    root: Path, routes: Collection[Route], level: int, fold: int | None
) -> None:
    """Clips that somebody held out must not be dealt into new folds with the rest."""
    names = {
        name
        for route in routes
        for depth, name in enumerate(route)
        if depth >= level and depth != fold
    }
    held_out = {name for name in names if side_word(name) not in ("", "train")}  # trains sound too
    if odd := sorted(held_out | {name for name in names if fold_number(name) is not None}):
        raise UserError(
            f"The folders {some(odd)} in {root} are named like folds or splits, but not every clip "
            "is in one. Put every clip under train, validation or test, at the same depth, or list "
            "the clips in a manifest."
        )


def _cure(strays: list[Path]) -> str:
    suffixes = {file.suffix.lower(): file for file in reversed(strays)}
    if ".parquet" in suffixes:
        return (
            'Parquet copies of ESC-50 and UrbanSound8K need `pip install "escbench[parquet]"`. '
            "For any other, write the audio column to files and list them in a CSV manifest."
        )
    for suffix in (".csv", ".tsv", ".jsonl"):
        if suffix in suffixes:
            return f"If {suffixes[suffix]} is its manifest, give that file's path."
    return "Put each class's clips in a folder of its own, or list them in a CSV manifest."
