"""What the leaderboard and the tables say: which entries compete, and in what order."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from escbench import protocols
from escbench.digest import digest
from escbench.report import wording
from escbench.results import metrics
from escbench.results.dataset_record import DatasetRecord
from escbench.results.differences import distinctions
from escbench.results.entries import Entry, group_entries
from escbench.results.estimate import Estimate
from escbench.results.fold import Environment
from escbench.results.latency import Latency
from escbench.results.ranking import borrowed_spread, rank
from escbench.results.reported import Reported
from escbench.results.run import Run

Item = TypeVar("Item")


@dataclass(frozen=True)
class KnownDataset:
    title: str
    fingerprint: str
    citation: str


@dataclass(frozen=True)
class Declarations:
    """What the installed plugins declare."""

    datasets: Mapping[str, KnownDataset]
    models: Sequence[str]
    reported: Mapping[str, Sequence[Reported]]  # by heading

    @property
    def rows(self) -> list[Reported]:
        return [row for rows in self.reported.values() for row in rows]


@dataclass(frozen=True, eq=False)
class Competitor:
    """An entry as the board describes it."""

    entry: Entry
    name: str
    metric: str

    @property
    def estimate(self) -> Estimate:
        return self.entry.estimate(self.metric)

    @property
    def page(self) -> str:
        return f"entries/{self.entry.id}.html"

    @property
    def pretrained(self) -> bool:
        return bool(self.entry.about.pretraining)

    @property
    def rankable(self) -> bool:
        return self.entry.runs[0].ranks

    @cached_property
    def caveats(self) -> list[str]:
        return wording.entry_caveats(self.entry)

    @property
    def recipe(self) -> str:
        recipe = self.entry.settings.recipe
        return recipe.label if recipe else "none"

    @property
    def recipe_kind(self) -> str:
        """Coarse enough to filter by: each paper's own recipe counts as one kind."""
        recipe = self.entry.settings.recipe
        own = self.entry.about.own_recipe and recipe and recipe.name != "standard"
        return "the model's own" if own else self.recipe

    @property
    def budget(self) -> str:
        epochs = self.entry.settings.epochs
        if self.entry.shortened:
            return f"{epochs} of {self.entry.about.recipe_epochs} epochs"
        return wording.plural(epochs, "epoch") if epochs else ""

    @cached_property
    def latencies(self) -> dict[str, Latency]:
        """On each kind of hardware, the latest timing of the first seed that has one."""
        runs = reversed(self.entry.runs)
        return {hardware(each.environment): each for run in runs for each in run.latencies}

    @cached_property
    def environments(self) -> list[Environment]:
        """Those that it was trained in."""
        used = (fold.environment for run in self.entry.runs for fold in run.folds)
        return list({each.model_dump_json(): each for each in used}.values())

    @property
    def trained_on(self) -> str:
        return "; ".join(dict.fromkeys(map(hardware, self.environments)))


def hardware(environment: Environment) -> str:
    """Timings compare only where this is the same."""
    if environment.device != "cpu":
        return environment.hardware
    return f"{environment.hardware}, {wording.plural(environment.threads, 'thread')}"


@dataclass(frozen=True)
class Place:
    competitor: Competitor
    rank: int | None = None
    best: int | None = None  # the 95% range of its place
    worst: int | None = None

    @property
    def range(self) -> str:
        """Empty where the place is certain."""
        return f"{self.best}\N{EN DASH}{self.worst}" if self.best != self.worst else ""

    @property
    def label(self) -> str:
        if not self.rank:
            return wording.MISSING
        return f"{self.rank} ({self.range})" if self.range else str(self.rank)


@dataclass(frozen=True)
class Ranking:
    title: str
    places: list[Place]


@dataclass(frozen=True, eq=False)
class Contest:
    """The entries on one dataset under one protocol."""

    id: str
    title: str
    known_as: str | None  # the dataset plugin that has its fingerprint
    competitors: list[Competitor]

    @property
    def dataset(self) -> DatasetRecord:
        return self.competitors[0].entry.dataset

    @property
    def protocol(self) -> str:
        return self.competitors[0].entry.settings.protocol

    @property
    def rules(self) -> protocols.Protocol:
        return protocols.get(self.protocol)

    @property
    def folds(self) -> str:
        return wording.split(self.competitors[0].entry.runs[0])

    @property
    def metric(self) -> metrics.Metric:
        return metrics.get(self.competitors[0].metric)

    @cached_property
    def further_metrics(self) -> list[metrics.Metric]:
        """Those shown beside `metric`: balanced accuracy, where classes are unbalanced."""
        shown = (wording.shown_metrics(each.entry, each.metric) for each in self.competitors)
        return max(shown, key=len)[1:]

    @cached_property
    def seed_spread(self) -> float:
        """The standard deviation between seeds that places assume of an entry with one seed."""
        return borrowed_spread([each.estimate for each in self.rankable])

    def ranking(self, title: str, competitors: Iterable[Competitor]) -> Ranking:
        by_entry = {each.entry: each for each in competitors}
        ranked = rank(by_entry, self.metric.name, self.seed_spread)
        return Ranking(title, [Place(by_entry[e.entry], e.rank, e.best, e.worst) for e in ranked])

    @cached_property
    def hardware(self) -> list[str]:
        """What latency was measured on, the most used first."""
        used = Counter(name for each in self.competitors for name in each.latencies)
        return sorted(used, key=lambda name: (-used[name], name))

    @cached_property
    def rankable(self) -> list[Competitor]:
        return [each for each in self.competitors if each.rankable]

    @cached_property
    def rankings(self) -> list[Ranking]:
        """Each entry is in exactly one of these."""
        rest = [each for each in self.competitors if not each.rankable]
        rest.sort(key=lambda each: (each.name, each.entry.id))
        rankings = [
            self.ranking("From scratch", [each for each in self.rankable if not each.pretrained]),
            self.ranking("Pretrained", [each for each in self.rankable if each.pretrained]),
            Ranking("Not ranked", [Place(each) for each in rest]),
        ]
        return [each for each in rankings if each.places]

    @cached_property
    def equal_training(self) -> list[Ranking]:
        """A ranking for each recipe and budget that several entries share, the largest first."""

        def training(competitor: Competitor) -> Hashable:
            settings = competitor.entry.settings
            recipe = settings.recipe and (settings.recipe.label, str(settings.recipe.code))
            return recipe, settings.epochs, competitor.pretrained

        trained = (each for each in self.rankable if each.entry.settings.recipe)
        rankings = []
        for group in sorted(_grouped(trained, training), key=len, reverse=True):
            first = group[0]
            epochs = wording.plural(first.entry.settings.epochs or 0, "epoch")
            start = "pretrained" if first.pretrained else "from scratch"
            if len(group) > 1:
                rankings.append(
                    self.ranking(f"The {first.recipe} recipe, {epochs}, {start}", group)
                )
        return rankings


def contests(
    runs: Iterable[Run], declared: Declarations, metric: str = metrics.DEFAULT
) -> list[Contest]:
    """Those with ranks first; among them, known datasets and larger fields first."""
    datasets = _grouped(group_entries(runs), _DatasetIdentity())
    names = {known.fingerprint: name for name, known in declared.datasets.items()}
    known = [names.get(entries[0].dataset.fingerprint) for entries in datasets]
    titles = [
        _title(entries[0].dataset, declared.datasets.get(name or ""))
        for name, entries in zip(known, datasets, strict=True)
    ]
    reserved = {each.title for each in declared.datasets.values() if each.fingerprint}

    found, named = [], list(zip(known, titles, strict=True))
    for entries, name, title in zip(datasets, known, titles, strict=True):
        code = _DatasetIdentity()(entries[0])[:6]
        if named.count((name, title)) > 1 or (not name and title in reserved):
            title = f"{title} ({code})"
        for same in _grouped(entries, lambda entry: entry.settings.protocol):
            found.append(
                Contest(
                    f"{same[0].settings.protocol}-{code}", title, name, _competitors(same, metric)
                )
            )

    def order(contest: Contest) -> tuple[bool, bool, int, int, str]:
        protocol = protocols.every().index(contest.rules)
        size = len(contest.competitors)
        return not contest.rankable, not contest.known_as, protocol, -size, contest.title

    return sorted(found, key=order)


def _title(dataset: DatasetRecord, known: KnownDataset | None) -> str:
    title = known.title if known else dataset.title
    return f"{title}, {dataset.edition_note}" if dataset.edition_note else title


class _DatasetIdentity:
    """Equal for entries that heard the same edition of the same dataset."""

    def __init__(self) -> None:
        self._fingerprints: dict[int, str] = {}  # runs share records, which are slow to digest

    def __call__(self, entry: Entry) -> str:
        record = entry.dataset
        if id(record) not in self._fingerprints:
            self._fingerprints[id(record)] = record.fingerprint
        return digest([self._fingerprints[id(record)], record.heard])


def _competitors(entries: list[Entry], metric: str) -> list[Competitor]:
    """Entries that would read alike, such as one model in two precisions, say how they differ."""

    def looks(entry: Entry) -> Hashable:
        recipe = entry.settings.recipe
        return entry.about.title, recipe and recipe.label, entry.settings.epochs

    names = {entry: entry.about.title for entry in entries}
    for alike in _grouped(entries, looks):
        if len(alike) > 1:
            for entry, distinction in zip(alike, distinctions(alike), strict=True):
                names[entry] += f" ({distinction})"
    return [Competitor(entry, name, metric) for entry, name in names.items()]


def _grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
