"""Check a dataset's list of clips, before any audio is read."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from escbench.data.dataset import WHOLE, Clip, Dataset
from escbench.data.naming import publishable, some, visible
from escbench.data.sides import read_sides
from escbench.errors import UserError

_BETWEEN_LABELS = re.compile(r"[,;|+]")
_LIST = re.compile(r"\[.+,.+\]")


def checked(dataset: Dataset, name: str) -> Dataset:
    """The dataset with its clips sorted, its classes listed and its sides spelt in one way."""
    clips = sorted(publishable(_grouped_by_file(dataset.clips)), key=lambda clip: clip.id)
    if not clips:
        raise UserError(f"{name} has no clips. Add some.")
    if repeated := [id for id, count in Counter(clip.id for clip in clips).items() if count > 1]:
        raise UserError(
            f"{name} repeats the clip ids {some(repeated)}. List each clip once, with its own id."
        )
    for clip in clips:
        if not 0 <= clip.start < (math.inf if clip.end is None else clip.end):
            raise UserError(f"The clip {clip.id} of {name} must start from 0 s, and end later.")
    clips, classes = _labelled(clips, list(map(str, dataset.classes)), name)
    notes = list(dataset.notes)
    if splits := {clip.split for clip in clips} - {""}:
        if any(clip.fold is not None or not clip.split for clip in clips):
            raise UserError(f"{name} has a split. Give every clip a side of it, and none a fold.")
        sides = read_sides(splits, name)
        if "test" not in sides.values():
            raise UserError(f"{name} has no test clips. Give some, or no split at all.")
        if others := sorted(f"{k} as {v}" for k, v in sides.items() if v not in k.casefold()):
            notes.append(f"The split takes {some(others)}.")
        clips = [replace(clip, split=sides[clip.split]) for clip in clips]
    folds = {clip.fold for clip in clips}
    if None in folds and len(folds) > 1:
        without = some([clip.id for clip in clips if clip.fold is None])
        raise UserError(f"{name} gives no fold for {without}. Give every clip a fold, or none.")
    if None not in folds and len(folds) < 2:
        raise UserError(f"{name} has one fold. Give at least two, or none to have them generated.")
    return replace(dataset, clips=clips, classes=classes, notes=notes)


def refuse_several_labels(labels: Collection[str], name: str) -> None:
    """Raise if a label is really a list of labels.

    `bark,rain` is a list if its parts occur elsewhere. `Chewing, mastication` is one label.
    """
    parts = {
        label: {each.strip() for each in _BETWEEN_LABELS.split(label)} - {""} for label in labels
    }
    uses = Counter(part for each in parts.values() for part in each)
    lists = [
        label
        for label, each in sorted(parts.items())
        if len(each) > 1
        and (_LIST.fullmatch(label) or each & parts.keys() or all(uses[part] > 1 for part in each))
    ]
    if lists:
        raise UserError(
            f"{name} gives some clips several labels: {some(list(map(repr, lists)))}. escbench "
            "scores one label a clip, and does no tagging. Keep the clips that have one, or "
            "choose one for each. If these are single classes, name them without a separator."
        )


def _grouped_by_file(clips: Sequence[Clip]) -> Sequence[Clip]:
    """If any clips are cuts, each clip without a group gets its file as its recording."""
    if all(clip.cut == WHOLE for clip in clips):
        return clips
    return [replace(clip, group=clip.group or str(clip.path)) for clip in clips]


def _labelled(clips: list[Clip], classes: list[str], name: str) -> tuple[list[Clip], list[str]]:
    """The clips and their classes. Labels that differ only in invisible characters are merged."""
    written = {clip.label for clip in clips}
    spellings: dict[str, str] = {}
    for label in [*classes, *sorted(written, key=lambda label: (len(label), label))]:
        spellings.setdefault(visible(label), label)
    merged = {label: spellings[visible(label)] for label in written}
    labels = set(merged.values())
    if labels != written:
        clips = [replace(clip, label=merged[clip.label]) for clip in clips]
    classes = classes or sorted(labels)
    if unknown := sorted(labels.difference(classes)):
        raise UserError(f"{name} has labels that are not among its classes: {some(unknown)}.")
    if len(labels) < 2:
        raise UserError(f"{name} has only the class {clips[0].label!r}. It needs at least two.")
    seen: dict[str, str] = {}
    for label in classes:
        letters = unicodedata.normalize("NFKC", visible(label)).casefold()
        if (key := " ".join(letters.split()).rstrip(".") or label) in seen:
            raise UserError(
                f"{name} has the classes {seen[key]!r} and {label!r}. Spell them alike if "
                "they are one class, and further apart if they are two."
            )
        seen[key] = label
    return clips, classes
