"""Deal recordings into folds that are balanced by class."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from escbench.digest import digest


def deal_recordings(
    clips: Sequence[str], labels: Sequence[str], recordings: Sequence[Hashable], folds: int
) -> list[int]:
    """Each clip's fold, from 1, with no recording divided. The clips' order makes no difference.

    Stored results are verified against these folds, so they must not move with a library's version,
    as those of scikit-learn's StratifiedGroupKFold have.
    """
    members = defaultdict(list)
    for index, recording in enumerate(recordings):
        members[recording].append(index)
    largest_first = sorted(
        members.values(), key=lambda each: (-len(each), digest([0, min(clips[i] for i in each)]))
    )
    totals = Counter(labels)
    held: list[Counter[str]] = [Counter() for _ in range(min(folds, len(members)))]
    sizes, dealt = [0] * len(held), [0] * len(clips)
    for indices in largest_first:
        # Into the fold that so far has the least of this recording's classes.
        counts = sorted(Counter(labels[i] for i in indices).items())
        crowding = [sum(n * has[label] / totals[label] ** 2 for label, n in counts) for has in held]
        *_, best = min(zip(crowding, sizes, range(len(held)), strict=True))
        sizes[best] += len(indices)
        for index in indices:
            held[best][labels[index]] += 1
            dealt[index] = best + 1
    return dealt
