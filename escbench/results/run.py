"""The result file: everything known about one run. Scores are computed from its predictions."""

from datetime import UTC, datetime
from statistics import fmean
from typing import Self

from pydantic import Field, computed_field, model_validator

from escbench import protocols
from escbench.digest import digest
from escbench.results.dataset_record import DatasetRecord
from escbench.results.fold import Fold
from escbench.results.latency import Latency
from escbench.results.notebook import run_html
from escbench.results.portable import printable, without_paths
from escbench.results.record import Count, Stored, index_into
from escbench.results.response import Response
from escbench.results.settings import Settings

FORMAT = 2


class Credit(Stored):
    """A plugin's title and citation."""

    title: str = ""
    citation: str = ""


class About(Stored):
    """What a reader must know to judge a score. None of it is part of an id."""

    title: str  # the model, with its features and attention where they replace its own
    citation: str  # of the model alone
    reconstruction: bool
    pretraining: str  # empty when trained from scratch
    own_recipe: bool
    recipe_epochs: Count | None  # what the recipe itself asks for
    command: str  # reproduces the run
    caveats: list[str] = []  # those that do not follow from the rest of the file
    credits: dict[str, Credit] = {}  # by the keys of `Settings.parts`


class Run(Stored):
    format: int = FORMAT
    id: str
    entry: str  # shared by the runs that differ only in their seed
    first_entry: str = ""  # the entry that `id` was made from, if an upgrade has changed that
    seed: int
    settings: Settings
    response: Response = Field(default={}, repr=False)
    about: About
    dataset: DatasetRecord
    folds: list[Fold]  # the finished ones, at least one
    latencies: list[Latency] = []  # one for each kind of hardware, the latest last
    imported: bool = Field(default=False, exclude=True)  # set by the store, never by a file

    @model_validator(mode="after")
    def _folds_fit_the_dataset(self) -> Self:
        if not self.folds:
            raise ValueError("no fold is scored")
        for fold in self.folds:
            if self.protocol.scores and not fold.clips:
                raise ValueError(f"no clip is scored in fold {fold.fold}")
            if not index_into(fold.clips, self.dataset.clips):
                raise ValueError(f"fold {fold.fold} scores a clip that is not in the dataset")
            if not index_into(fold.predicted, self.dataset.classes):
                raise ValueError(f"fold {fold.fold} predicts a class that is not in the dataset")
        return self

    @computed_field(repr=False)  # type: ignore[prop-decorator]
    @property
    def accuracy(self) -> float | None:
        """The mean over folds if those are official, else over clips. A final model has none."""
        if not self.protocol.scores:
            return None
        counts = [(fold.correct(self.dataset.labels), len(fold.clips)) for fold in self.folds]
        if self.dataset.fold_origin == "official":
            return fmean(right / clips for right, clips in counts)
        return sum(right for right, _ in counts) / sum(clips for _, clips in counts)

    @computed_field(repr=False)  # type: ignore[prop-decorator]
    @property
    def caveats(self) -> list[str]:
        """What must be said wherever this run's score appears."""
        folds = len(self.protocol.folds(self.dataset))
        epochs = f"{self.settings.epochs} of {self.about.recipe_epochs} epochs"
        notes = [
            "" if self.complete else f"{len(self.folds)} of {folds} folds only",
            f"shortened: {epochs}" if self.shortened else "",
            *self.dataset.caveats,
            self.protocol.caveat,
            "reconstruction" if self.about.reconstruction else "",
            *self.about.caveats,
            "imported" if self.imported else "",
        ]
        return list(dict.fromkeys(filter(None, notes)))

    @computed_field(repr=False)  # type: ignore[prop-decorator]
    @property
    def checksum(self) -> str:
        """A digest that reveals damage or edits which the ids and the accuracies would not."""
        options = {name: part.options for name, part in self.settings.parts.items()}
        dataset = [self.dataset.audio, self.dataset.recordings_known, self.dataset.leaks]
        return digest([without_paths(options), dataset, [fold.checksum for fold in self.folds]])

    def _repr_html_(self) -> str:
        return run_html(self)

    @property
    def protocol(self) -> protocols.Protocol:
        return protocols.get(self.settings.protocol)

    @property
    def ranks(self) -> bool:
        may_leak = self.dataset.leaks or (self.settings.init and not self.settings.init.data_known)
        return self.complete and self.protocol.ranks and not may_leak

    @property
    def fold_numbers(self) -> list[int]:
        return [fold.fold for fold in self.folds]

    @property
    def command(self) -> str:
        """The command that reproduces the folds that this run has."""
        folds = ",".join(map(str, self.fold_numbers))
        return self.about.command + ("" if self.complete else f" --folds {folds}")

    @property
    def retraining(self) -> str:
        """Advice for a run without weights. A local one must go first, or it would be reused."""
        removal = "" if self.imported else f"escbench disk --remove {self.id}; "
        return f"To train them: {removal}{printable(self.command)}"

    @property
    def complete(self) -> bool:
        return self.fold_numbers == self.protocol.folds(self.dataset)

    @property
    def shortened(self) -> bool:
        return (self.settings.epochs or 0) < (self.about.recipe_epochs or 0)

    @property
    def parameters(self) -> int | None:
        return mean_count([fold.parameters for fold in self.folds])

    @property
    def macs(self) -> int | None:
        return mean_count([fold.macs for fold in self.folds])

    @property
    def train_seconds(self) -> float:
        return sum(fold.train_seconds for fold in self.folds)

    @property
    def feature_seconds(self) -> float | None:
        """What the features or embeddings took, which all folds share. Older files do not say."""
        return max((f.feature_seconds for f in self.folds if f.feature_seconds), default=None)

    @property
    def finished(self) -> datetime:
        return max(fold.finished.astimezone(UTC) for fold in self.folds)

    @property
    def latency(self) -> Latency | None:
        return self.latencies[-1] if self.latencies else None


def mean_count(counts: list[int | None]) -> int | None:
    """Their mean, or None if any of them is unknown."""
    known = [count for count in counts if count is not None]
    return round(fmean(known)) if len(known) == len(counts) else None
