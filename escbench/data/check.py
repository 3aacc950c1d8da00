"""What `escbench data check` reports."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import get_args

from escbench.data.dataset import Clip
from escbench.data.folds import Overlap, alike, connected
from escbench.data.naming import some
from escbench.data.options import DatasetOptions
from escbench.data.shared_audio import Link
from escbench.data.survey import FileFacts
from escbench.results.dataset_record import DatasetRecord, Side


@dataclass(frozen=True)
class DataCheck:
    dataset: str
    summary: str
    fingerprint: str
    fold_origin: str
    recordings_known: bool
    clips: int
    counts: dict[str, dict[int | str, int]]  # clips, by class and then by fold or side
    formats: dict[str, int]  # files, the commonest kind first
    seconds: dict[str, float]  # of the clips: shortest, median, longest and total
    bad_files: dict[str, str]  # each path's fault
    leaks: list[str]  # recordings and audio in two folds, or on two sides, under one label
    cure: str  # what to do about the leaks; empty if there are none, or the user allows them
    spanning: list[str]  # the other recordings that span folds
    duplicates: list[str]  # the other sets of clips that share audio
    notes: list[str]
    edition: str = ""

    @property
    def ok(self) -> bool:
        """Whether `run` would accept the dataset."""
        return not self.bad_files and not self.cure


def report_on(
    record: DatasetRecord,
    clips: Sequence[Clip],
    facts: Sequence[FileFacts],
    links: Sequence[Link],
    notes: Sequence[str],
    options: DatasetOptions,
) -> DataCheck:
    files = {str(clip.path): each.sound for clip, each in zip(clips, facts, strict=True)}
    formats = Counter(
        f"{sound.encoding}, {sound.rate / 1000:g} kHz, {_channels(sound.channels)}"
        for sound in files.values()
        if sound
    )
    lengths = clip_lengths(clips, facts)
    places = [side for side in get_args(Side) if side in record.sides] or record.fold_numbers
    cells = Counter(zip(record.labels, record.sides or record.folds, strict=True))
    counts = {
        name: {place: cells[label, place] for place in places}
        for label, name in enumerate(record.classes)
    }
    leaks, spanning, duplicates = _overlaps(clips, facts, links, record.fold_origin == "official")
    cure = ""
    if leaks and options.values.get("leaks") == "allow":
        notes = [*notes, "The split leaks, so its results are marked and never ranked."]
    elif leaks:
        cure = (
            "Keep each of them in one fold or on one side, or give no folds to have them generated."
            f" To run it as it is, marked and never ranked: {options.adding(leaks='allow')}"
        )
    return DataCheck(
        dataset=record.name,
        summary=_summary(record),
        fingerprint=record.fingerprint,
        fold_origin=record.fold_origin,
        recordings_known=record.recordings_known,
        clips=len(clips),
        counts=counts,
        formats=dict(formats.most_common()),
        seconds={
            "shortest": min(lengths),
            "median": median(lengths),
            "longest": max(lengths),
            "total": sum(lengths),
        },
        bad_files={
            str(clip.path): each.fault
            for clip, each in zip(clips, facts, strict=True)
            if each.fault
        },
        leaks=list(map(str, leaks)),
        cure=cure,
        spanning=list(map(str, spanning)),
        duplicates=list(map(str, duplicates)),
        notes=[*notes, *_class_notes(counts), *_sound_notes(clips, facts)],
    )


def clip_lengths(clips: Sequence[Clip], facts: Sequence[FileFacts]) -> list[float]:
    """The seconds of each clip that was decoded, or a single 0 if none was."""
    return [
        min(clip.end or each.sound.seconds, each.sound.seconds) - clip.start
        for clip, each in zip(clips, facts, strict=True)
        if each.sound and not each.fault
    ] or [0.0]


def _summary(record: DatasetRecord) -> str:
    division = f"{len(record.fold_numbers)} {record.fold_origin} folds"
    if sides := Counter(record.sides):
        sizes = ", ".join(f"{sides[side]:,} {side}" for side in get_args(Side) if sides[side])
        division = f"one {record.fold_origin} split ({sizes})"
    return (
        f"{record.title}: {len(record.clips):,} clips from {len(set(record.groups)):,} recordings, "
        f"{len(record.classes)} classes, {division}."
    )


def _overlaps(
    clips: Sequence[Clip], facts: Sequence[FileFacts], links: Sequence[Link], official: bool
) -> tuple[list[Overlap], list[Overlap], list[Overlap]]:
    """The leaks, the other recordings that span folds, and the other clips that share audio."""

    def sharing(members: list[int]) -> Overlap:
        kinds = {((sound := facts[i].sound) and sound.samples, clips[i].cut) for i in members}
        subject = "identical audio" if len(kinds) == 1 else "shared audio"
        return Overlap(subject, [clips[index] for index in members])

    recordings = [
        Overlap(f"recording {clips[members[0]].group}", [clips[index] for index in members])
        for members in connected(alike([clip.group for clip in clips]))
    ]
    under_one_label = [
        (one, other) for one, other in links if clips[one].label == clips[other].label
    ]
    suspects = [*recordings, *map(sharing, connected(under_one_label))]
    # Official folds are the benchmark as published, so they always pass.
    leaks = [] if official else [each for each in suspects if each.leaks]
    leaking = {clip.id for each in leaks for clip in each.clips}
    spanning = [each for each in recordings if each.spans_folds and (official or not each.leaks)]
    # That cuts of one file overlap is no news, unless they are in different folds.
    duplicates = [
        each
        for each in map(sharing, connected(links))
        if (each.spans_folds or len({clip.path for clip in each.clips}) > 1)
        and not leaking.issuperset(clip.id for clip in each.clips)
    ]
    return leaks, spanning, duplicates


def _class_notes(counts: dict[str, dict[int | str, int]]) -> list[str]:
    filled = {
        name: {place for place, n in row.items() if n} for name, row in sorted(counts.items())
    }
    places = next(iter(counts.values())).keys()
    if "train" in places:
        lone = [name for name, each in filled.items() if each and "train" not in each]
        sparse = [name for name, each in filled.items() if "train" in each and "test" not in each]
        subjects = "Never trained on", "Never tested"
    else:
        lone = [name for name, each in filled.items() if len(each) == 1]
        sparse = [name for name, each in filled.items() if 1 < len(each) < len(places)]
        subjects = "In one fold only, so never trained on when tested", "Absent from some folds"
    notes = [f"{subjects[0]}: {some(lone)}. Add recordings of these classes."] if lone else []
    return notes + ([f"{subjects[1]}: {some(sparse)}."] if sparse else [])


def _sound_notes(clips: Sequence[Clip], facts: Sequence[FileFacts]) -> list[str]:
    sounds = [(clip.id, each.sound) for clip, each in zip(clips, facts, strict=True) if each.sound]
    notes = []
    if silent := [id for id, sound in sounds if sound.silent]:
        notes.append(f"Silent, but used like any other: {some(silent)}.")
    if faint := [id for id, sound in sounds if sound.cancels]:
        notes.append(f"The channels cancel when mixed to mono; keep one: {some(faint)}.")
    return notes


def _channels(count: int) -> str:
    return {1: "mono", 2: "stereo"}.get(count, f"{count} channels")
