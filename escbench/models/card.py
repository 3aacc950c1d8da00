"""What a weights file says about its model, and what only this machine knows of it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from pydantic import Field

from escbench.data.audio import MAX_HOURS
from escbench.errors import UserError
from escbench.models.trained_on import TrainedOn
from escbench.registry.choice import Choice
from escbench.registry.discovery import Plugin, Registry
from escbench.registry.names import parse, spell, text_of
from escbench.results.layout import LOCAL
from escbench.results.portable import without_paths
from escbench.results.record import Amount, Record, Stored

WEIGHTS_FORMAT = 2  # format 1 is the same without a checksum


class Card(Stored):
    """What it takes to rebuild the model around its weights."""

    format: int = WEIGHTS_FORMAT
    model: str
    features: str
    attention: str
    paths: list[str]  # the tokens that stand for local paths in the three labels above
    code: dict[str, str]  # the version and the edits of each plugin, for messages
    classes: list[str] = Field(min_length=1)
    tested: bool = True  # false for a final model, which has no test clips
    test_silence: tuple[Amount, Amount] | None = None  # see `Hearing`; older files do not say
    temperature: float | None = Field(default=None, ge=0.01, le=100)  # calibrates a final model
    duration: float = Field(gt=0, le=MAX_HOURS * 3600)
    clip_seconds: float | None = Field(gt=0, le=MAX_HOURS * 3600)
    # One item for each training that led to these weights. Empty in files that do not say.
    trained_on: list[TrainedOn] = Field(default=[], repr=False)
    pretraining: str = ""  # what its weights had learned from before their last training


class Local(Record):
    """What a run's folder remembers of this machine, apart from the weights."""

    plugins: dict[str, str]  # the `--plugin` file of each component, by its title
    paths: dict[str, str]  # by their tokens
    dataset: str = ""  # where it was, if it was given as a path

    @classmethod
    def beside(cls, weights: Path) -> Self:
        try:
            return cls.model_validate_json(weights.with_name(LOCAL).read_bytes())
        except (FileNotFoundError, ValueError):
            return cls(plugins={}, paths={})

    def registry(self, plugins: Plugin | Iterable[Plugin]) -> Registry:
        """The given and installed plugins, and the remembered files that define what they lack."""
        return self.completing(Registry(plugins))

    def completing(self, registry: Registry) -> Registry:
        """The registry, with the remembered files that define what it lacks."""
        present = {each.full_name for each in registry.components()}
        files = sorted({file for title, file in self.plugins.items() if title not in present})
        if gone := [file for file in files if not Path(file).is_file()]:
            raise UserError(
                f"The run's plugin {gone[0]} is gone. Give its new place with --plugin."
            )
        return Registry([*registry.plugins, *files]) if files else registry


def shareable_label(choice: Choice, paths: dict[str, str]) -> str:
    """The full label, with a token for each local path. The paths are added to `paths`."""
    name, options = parse(choice.full_label)
    for key, text in list(options.items()):
        if (token := without_paths(text)) == text:
            continue
        if text == text_of(choice.component.defaults[key]):
            del options[key]
        else:
            options[key], paths[token] = token, text
    return spell(name, options)


def local_label(label: str, card: Card, local: Local) -> str:
    """A label from a card, with each token turned back into its path."""
    name, options = parse(label)
    for key, text in options.items():
        if text in local.paths:
            options[key] = local.paths[text]
        elif text in card.paths or without_paths(text) != text:
            raise UserError(
                f"The option {key} of {name} was a path on the machine that trained it. "
                "Predict there, and give the run's id instead of its file."
            )
    return spell(name, options)
