"""Chosen entries as a paper sets them out: a row for each method, datasets side by side."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from escbench.report import wording
from escbench.report.board import Contest, grouped
from escbench.report.competitor import Competitor
from escbench.results.run import Run
from escbench.results.statistics import Comparison, compare, holm
from escbench.results.titles import display_name, named_options

Result = tuple[Contest, Competitor]

# These may differ between the datasets of one row. The table says so wherever they do.
_BY_DATASET = {"epochs", "protocol", "precision", "core", "built", "behaviour"}


@dataclass(frozen=True, eq=False)
class Method:
    """One row: the same model, parts and recipe, with at most one entry in each contest."""

    name: str
    results: Mapping[Contest, Competitor]

    @property
    def first(self) -> Competitor:
        return next(iter(self.results.values()))

    @property
    def run(self) -> Run:
        return self.first.entry.runs[0]


@dataclass(frozen=True)
class Lineup:
    contests: Sequence[Contest]
    methods: Sequence[Method]
    baseline: Method | None = None

    @property
    def results(self) -> list[Result]:
        return [each for method in self.methods for each in method.results.items()]

    @cached_property
    def comparisons(self) -> dict[Competitor, Comparison]:
        """Each entry less the baseline's on the same clips, with p corrected for all of them."""
        rivals = self.baseline.results if self.baseline else {}
        tests = {
            each: compare(each.entry, rival.entry, each.metric)
            for contest, each in self.results
            if (rival := rivals.get(contest, each)) is not each
            and rival.entry.scored_clips == each.entry.scored_clips
        }
        corrected = holm([test.p_value for test in tests.values()]).tolist()
        return {
            each: replace(test, p_value=p)
            for (each, test), p in zip(tests.items(), corrected, strict=True)
        }

    def is_best(self, contest: Contest, competitor: Competitor, metric: str) -> bool:
        """Among the entries that it ranks with, if there are any. Scores that print alike tie."""
        rivals = [each for each in contest.rankable if each.pretrained == competitor.pretrained]
        if competitor not in rivals or len(rivals) < 2:
            return False
        best = max(each.entry.score(metric) for each in rivals)
        return wording.figure(competitor.entry.score(metric)) == wording.figure(best)


def methods_in(contests: Iterable[Contest]) -> list[Method]:
    """Every entry is in exactly one. Each has a name of its own."""
    results = [(contest, each) for contest in contests for each in contest.competitors]
    methods = [
        Method(display_name(row[0][1].entry.runs[0]), dict(row))
        for row in _rows(results, [_design, _arithmetic, lambda result: result[1].entry.id])
    ]
    return [named for alike in grouped(methods, lambda m: m.name) for named in _told_apart(alike)]


def _rows(results: list[Result], keys: list[Callable[[Result], Hashable]]) -> list[list[Result]]:
    """Grouped by the first key, and by the next wherever a group has two entries in one contest."""
    rows = []
    for group in grouped(results, keys[0]):
        is_row = len({contest for contest, _ in group}) == len(group)
        rows += [group] if is_row else _rows(group, keys[1:])
    return rows


def _design(result: Result) -> Hashable:
    entry = result[1].entry
    epochs = entry.settings.epochs
    # A recipe may ask for other epochs on another dataset.
    budget = None if epochs == entry.about.recipe_epochs else epochs
    return entry.settings.model_dump_json(exclude=_BY_DATASET), budget


def _arithmetic(result: Result) -> Hashable:
    settings = result[1].entry.settings
    return settings.precision, str(settings.core), settings.behaviour


def _told_apart(methods: list[Method]) -> list[Method]:
    """Methods of one name get, in brackets, as many details as it takes."""
    details: list[list[str]] = [[] for _ in methods]
    for values in zip(*map(_details, methods), strict=True):
        for alike in grouped(range(len(methods)), lambda row: tuple(details[row])):
            if len({values[row] for row in alike}) > 1:
                for row in alike:
                    details[row].append(values[row])
    return [
        replace(method, name=f"{method.name} ({', '.join(said)})" if said else method.name)
        for method, words in zip(methods, details, strict=True)
        for said in [list(filter(None, words))]
    ]


def _details(method: Method) -> list[str]:
    first = method.first
    return [
        ", ".join(named_options(method.run)),
        f"{first.recipe} recipe" if first.training else "",
        first.budget,
        first.entry.settings.precision,
        first.entry.id[:6],
    ]
