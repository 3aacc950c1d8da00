"""Folds that keep related clips together, and the search for clips that straddle given ones."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from escbench.data.dataset import Clip
from escbench.dealing import deal_recordings
from escbench.errors import UserError

FOLDS = 5


@dataclass(frozen=True)
class Overlap:
    """Clips that share a source recording, or hold identical audio."""

    kind: Literal["recording", "audio"]
    clips: Sequence[Clip]

    @property
    def spans_folds(self) -> bool:
        return len({clip.fold for clip in self.clips}) > 1

    @property
    def leaks(self) -> bool:
        """Whether a model could be tested on what it was trained on, under the same label."""
        pairs = {(clip.label, clip.fold) for clip in self.clips}
        return len(pairs) > len({label for label, _ in pairs})

    def __str__(self) -> str:
        examples = {(clip.fold, clip.label): clip for clip in self.clips}.values()
        shown = list(examples) if len(examples) > 1 else self.clips[:3]
        places = ", ".join(f"{clip.id} ({clip.label}, fold {clip.fold})" for clip in shown)
        subject = f"recording {shown[0].group}" if self.kind == "recording" else "identical audio"
        return f"{subject}: {places}"


def overlaps(clips: Sequence[Clip], sounds: Sequence[str]) -> list[Overlap]:
    """Recordings that span folds, and all identical audio. `sounds` has one digest a clip."""
    recordings = [Overlap("recording", each) for each in _sharing(clips, [c.group for c in clips])]
    copies = [Overlap("audio", each) for each in _sharing(clips, sounds)]
    return [each for each in recordings if each.spans_folds] + copies


def generate(clips: Sequence[Clip], sounds: Sequence[str]) -> list[int]:
    """Stratified folds from 1 that split no group and no identical audio, whatever the order."""
    units = _inseparable(clips, sounds)
    if len(set(units)) < 2:
        raise UserError(
            "All clips share one group or hold the same audio, so none can be held out. "
            "Give each source recording a group of its own."
        )
    return deal_recordings([c.id for c in clips], [c.label for c in clips], units, FOLDS)


def _sharing(clips: Sequence[Clip], keys: Sequence[str]) -> list[list[Clip]]:
    sets = defaultdict(list)
    for clip, key in zip(clips, keys, strict=True):
        sets[key].append(clip)
    return [members for key, members in sets.items() if key and len(members) > 1]


def _inseparable(clips: Sequence[Clip], sounds: Sequence[str]) -> list[int]:
    """A number for each clip, shared by those that a group or their audio links."""
    leaders = list(range(len(clips)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    for keys in ([clip.group for clip in clips], sounds):
        first: dict[str, int] = {}
        for index, key in enumerate(keys):
            if key:
                leaders[leader(index)] = leader(first.setdefault(key, index))
    return [leader(index) for index in range(len(clips))]
