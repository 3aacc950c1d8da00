"""The papers' comparison table, with a measured figure beside each reported one."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from escbench import protocols
from escbench.report import wording
from escbench.report.board import Contest
from escbench.report.competitor import Competitor, closeness
from escbench.report.declarations import Declarations
from escbench.results import metrics
from escbench.results.reported import Reported
from escbench.results.titles import name_with_options, named_roles

SPLITS = {"official": "official folds", "other": "other split", "unstated": "not stated"}


@dataclass(frozen=True)
class Paper:
    reported: Reported
    measured: dict[str, Competitor]  # by dataset

    @property
    def split(self) -> str:
        return "listening test" if self.reported.human else SPLITS[self.reported.split]

    @property
    def pretraining(self) -> str:
        return "not known" if self.reported.pretraining is None else self.reported.pretraining

    def figure(self, dataset: str) -> str:
        percent = self.reported.percent.get(dataset)
        return "" if percent is None else wording.as_reported(percent)

    def departures(self, dataset: str) -> list[str]:
        """Where the measured entry is not the paper's system, and then its caveats."""
        competitor = self.measured[dataset]
        entry, settings = competitor.entry, competitor.entry.settings
        longer = (settings.epochs or 0) > (entry.about.recipe_epochs or 0)
        start = "pretrained" if competitor.pretrained else "not pretrained"
        notes = {
            f"as {name_with_options(entry.runs[0])}": not competitor.plain,
            start: competitor.pretrained != bool(self.reported.pretraining),
            f"{competitor.recipe} recipe": settings.recipe and not entry.about.own_recipe,
            f"lengthened to {competitor.budget}": longer,
            f"{settings.protocol} protocol": settings.protocol != protocols.DEFAULT,
        }
        balanced = [
            wording.metric_score(entry, each)
            for each in wording.shown_metrics(entry, metrics.DEFAULT)[1:]
        ]
        return [note for note, applies in notes.items() if applies] + competitor.caveats + balanced


@dataclass(frozen=True)
class Papers:
    datasets: dict[str, str]  # name: title
    groups: dict[str, list[Paper]]  # by heading

    @property
    def rows(self) -> list[Paper]:
        return [paper for group in self.groups.values() for paper in group]

    def measured_on(self, dataset: str) -> str:
        """The split of the figures that were measured on this dataset."""
        entry = next(each.measured[dataset].entry for each in self.rows if dataset in each.measured)
        return wording.split(entry.runs[0])

    @property
    def measured(self) -> set[str]:
        """The datasets on which some row has a measured figure."""
        return {name for paper in self.rows for name in paper.measured}


def papers(contests: Iterable[Contest], declared: Declarations) -> Papers:
    names = sorted({name for row in declared.rows for name in row.percent})
    candidates: dict[str, dict[str, list[Competitor]]] = defaultdict(lambda: defaultdict(list))
    for contest in contests:
        if contest.known_as in names and contest.rules.ranks and not contest.dataset.leaks:
            for each in contest.competitors:
                # With other features or another attention, it is no longer the authors' method.
                if named_roles(each.entry.runs[0]) == ["model"]:
                    candidates[each.entry.settings.model.name][contest.known_as].append(each)

    def beside(row: Reported) -> Paper:
        by_dataset = candidates.get(row.model, {})
        return Paper(row, {name: max(each, key=closeness) for name, each in by_dataset.items()})

    known = declared.datasets
    return Papers(
        {name: known[name].title if name in known else name for name in names},
        {heading: list(map(beside, rows)) for heading, rows in declared.reported.items()},
    )
