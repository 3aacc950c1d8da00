"""Every pair of a contest's entries, tested here so that the page only has to look them up."""

from typing import Any

import numpy as np

from escbench.report import wording
from escbench.report.board import Contest
from escbench.report.competitor import Competitor
from escbench.results.answers import Floats
from escbench.results.differences import described_settings
from escbench.results.statistics import ALPHA, PairedTests


def head_to_head(contest: Contest) -> dict[str, Any]:
    """JSON for head-to-head.js. Shares are whole numbers of tenths of a point.

    `pairs` has five numbers for each entry against each one before it: the difference, the bounds
    of its interval, the p-value in thousandths (0 for less than one), and 1 if it is significant.
    """
    competitors = contest.comparable
    tests = PairedTests.of([each.estimate for each in competitors])
    earlier = np.tril_indices(len(competitors), -1)
    p_values = tests.p_values[earlier]
    columns = [
        *(_tenths(each[earlier]) for each in (tests.differences, *tests.intervals)),
        np.where(p_values < 0.001, 0, np.rint(1000 * p_values)),
        p_values < ALPHA,
    ]
    first = competitors[0].entry
    return {
        "classes": first.dataset.classes,
        "clips": [each.clips for each in first.class_scores],
        "entries": [_described(each, contest) for each in competitors],
        "pairs": np.column_stack(columns).astype(int).ravel().tolist(),
    }


def _described(competitor: Competitor, contest: Contest) -> dict[str, Any]:
    entry, estimate = competitor.entry, competitor.estimate
    further = [wording.metric_score(entry, each) for each in contest.further_metrics]
    return {
        "id": entry.id,
        "name": competitor.full_name,
        "score": wording.percent(estimate.score),
        "interval": wording.interval(estimate.interval),
        "seeds": len(entry.runs),
        "notes": further + competitor.caveats,
        "settings": described_settings(entry),
        "recall": _tenths(np.nan_to_num(entry.counts.recall)).astype(int).tolist(),
    }


def _tenths(shares: Floats) -> Floats:
    tenths: Floats = np.rint(10 * wording.HUNDRED * shares)
    return tenths
