"""Read a dataset's audio, settle its recordings and folds, and write its record."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from escbench.data import folds
from escbench.data.audio import Cut
from escbench.data.check import DataCheck, clip_lengths, report_on
from escbench.data.dataset import WHOLE, Clip, Corpus, Dataset
from escbench.data.naming import some
from escbench.data.options import DatasetOptions
from escbench.data.recording_names import named_recordings
from escbench.data.shared_audio import Link, shared_audio
from escbench.data.survey import FileFacts, survey
from escbench.digest import digest
from escbench.errors import UserError
from escbench.results.dataset_record import DatasetRecord

_ROUNDED_END = 0.05  # seconds by which a cut may pass the end of its file


def settle(
    dataset: Dataset,
    options: DatasetOptions,
    cache: Path,
    *,
    name: str,
    title: str,
    argument: str,
    fingerprint: str = "",
    thorough: bool = True,
) -> tuple[Corpus, DataCheck]:
    """Every file is decoded, unless `thorough` is off and the clips have their `fingerprint`."""
    clips, notes = list(dataset.clips), list(dataset.notes)
    record = _as_listed(dataset, name, title, official=bool(fingerprint))
    is_divided = _is_divided(dataset)
    is_published = is_divided and record.fingerprint == fingerprint
    decode = thorough or not (is_published and dataset.duration)
    facts = survey([clip.path for clip in clips], cache, decode)
    facts = list(map(_with_cut_checked, clips, facts))
    links = shared_audio(clips, facts) if decode else []
    groups, known = record.groups, True
    if not is_published:
        groups, known = _recordings(clips, links, is_divided, options, notes)
    if not is_divided:
        numbers = folds.generate(clips, groups)
        clips = [replace(clip, fold=fold) for clip, fold in zip(clips, numbers, strict=True)]
    contents = [_content(clip, file, is_published) for clip, file in zip(clips, facts, strict=True)]
    settled = {
        "duration": dataset.duration or median(clip_lengths(clips, facts)),
        "audio": digest(contents),
        "folds": record.folds if is_divided else [clip.fold for clip in clips],
        "groups": groups,
        "recordings_known": known or record.fold_origin == "official",
    }
    record = record.model_copy(update=settled)
    if fingerprint not in ("", record.fingerprint):
        raise UserError(
            f"The copy of {title} around {clips[0].path.parent} is not the published "
            f"dataset: its {len(clips):,} clips, their labels and folds have the fingerprint "
            f"{record.fingerprint}, not {fingerprint}. Restore it, or give the path of a "
            "CSV manifest that lists the clips, to use them as your own data."
        )
    report = report_on(record, clips, facts, links, notes, options)
    corpus = Corpus(
        record=record.model_copy(update={"leaks": bool(report.leaks)}),
        paths=[clip.path for clip in clips],
        contents=[each.content for each in facts],
        argument=argument,
        cuts=list(map(_cut, clips, facts)) if any(clip.cut != WHOLE for clip in clips) else (),
        sounds=[each.sound for each in facts if each.sound],
    )
    return corpus, report


def _is_divided(dataset: Dataset) -> bool:
    """Whether it came with folds or a fixed split. Either all clips have a place, or none has."""
    first = dataset.clips[0]
    return bool(first.split) or first.fold is not None


def _as_listed(dataset: Dataset, name: str, title: str, official: bool) -> DatasetRecord:
    """The record as far as it is known without the audio."""
    clips = dataset.clips
    made_up = dataset.fold_origin == "generated" or not _is_divided(dataset)
    index = {label: number for number, label in enumerate(dataset.classes)}
    return DatasetRecord(
        name=name,
        title=title,
        fold_origin="generated" if made_up else "official" if official else "given",
        duration=dataset.duration or 0,
        fixed_length=dataset.fixed_length,
        audio="",
        classes=list(dataset.classes),
        clips=[clip.id for clip in clips],
        labels=[index[clip.label] for clip in clips],
        folds=[1 if clip.fold is None else clip.fold for clip in clips],
        groups=[clip.group or clip.id for clip in clips],
        sides=[clip.split for clip in clips if clip.split],  # type: ignore[misc]
    )


def _content(clip: Clip, file: FileFacts, is_published: bool) -> object:
    """What identifies a clip's audio: its file's bytes, and how much of an odd file was read."""
    audio = file.content
    if file.sound and not file.sound.plain and not is_published:  # which is not always decoded
        audio = digest([audio, file.sound.seconds])
    return audio if clip.cut == WHOLE else [audio, *clip.cut]


def _recordings(
    clips: Sequence[Clip],
    links: Sequence[Link],
    is_divided: bool,
    options: DatasetOptions,
    notes: list[str],
) -> tuple[list[str], bool]:
    """Each clip's recording, and whether those are known or may still be pieces of larger ones."""
    if all(clip.group for clip in clips):
        return folds.recordings(clips, links), True
    names = [""] * len(clips) if "names" in options.values else named_recordings(clips)
    named = [
        folds.Overlap(names[members[0]], [clips[index] for index in members])
        for members in folds.connected(folds.alike(names))
    ]
    if is_divided and (divided := [each.subject for each in named if each.leaks]):
        notes.append(
            f"The files named after {some(divided)} are both trained and tested on. If each of "
            "those names is one recording, scores will be too high."
        )
        named = []
    if named:
        example = named[0].clips
        notes.append(
            f"File names show {len(set(names) - {''}):,} recordings, such as that of "
            f"{example[0].id} and {example[-1].id}, and each is kept together. If they are not "
            f"recordings, give a group column, or {options.adding(names='ignore')}"
        )
    else:  # a name that no two clips share shows nothing
        names = [""] * len(clips)
    unplaced = [clip for clip, name in zip(clips, names, strict=True) if not (clip.group or name)]
    if unplaced:
        notes.append(
            f"The recordings of {len(unplaced):,} clips are unknown, and results will say so. If "
            "some were cut from one recording, scores may be too high: give a manifest with a "
            "group column."
        )
    return folds.recordings(clips, [*links, *folds.alike(names)]), not unplaced


def _with_cut_checked(clip: Clip, file: FileFacts) -> FileFacts:
    if not file.sound or clip.cut == WHOLE:
        return file
    seconds = file.sound.seconds
    if clip.start + 1 / file.sound.rate <= seconds and (clip.end or 0) <= seconds + _ROUNDED_END:
        return file
    fault = (
        f"ends at {seconds:g} s, before the clip {clip.id} does. Correct the times, in seconds. "
        "If the files are cut already, remove the times or give the option start=none"
    )
    return replace(file, fault=fault)


def _cut(clip: Clip, file: FileFacts) -> Cut:
    reaches_the_end = file.sound and clip.end and clip.end >= file.sound.seconds
    return clip.start, None if reaches_the_end else clip.end
