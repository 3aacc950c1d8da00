"""From the names that a user gives to the rows, columns and baseline of a table."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import TypeGuard

from escbench.errors import UserError
from escbench.folders import PathLike
from escbench.registry.discovery import Registry
from escbench.report.board import Contest, contests
from escbench.report.declarations import Declarations
from escbench.report.lineup import Lineup, Method, methods_in
from escbench.results.database import Indexed
from escbench.results.entries import Entry
from escbench.results.evaluated_entry import Evaluation
from escbench.results.portable import printable
from escbench.results.publication import published_run
from escbench.results.run import Credit, Run
from escbench.results.selection import IMPORTED, Selector
from escbench.results.summary import summary

Named = str | Entry | Run


def is_result_path(argument: object) -> TypeGuard[PathLike]:
    """A path that exists is never a name. One that does not is known by its form."""
    if not isinstance(argument, str):
        return isinstance(argument, os.PathLike)
    start = re.split(r"[ \[]", argument.removeprefix(IMPORTED))[0]
    has_form = argument.lower().endswith(".json") or "/" in start or os.sep in start
    return has_form or os.path.exists(argument)  # noqa: PTH110 (pathlib raises if too long)


def runs_among(named: Iterable[object]) -> list[Run]:
    """The runs of the entries and runs that were given as objects, and not by name."""
    runs: list[Run] = []
    for each in named:
        if isinstance(each, Evaluation):  # its runs would show the clean score under its name
            raise UserError(
                "A table shows entries, not evaluations. For a table under conditions, write a "
                "study that has `conditions`."
            )
        own = each.runs if isinstance(each, Entry) else [each] if isinstance(each, Run) else []
        runs += map(published_run, own)
    return runs


def retitled(runs: Iterable[Run], registry: Registry) -> Iterator[Run]:
    """With the titles and citations that their plugins state now, where those are installed."""
    traits = {each.full_name: each.traits for each in registry.components()}
    for run in runs:
        credits = dict(run.about.credits)
        for role, part in run.settings.parts.items():
            kind = "feature" if role == "features" else role
            if stated := traits.get(f"{kind} {part.name}"):
                credits[role] = Credit(title=stated["title"], citation=stated["citation"])
        yield run.model_copy(update={"about": run.about.model_copy(update={"credits": credits})})


def choose_lineup(
    found: list[Contest],
    declared: Declarations,
    entries: Sequence[Named],
    against: Named | None,
    datasets: Sequence[str],
    names: Mapping[str, str],
) -> Lineup:
    """Rows come in the order given, after the baseline if that is not among them."""
    metric = found[0].metric.name
    present = (each.entry for one in _on_datasets(found, datasets) for each in one.competitors)
    runs = [run for entry in present for run in (*entry.runs, *entry.left_out)]
    finder = _Finder(runs, names)
    wanted = [finder.entry_ids(each) for each in entries] or [_ranking_entries(runs)]
    baseline = finder.baseline_ids(against, set().union(*wanted)) if against else set()
    wanted.insert(0, baseline.difference(*wanted))
    chosen = set().union(*wanted)
    shown = contests([run for run in runs if run.entry in chosen], declared, metric)
    shown = _on_datasets(sorted(shown, key=lambda each: each.full_title), datasets, strict=False)

    methods = methods_in(shown)
    for text, name in names.items():
        renamed = _the_row(methods, finder.entry_ids(text), text)
        methods = [replace(each, name=name) if each is renamed else each for each in methods]
    if len({each.name for each in methods}) < len(methods):
        raise UserError("Two rows would have one name. Give each a name of its own.")
    ordered = dict.fromkeys(method for ids in wanted for method in _rows_with(methods, ids))
    return Lineup(shown, list(ordered), _the_row(methods, baseline, against) if against else None)


class _Finder:
    def __init__(self, runs: list[Run], names: Mapping[str, str]) -> None:
        self._runs, self._renamed = runs, {name: text for text, name in names.items()}
        self._listing = [
            Indexed(str(index), run.settings.model.name, "", summary(run))
            for index, run in enumerate(runs)
        ]

    def entry_ids(self, named: Named) -> set[str]:
        """Of all the entries that it fits."""
        if not isinstance(named, str):
            return {(named if isinstance(named, Run) else named.runs[0]).entry}
        found = Selector(self._listing, self._run).some(self._renamed.get(named, named))
        return _ranking_entries(map(self._run, found))

    def baseline_ids(self, named: Named, rows: set[str]) -> set[str]:
        """Among the entries that it fits: rows, else those trained as a row was, else any."""
        fitting = self.entry_ids(named)
        summaries = [each.summary for each in self._listing]
        contest = ("fingerprint", "heard", "protocol")
        for keys in ("entry",), (*contest, "recipe", "epochs"), contest:
            of_rows = set(map(itemgetter(*keys), (s for s in summaries if s["entry"] in rows)))
            if alike := fitting & {
                s["entry"] for s in summaries if itemgetter(*keys)(s) in of_rows
            }:
                return alike
        return fitting

    def _run(self, indexed: Indexed) -> Run:
        return self._runs[int(indexed.file)]


def _ranking_entries(runs: Iterable[Run]) -> set[str]:
    """Runs under a protocol that does not rank, such as an audit's, count only without others."""
    runs = list(runs)
    return {run.entry for run in runs if run.protocol.ranks} or {run.entry for run in runs}


def _on_datasets(found: list[Contest], names: Sequence[str], strict: bool = True) -> list[Contest]:
    """The contests on these datasets, in their order; without names, all."""
    chosen = []
    for name in names:
        fitting = [
            each
            for each in found
            if name.casefold()
            in map(str.casefold, (each.dataset.name, each.dataset.title, each.title))
        ]
        if strict and not fitting:
            known = ", ".join(dict.fromkeys(each.dataset.name for each in found))
            raise UserError(printable(f"There is no result on {name!r}. Choose among {known}."))
        chosen += fitting
    return list(dict.fromkeys(chosen)) if names else found


def _rows_with(methods: list[Method], ids: set[str]) -> list[Method]:
    return [m for m in methods if any(e.entry.runs[0].entry in ids for e in m.results.values())]


def _the_row(methods: list[Method], ids: set[str], named: Named) -> Method:
    if len(rows := _rows_with(methods, ids)) == 1:
        return rows[0]
    text = repr(named) if isinstance(named, str) else named.about.title
    listed = "".join(f"\n  {printable(each.name)}" for each in rows or methods)
    raise UserError(f"{text} must be one row, but fits {len(rows)}. Give one of these:{listed}")
