"""What the leaderboard and the tables say: which entries compete, and in what order."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from escbench import protocols
from escbench.digest import digest
from escbench.report import wording
from escbench.report.competitor import Competitor
from escbench.report.declarations import Declarations, KnownDataset
from escbench.results import metrics
from escbench.results.dataset_record import DatasetRecord
from escbench.results.differences import distinctions
from escbench.results.entries import Entry, group_entries
from escbench.results.estimate import Noise
from escbench.results.ranking import borrowed_noise, rank
from escbench.results.run import Run
from escbench.results.titles import name_with_options

Item = TypeVar("Item")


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

    dataset_code: str  # equal for the same edition of the same dataset
    title: str
    known_as: str | None  # the dataset plugin that has its fingerprint
    competitors: list[Competitor]
    # Several views may rank the same entries, which takes a test for every pair.
    _places: dict[frozenset[Entry], list[Place]] = field(default_factory=dict, init=False)

    @property
    def id(self) -> str:
        return f"{self.protocol}-{self.dataset_code}"

    @property
    def full_title(self) -> str:
        usual = self.protocol == protocols.DEFAULT
        return self.title if usual else f"{self.title}, {self.protocol} protocol"

    @property
    def page(self) -> str:
        return f"datasets/{self.id}.html"

    @property
    def head_to_head_page(self) -> str:
        """Empty without two entries to compare."""
        return f"head-to-head/{self.id}.html" if len(self.comparable) > 1 else ""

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
        return wording.further_metrics((e.entry for e in self.competitors), self.metric.name)

    @cached_property
    def seed_noise(self) -> Noise:
        """The variance between seeds that places assume of an entry with one seed."""
        return borrowed_noise([each.estimate for each in self.rankable])

    def ranking(self, title: str, competitors: Iterable[Competitor]) -> Ranking:
        by_entry = {each.entry: each for each in competitors}
        if (key := frozenset(by_entry)) not in self._places:
            ranked = rank(by_entry, self.metric.name, self.seed_noise)
            self._places[key] = [Place(by_entry[e.entry], e.rank, e.best, e.worst) for e in ranked]
        return Ranking(title, self._places[key])

    @cached_property
    def hardware(self) -> list[str]:
        """What latency was measured on, the most used first."""
        used = Counter(name for each in self.competitors for name in each.latencies)
        return sorted(used, key=lambda name: (-used[name], name))

    @cached_property
    def has_onnx(self) -> bool:
        return any(each.onnx for one in self.competitors for each in one.latencies.values())

    @cached_property
    def rankable(self) -> list[Competitor]:
        return [each for each in self.competitors if each.rankable]

    @cached_property
    def comparable(self) -> list[Competitor]:
        """The whole entries that scored the same clips, the highest score first."""
        whole = (each for each in self.competitors if each.entry.complete)
        alike = max(grouped(whole, lambda each: each.entry.scored_clips), key=len, default=[])
        return sorted(alike, key=lambda each: (each.pretrained, -each.estimate.score, each.name))

    def can_compare(self, competitor: Competitor) -> bool:
        """Whether it is on the head-to-head page."""
        return bool(self.head_to_head_page) and competitor in self.comparable

    @cached_property
    def variants(self) -> list[Competitor]:
        """The entries that change a part or an option of a model that is here unchanged too."""
        models = {each.model_key for each in self.rankable if each.plain}
        return [each for each in self.competitors if not each.plain and each.model_key in models]

    @cached_property
    def rankings(self) -> list[Ranking]:
        return self.rankings_of(self.competitors)

    def rankings_of(self, competitors: list[Competitor]) -> list[Ranking]:
        """Each of these entries is in exactly one."""
        rankable = [each for each in competitors if each.rankable]
        rest = [each for each in competitors if not each.rankable]
        rest.sort(key=lambda each: (each.name, each.entry.id))
        rankings = [
            self.ranking("From scratch", [each for each in rankable if not each.pretrained]),
            self.ranking("Pretrained", [each for each in rankable if each.pretrained]),
            Ranking("Not ranked", [Place(each) for each in rest]),
        ]
        return [each for each in rankings if each.places]

    @cached_property
    def equal_training(self) -> list[Ranking]:
        """A ranking for each recipe and budget that several entries share, the largest first."""
        trained = (each for each in self.rankable if each.entry.settings.recipe)
        rankings = []
        for group in sorted(grouped(trained, lambda e: e.training_key), key=len, reverse=True):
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
    """Those with ranks first; among them, known datasets and those of more classes first."""
    datasets = grouped(group_entries(runs), _dataset_identity)
    names = {known.fingerprint: name for name, known in declared.datasets.items()}
    known = [names.get(entries[0].dataset.fingerprint) for entries in datasets]
    titles = [
        _title(entries[0].dataset, declared.datasets.get(name or ""))
        for name, entries in zip(known, datasets, strict=True)
    ]
    reserved = {each.title for each in declared.datasets.values() if each.fingerprint}

    found, named = [], list(zip(known, titles, strict=True))
    for entries, name, title in zip(datasets, known, titles, strict=True):
        code = _dataset_identity(entries[0])[:6]
        if named.count((name, title)) > 1 or (not name and title in reserved):
            title = f"{title} ({code})"
        for same in grouped(entries, lambda entry: entry.settings.protocol):
            found.append(Contest(code, title, name, _competitors(same, metric)))

    def order(contest: Contest) -> tuple[object, ...]:
        protocol = protocols.every().index(contest.rules)
        sizes = (
            -len(contest.dataset.classes),
            -len(contest.dataset.clips),
            -len(contest.competitors),
        )
        return not contest.rankable, not contest.known_as, protocol, sizes, contest.title

    return sorted(found, key=order)


def _title(dataset: DatasetRecord, known: KnownDataset | None) -> str:
    title = known.title if known else dataset.title
    return f"{title}, {dataset.edition_note}" if dataset.edition_note else title


def _dataset_identity(entry: Entry) -> str:
    """Equal for entries that heard the same edition of the same dataset."""
    return digest([entry.dataset.fingerprint, entry.dataset.heard])


def _competitors(entries: list[Entry], metric: str) -> list[Competitor]:
    """Entries that would read alike, such as one model in two precisions, say how they differ."""

    def looks(entry: Entry) -> Hashable:
        recipe = entry.settings.recipe
        return name_with_options(entry.runs[0]), recipe and recipe.label, entry.settings.epochs

    apart = dict.fromkeys(entries, "")
    for alike in grouped(entries, looks):
        if len(alike) > 1:
            for entry, distinction in zip(alike, distinctions(alike), strict=True):
                apart[entry] = f" ({distinction})"
    return [Competitor(entry, metric, distinction) for entry, distinction in apart.items()]


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
