"""What decides a result, and the ids that are made from it."""

from typing import Any, Literal

from pydantic import field_validator

from escbench import protocols
from escbench.digest import digest
from escbench.results.dataset_record import DatasetRecord
from escbench.results.portable import without_paths
from escbench.results.record import Count, Stored

Precision = Literal["float32", "bf16", "float16"]

_IDENTITY = 2  # the version of the way that an entry's id is computed


class Code(Stored):
    """Which code ran: a released version, and whatever differed from that release."""

    version: Count = 0  # 0 for a plugin that has no versions
    edits: str = ""  # digest of the source, and of the files named by options, that no release has

    def __str__(self) -> str:
        version = f"version {self.version}" if self.version else ""
        return ", ".join(filter(None, [version, self.edits and f"code {self.edits[:8]}"]))


class Part(Stored):
    """A plugin as one run used it."""

    name: str
    label: str  # the name with the options that differ from the defaults
    options: dict[str, Any]
    code: Code


class Init(Stored):
    """The earlier weights that a run started from."""

    weights: str  # digest of their contents
    data_known: bool  # whether they say what they were trained on; if not, the run is not ranked


class Settings(Stored):
    """All that decides a result, besides the data and the seed."""

    model: Part
    features: Part
    attention: Part
    views: dict[str, Part]  # further inputs that the model or its attention asked for
    recipe: Part | None  # a classical model has none
    epochs: Count | None
    protocol: str
    precision: Precision
    core: Code  # of escbench itself
    built: str = ""  # digest of the sizes, rates and the like of plugins and edited built-ins
    behaviour: str = ""  # set where the same settings had given another response before
    trials: Count | None = None  # of each fold's search, if the parts have ranges for options
    init: Init | None = None

    @field_validator("protocol")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in protocols.names():
            raise ValueError(f"this escbench has no protocol {name!r}; upgrade it")
        return name

    @property
    def parts(self) -> dict[str, Part]:
        own = {"model": self.model, "features": self.features, "attention": self.attention}
        views = {f"view {name}": part for name, part in self.views.items()}
        return own | ({"recipe": self.recipe} if self.recipe else {}) | views


def entry_id(settings: Settings, dataset: DatasetRecord) -> str:
    """A digest of the settings and the data. It omits defaults, so a new option changes no id."""
    part = {"options"}  # a part's label holds those that are not defaults
    omitted: Any = dict.fromkeys(("model", "features", "attention", "recipe"), part)
    content = settings.model_dump(
        mode="json", exclude_defaults=True, exclude=omitted | {"views": {"__all__": part}}
    )
    data = [
        dataset.fingerprint,
        dataset.heard,
        dataset.duration,
        dataset.fixed_length,
        dataset.fold_origin,
    ]
    # Paths enter as the tokens that an exported file shows, so exporting keeps a run's id.
    return digest([_IDENTITY, without_paths(content), data])


def design_id(settings: Settings, dataset: DatasetRecord) -> str:
    """The entry id without `behaviour`, by which earlier runs of these settings are found."""
    return entry_id(settings.model_copy(update={"behaviour": ""}), dataset)


def run_id(entry: str, seed: int) -> str:
    return digest([entry, seed])
