"""An entry as the board describes it, and the order in which entries stand for their model."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from escbench import protocols
from escbench.report import wording
from escbench.results.entries import Entry
from escbench.results.estimate import Estimate
from escbench.results.fold import Environment
from escbench.results.latency import Latency
from escbench.results.titles import name_with_options


@dataclass(frozen=True, eq=False)
class Competitor:
    entry: Entry
    metric: str
    distinction: str = ""  # from entries that would read alike, such as " (bf16)"

    @cached_property
    def name(self) -> str:
        return name_with_options(self.entry.runs[0]) + self.distinction

    @property
    def estimate(self) -> Estimate:
        return self.entry.estimate(self.metric)

    @property
    def page(self) -> str:
        return page_of(self.entry)

    @property
    def full_name(self) -> str:
        """Tells it from the same model under other recipes."""
        return f"{self.name} ({self.training})" if self.training else self.name

    @property
    def plain(self) -> bool:
        """Whether it has the model's own options, features and attention."""
        return self.entry.about.title == self.entry.settings.model.name

    @property
    def model_key(self) -> Hashable:
        """Equal for a model and its variants. With other pretraining it is another model."""
        return self.entry.settings.model.name, self.entry.about.pretraining

    @property
    def pretrained(self) -> bool:
        return bool(self.entry.about.pretraining)

    @cached_property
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

    @property
    def training(self) -> str:
        """Such as "standard recipe, 60 epochs". A classical model has none."""
        return f"{self.recipe} recipe, {self.budget}" if self.entry.settings.recipe else ""

    @property
    def training_key(self) -> Hashable:
        """Equal for entries with the same recipe, budget and kind of start."""
        settings = self.entry.settings
        recipe = settings.recipe and (settings.recipe.label, str(settings.recipe.code))
        return recipe, settings.epochs, self.pretrained

    @cached_property
    def latencies(self) -> dict[str, Latency]:
        """On each kind of hardware, the first seed's timing, or the first on a quiet machine."""
        timings = [each for run in reversed(self.entry.runs) for each in run.latencies]
        timings.sort(key=lambda each: not each.busy)
        return {hardware(each.environment): each for each in timings}

    def latency_ms(self, hardware: str) -> float | None:
        latency = self.latencies.get(hardware)
        return latency.median_ms if latency else None

    def latency_notes(self, hardware: str) -> list[str]:
        latency = self.latencies.get(hardware)
        return ["latency measured on a busy machine"] if latency and latency.busy else []

    @cached_property
    def feature_seconds(self) -> float | None:
        known = [run.feature_seconds for run in self.entry.runs if run.feature_seconds]
        return fmean(known) if known else None

    @property
    def cost_seconds(self) -> float | None:
        """What one seed takes to train, with its features where their time was recorded.

        A frozen encoder or a classical model spends nearly all of it on features, so without
        their time it has no figure.
        """
        if self.feature_seconds:
            return self.entry.train_seconds + self.feature_seconds
        return self.entry.train_seconds if self.entry.settings.recipe else None

    @cached_property
    def environments(self) -> list[Environment]:
        """Those that it was trained in."""
        used = (fold.environment for run in self.entry.runs for fold in run.folds)
        return list({each.model_dump_json(): each for each in used}.values())

    @property
    def trained_on(self) -> str:
        return "; ".join(dict.fromkeys(map(hardware, self.environments)))


def page_of(entry: Entry) -> str:
    return f"entries/{entry.id}.html"


def hardware(environment: Environment) -> str:
    """Timings compare only where this is the same."""
    if environment.device != "cpu":
        return environment.hardware
    return f"{environment.hardware}, {wording.plural(environment.threads, 'thread')}"


def closeness(competitor: Competitor) -> tuple[object, ...]:
    """How near an entry is to the paper's own setting. Its accuracy plays no part."""
    entry, settings = competitor.entry, competitor.entry.settings
    return (
        entry.complete,
        not entry.dataset.edition_note,
        competitor.plain,
        entry.about.own_recipe,
        settings.protocol == protocols.DEFAULT,
        settings.epochs == entry.about.recipe_epochs,
        settings.epochs or 0,
        len(entry.fold_numbers),
        len(entry.runs),
        max(run.finished for run in entry.runs),
        entry.id,
    )
