"""Ranks in which entries that cannot be told apart are tied."""

from collections.abc import Iterable
from dataclasses import dataclass

from escbench.errors import UserError
from escbench.results.entries import Entry
from escbench.results.statistics import ALPHA, paired_test, require_same_clips


@dataclass(frozen=True)
class Ranked:
    entry: Entry
    rank: int  # one more than the number of entries in the ranks above
    tied: bool


def rank(entries: Iterable[Entry]) -> list[Ranked]:
    """Rank entries of one protocol on the same clips, the most accurate first.

    Going down the list, a rank ends at the first entry that is significantly worse than its best
    member, or than its most precisely measured one (so that an erratic leader cannot tie the whole
    list). The scores choose which pairs are tested, so the level is corrected for all pairs.
    """
    ordered = sorted(entries, key=lambda entry: (-entry.accuracy, entry.id))
    if not ordered:
        return []
    if len(protocols := {entry.settings.protocol for entry in ordered}) > 1:
        raise UserError(
            f"Results under {' and '.join(sorted(protocols))} are never ranked together. "
            "Rank one protocol at a time."
        )
    if len({entry.dataset.heard for entry in ordered}) > 1:
        raise UserError("Results on different editions of a dataset are never ranked together.")
    pairs = len(ordered) * (len(ordered) - 1) / 2
    tiers, steadiest = [[ordered[0]]], ordered[0]
    for entry in ordered[1:]:
        require_same_clips(ordered[0], entry)
        rivals = {tiers[-1][0], steadiest}
        if any(paired_test(each.bootstrap, entry.bootstrap)[1] * pairs < ALPHA for each in rivals):
            tiers.append([entry])
            steadiest = entry
        else:
            tiers[-1].append(entry)
            steadiest = min(steadiest, entry, key=lambda each: each.bootstrap.variance)

    ranked: list[Ranked] = []
    for tier in tiers:
        ranked += [Ranked(entry, len(ranked) + 1, len(tier) > 1) for entry in tier]
    return ranked
