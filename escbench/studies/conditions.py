"""A board's entries in noise and under other conditions, from the evaluations that were stored."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import NamedTuple, Self

from escbench.report import wording
from escbench.report.board import Contest, grouped
from escbench.report.competitor import Competitor
from escbench.report.document import Document, Listing
from escbench.report.evaluations import condition_title, snr_of, without_snr
from escbench.report.figures.snr import accuracy_against_snr
from escbench.results.evaluated_entry import Evaluation
from escbench.results.evaluation import CLEAN, ConditionRecord, RunEvaluation
from escbench.results.run import Run
from escbench.studies import describe
from escbench.terminal import say

Evaluated = Mapping[Competitor, Mapping[str, Evaluation]]  # by the conditions' labels, CLEAN first


class _Column(NamedTuple):
    label: str
    title: str
    kind: str  # the condition without its SNR, or empty if it has none. Each kind gets a table.
    snr: float

    @classmethod
    def of(cls, evaluation: Evaluation, among: list[Evaluation]) -> Self:
        snr = snr_of(evaluation)
        kind = "" if snr is None else without_snr(evaluation, among)
        return cls(evaluation.condition, condition_title(evaluation, among), kind, snr or 0)

    @property
    def heading(self) -> str:
        return f"{self.snr:g} dB" if self.kind else self.title


def evaluated(contest: Contest, records: Iterable[RunEvaluation]) -> Evaluated:
    """The entries that were scored under a condition, on their own test clips.

    An entry keeps the seeds that have any condition, and the conditions that all of those have.
    """
    by_run = _by_run(contest, records)
    found = {}
    for each in sorted(contest.competitors, key=lambda each: each.name):
        runs = [run for run in each.entry.runs if by_run[run.id].keys() - {CLEAN}]
        for run in runs:
            by_run[run.id].setdefault(CLEAN, RunEvaluation.as_stored(run))
        labels = set.intersection(*(set(by_run[run.id]) for run in runs)) if runs else set()
        if len(labels) > 1:
            found[each] = {
                label: Evaluation(
                    runs,
                    each.entry.left_out,
                    each.entry.twin,
                    condition=label,
                    records=[by_run[run.id][label] for run in runs],
                )
                for label in [CLEAN, *sorted(labels - {CLEAN})]
            }
    return found


def _by_run(
    contest: Contest, records: Iterable[RunEvaluation]
) -> defaultdict[str, dict[str, RunEvaluation]]:
    """By run and label. Scores under one label stand side by side, so they must be comparable."""
    runs: dict[str, Run] = {run.id: run for e in contest.competitors for run in e.entry.runs}
    first_heard: dict[str, ConditionRecord] = {}
    found: defaultdict[str, dict[str, RunEvaluation]] = defaultdict(dict)
    for each in records:
        if each.dataset or each.run not in runs or not (own := each.of_folds(runs[each.run])):
            continue
        heard = own.condition
        if heard and not heard.sounds_like(first_heard.setdefault(own.label, heard)):
            say(
                f"The run {each.run[:8]} was scored under another version of {own.label!r} than "
                "the others. The board leaves that score out."
            )
        else:
            found[each.run][own.label] = own
    return found


def under_conditions(contest: Contest, scored: Evaluated) -> Document:
    """A table for each kind of condition, and the curves of accuracy against SNR."""
    every = [each for found in scored.values() for each in found.values()]
    one_of_each = {each.condition: each for each in every if each.condition != CLEAN}
    columns = [_Column.of(each, every) for each in one_of_each.values()]
    columns.sort(key=lambda each: (not each.kind, each.kind, -each.snr, each.title))
    are_distinct = len({each.name for each in scored}) == len(scored)
    names = {each: each.name if are_distinct else each.full_name for each in scored}
    clean = [found[CLEAN] for found in scored.values()]
    by_id = {each.entry.id: name for each, name in names.items()}
    return Document(
        title=f"Noise and other conditions on {contest.full_title}",
        answer=_answer(scored, columns, names, contest.metric.name),
        lead="Each model's stored weights labelled the test clips again, after the condition had "
        f"corrupted them. Nothing was trained for it. {describe.budget(clean)}",
        caveats=describe.caveats(clean),
        listings=[],
        details=[  # so that the curves come first
            _listing(contest, scored, alike, names) for alike in grouped(columns, lambda c: c.kind)
        ],
        pictures=[accuracy_against_snr(every, by_id)] if columns[0].kind else [],
        commands=[*describe.commands(clean), *map(_command, scored.values())],
    )


def _command(found: Mapping[str, Evaluation]) -> str:
    flags = [word for label in found if label != CLEAN for word in ("--condition", label)]
    return shlex.join(["escbench", "evaluate", found[CLEAN].id, *flags])


def _answer(
    scored: Evaluated, columns: list[_Column], names: Mapping[Competitor, str], metric: str
) -> str:
    """On the hardest of the conditions that the most entries have."""

    def scores(label: str) -> dict[Competitor, float]:
        return {e: found[label].score(metric) for e, found in scored.items() if label in found}

    hardest = min(columns, key=lambda c: (-len(scores(c.label)), fmean(scores(c.label).values())))
    corrupted = scores(hardest.label)
    clean = {each: scores(CLEAN)[each] for each in corrupted}
    before, after = (
        " to ".join(dict.fromkeys(wording.percent(end(each.values())) for end in (min, max)))
        for each in (clean, corrupted)
    )
    who = "the models score" if len(corrupted) > 1 else f"{names[next(iter(corrupted))]} scores"
    return f"Under {hardest.title}, {who} {after}, against {before} on clean audio."


def _listing(
    contest: Contest, scored: Evaluated, columns: list[_Column], names: Mapping[Competitor, str]
) -> Listing:
    labels, metric = [CLEAN, *(each.label for each in columns)], contest.metric
    shown = {each: found for each, found in scored.items() if found.keys() & set(labels[1:])}
    shared = describe.caveats(found[CLEAN] for found in scored.values())
    rows = [
        [
            describe.marked(names[each], found[CLEAN], shared),
            *(
                wording.with_interval(found[label].estimate(metric.name))
                if label in found
                else wording.MISSING
                for label in labels
            ),
        ]
        for each, found in shown.items()
    ]
    kind = columns[0].kind
    note = f"{metric.heading} in percent, with its 95% interval."
    note += " Decibels are the signal-to-noise ratio, so lower is harder." * bool(kind)
    return Listing(
        f"Under {kind or 'other conditions'}",
        ["", CLEAN, *(each.heading for each in columns)],
        rows,
        note,
        links=[each.page for each in shown],
    )
