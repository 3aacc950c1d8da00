"""Open any dataset: read it, settle its folds, and refuse what would give an unfair score."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import median

from escbench.data import folds
from escbench.data.dataset import Clip, Corpus
from escbench.data.naming import some
from escbench.data.sources import Source, find_source
from escbench.data.survey import Facts, survey
from escbench.digest import digest
from escbench.errors import UserError
from escbench.folders import Folders, PathLike
from escbench.registry.discovery import Registry
from escbench.results.dataset_record import DatasetRecord
from escbench.terminal import say

_SHOWN_LEAKS = 10


@dataclass(frozen=True)
class Inspection:
    """A dataset with its folds settled, and all that was found in its files."""

    source: Source
    record: DatasetRecord
    clips: Sequence[Clip]
    facts: Sequence[Facts]

    @property
    def bad_files(self) -> list[tuple[Path, str]]:
        pairs = zip(self.clips, self.facts, strict=True)
        return [(clip.path, facts.fault) for clip, facts in pairs if facts.fault]

    @cached_property
    def overlaps(self) -> list[folds.Overlap]:
        return folds.overlaps(self.clips, _sounds(self.facts))

    @property
    def leaks(self) -> list[folds.Overlap]:
        return [each for each in self.overlaps if self.refuses(each)]

    def refuses(self, overlap: folds.Overlap) -> bool:
        """Official folds are the benchmark as published, so they always pass."""
        return overlap.leaks and self.record.fold_origin != "official"

    @property
    def notes(self) -> list[str]:
        notes = list(self.source.notes)
        if self.record.fold_origin == "generated" and not any(clip.group for clip in self.clips):
            notes.append(
                "Each clip counts as a recording of its own. If some were cut from one recording, "
                "give a manifest with a group column, or scores will be too high."
            )
        pairs = set(zip(self.record.labels, self.record.folds, strict=True))
        spread = Counter(self.record.classes[label] for label, _ in pairs)
        total = len(self.record.fold_numbers)
        if lone := sorted(name for name, count in spread.items() if count == 1):
            notes.append(
                f"In one fold only, so never trained on when tested: {some(lone)}. "
                "Add recordings of these classes."
            )
        if sparse := sorted(name for name, count in spread.items() if 1 < count < total):
            notes.append(f"Absent from some folds: {some(sparse)}.")
        sounds = [(clip.id, each.sound) for clip, each in zip(self.clips, self.facts, strict=True)]
        if silent := [id for id, sound in sounds if sound and sound.silent]:
            notes.append(f"Silent, but used like any other: {some(silent)}.")
        if faint := [id for id, sound in sounds if sound and sound.cancels]:
            notes.append(f"The channels cancel when mixed to mono; keep one: {some(faint)}.")
        return notes


def open_corpus(text: PathLike, registry: Registry, folders: Folders) -> Corpus:
    """`text` names a plugin, a folder of class folders, a manifest or a copy of a known dataset."""
    found = inspect(find_source(text, registry, folders), folders.cache)
    record = found.record
    if bad := found.bad_files:
        listing = "".join(f"\n  {path} {fault}." for path, fault in bad)
        raise UserError(f"{len(bad):,} of the files of {record.name} cannot be used:{listing}")
    if leaks := found.leaks:
        listing = "".join(f"\n  {leak}" for leak in leaks[:_SHOWN_LEAKS])
        raise UserError(
            f"The folds of {record.name} leak: a model would be tested on what it was trained on."
            f"{listing}\nKeep each of these in one fold, or give no folds to have them generated. "
            f"`escbench data check` lists all {len(leaks):,}."
        )
    if not found.source.fingerprint:
        say(summary(record))
    for note in found.notes:
        say(note)
    paths = [clip.path for clip in found.clips]
    corpus = Corpus(record, paths, found.source.argument)
    if edition := found.source.dataset.edition:
        return replace(corpus, record=record.model_copy(update={"edition": edition(corpus)}))
    return corpus


def inspect(source: Source, cache: Path, thorough: bool = False) -> Inspection:
    """Decodes every file, unless the dataset is a known one and `thorough` is off."""
    dataset, clips = source.dataset, source.dataset.clips
    has_folds = clips[0].fold is not None
    decode = thorough or not (source.fingerprint and has_folds and dataset.duration)
    facts = survey([clip.path for clip in clips], cache, decode)
    if has_folds:
        numbers = [clip.fold or 0 for clip in clips]
    else:
        numbers = folds.generate(clips, _sounds(facts))
        clips = [replace(clip, fold=fold) for clip, fold in zip(clips, numbers, strict=True)]
    made_up = not has_folds or dataset.fold_origin == "generated"
    lengths = [each.sound.seconds for each in facts if each.sound]
    index = {name: number for number, name in enumerate(dataset.classes)}
    record = DatasetRecord(
        name=source.name,
        title=source.title,
        fold_origin="generated" if made_up else "official" if source.fingerprint else "given",
        duration=dataset.duration or median(lengths or [0.0]),
        fixed_length=dataset.fixed_length,
        audio=digest([each.content for each in facts]),
        classes=list(dataset.classes),
        clips=[clip.id for clip in clips],
        labels=[index[clip.label] for clip in clips],
        folds=numbers,
        groups=[clip.group or clip.id for clip in clips],
    )
    if source.fingerprint not in ("", record.fingerprint):
        raise UserError(
            f"The copy of {source.title} around {clips[0].path.parent} is not the published "
            f"dataset: its {len(clips):,} clips, their labels and folds have the fingerprint "
            f"{record.fingerprint}, not {source.fingerprint}. Restore it, or list the clips in a "
            "CSV manifest to use them as your own data."
        )
    return Inspection(source, record, clips, facts)


def summary(record: DatasetRecord) -> str:
    return (
        f"{record.title}: {len(record.clips):,} clips from {len(set(record.groups)):,} recordings, "
        f"{len(record.classes)} classes, {len(record.fold_numbers)} {record.fold_origin} folds."
    )


def _sounds(facts: Sequence[Facts]) -> list[str]:
    return [each.sound.samples if each.sound else each.content for each in facts]
