"""Folds that keep each recording together, and the search for those that straddle given ones."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from escbench.data.dataset import Clip
from escbench.data.shared_audio import Link
from escbench.dealing import deal_recordings
from escbench.errors import UserError

FOLDS = 5
_SHOWN = 6  # clips of one overlap


@dataclass(frozen=True)
class Overlap:
    """Clips that come from one recording, or share audio."""

    subject: str  # such as "recording 7" or "identical audio"
    clips: Sequence[Clip]

    @property
    def spans_folds(self) -> bool:
        return len(set(map(place, self.clips))) > 1

    @property
    def leaks(self) -> bool:
        """Whether some of them are in two folds, or on two sides, under the same label."""
        pairs = {(clip.label, place(clip)) for clip in self.clips}
        return len(pairs) > len({label for label, _ in pairs})

    def __str__(self) -> str:
        examples = {(place(clip), clip.label): clip for clip in self.clips}.values()
        shown = list(examples)[:_SHOWN] if len(examples) > 1 else self.clips[:3]
        places = ", ".join(f"{clip.id} ({clip.label}, {place(clip)})" for clip in shown)
        return f"{self.subject}: {places}"


def place(clip: Clip) -> str:
    return clip.split or f"fold {clip.fold}"


def alike(keys: Sequence[Hashable]) -> Iterator[Link]:
    """Links between the clips that have the same key. An empty key links nothing."""
    first: dict[Hashable, int] = {}
    for index, key in enumerate(keys):
        if key and first.setdefault(key, index) != index:
            yield first[key], index


def connected(links: Iterable[Link]) -> list[list[int]]:
    """The sets of clips that the links connect, in order. Clips without a link are left out."""
    leaders: dict[int, int] = {}

    def leader(index: int) -> int:
        while leaders.setdefault(index, index) != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    for one, other in links:
        leaders[leader(other)] = leader(one)
    members = defaultdict(list)
    for index in sorted(leaders):
        members[leader(index)].append(index)
    return list(members.values())


def recordings(clips: Sequence[Clip], links: Iterable[Link]) -> list[str]:
    """Each clip's group, once groups are merged through the links. A lone clip's is its id."""
    groups = [clip.group or clip.id for clip in clips]
    for members in connected([*alike([clip.group for clip in clips]), *links]):
        name = min(
            [clips[i].group for i in members if clips[i].group] or [clips[i].id for i in members]
        )
        for index in members:
            groups[index] = name
    return groups


def generate(clips: Sequence[Clip], groups: Sequence[str]) -> list[int]:
    """Stratified folds from 1 that divide no group, whatever the order of the clips."""
    if len(set(groups)) < 2:
        raise UserError(
            "All clips share one group, one file or the same audio, so none can be held out. Add "
            "recordings, or list the clips in a manifest that has a group, fold or split column."
        )
    return deal_recordings([c.id for c in clips], [c.label for c in clips], groups, FOLDS)
