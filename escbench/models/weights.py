"""One fold's trained model as a self-contained safetensors file.

The file can be shared: it holds no local path, and names plugins without saying where they are.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
import safetensors
import safetensors.torch
import torch
from pydantic import Field
from torch import Tensor

from escbench.data.audio import MAX_HOURS
from escbench.data.dataset import Corpus
from escbench.data.views import MAIN
from escbench.errors import UserError, describe
from escbench.files import write_atomically
from escbench.models.classifier import Classifier
from escbench.models.pipeline import Pipeline
from escbench.registry.choice import Choice
from escbench.registry.discovery import Plugin, Registry
from escbench.registry.names import parse, spell, text_of
from escbench.registry.source import core_digest
from escbench.results.layout import LOCAL, RunFiles
from escbench.results.portable import without_paths
from escbench.results.record import Record
from escbench.results.run import Run
from escbench.terminal import say
from escbench.training import randomness
from escbench.training.devices import reproducible

_RESPONSE = "escbench.response"
_CORE_CODE = core_digest("data/feature.py", "data/views.py", "data/segments.py", "training/**/*.py")


class Card(Record):
    """What it takes to rebuild the model around its weights."""

    format: Literal[1] = 1
    model: str
    features: str
    attention: str
    paths: list[str]  # the tokens that stand for local paths in the three labels above
    code: dict[str, str]  # digest of each plugin
    classes: list[str] = Field(min_length=1)
    duration: float = Field(gt=0, le=MAX_HOURS * 3600)
    clip_seconds: float | None = Field(gt=0, le=MAX_HOURS * 3600)


class Local(Record):
    """What a run's folder remembers of this machine, apart from the weights."""

    plugins: dict[str, str]  # the `--plugin` file of each component, by its title
    paths: dict[str, str]  # by their tokens

    @classmethod
    def beside(cls, weights: Path) -> Self:
        try:
            return cls.model_validate_json(weights.with_name(LOCAL).read_bytes())
        except (FileNotFoundError, ValueError):
            return cls(plugins={}, paths={})

    def registry(self, plugins: Plugin | Iterable[Plugin]) -> Registry:
        """The given and installed plugins, and the remembered files that define what they lack."""
        registry = Registry(plugins)
        present = {each.title for each in registry.components()}
        files = sorted({file for title, file in self.plugins.items() if title not in present})
        if gone := [file for file in files if not Path(file).is_file()]:
            raise UserError(
                f"The run's plugin {gone[0]} is gone. Give its new place with --plugin."
            )
        return Registry([*registry.plugins, *files]) if files else registry


@dataclass(frozen=True)
class TrainedModel:
    card: Card
    pipeline: Pipeline
    classifier: Classifier
    local: Local

    @classmethod
    def of(
        cls, pipeline: Pipeline, classifier: Classifier, corpus: Corpus, registry: Registry
    ) -> Self:
        paths: dict[str, str] = {}
        card = Card(
            model=_shareable(pipeline.model, paths),
            features=_shareable(pipeline.views[MAIN], paths),
            attention=_shareable(pipeline.attention, paths),
            paths=list(paths),
            code=_code(pipeline),
            classes=corpus.record.classes,
            duration=corpus.record.duration,
            clip_seconds=corpus.clip_seconds,
        )
        files = {
            c.component.title: str(f) for c in pipeline.choices for f in registry.files_of([c])
        }
        return cls(card, pipeline, classifier, Local(plugins=files, paths=paths))

    def save(self, path: Path) -> None:
        tensors = self.classifier.state() | {_RESPONSE: self._response()}
        layout = torch.contiguous_format
        copies = {
            k: v.detach().to("cpu", copy=True, memory_format=layout) for k, v in tensors.items()
        }
        if self.local.plugins or self.local.paths:
            write_atomically(path.with_name(LOCAL), self.local.model_dump_json())
        metadata = {"escbench": self.card.model_dump_json()}
        write_atomically(path, safetensors.torch.save(copies, metadata))

    @classmethod
    def load(cls, path: Path, registry: Registry, device: torch.device, own: bool = True) -> Self:
        """Unless it is one of our `own` runs, nothing that lies beside the file is read."""
        card, local = read_card(path), Local.beside(path) if own else Local(plugins={}, paths={})
        labels = (
            _resolved(each, card, local) for each in (card.model, card.features, card.attention)
        )
        pipeline = Pipeline.select(registry, card.duration, *labels)
        for encoder in pipeline.encoders:
            encoder.to(device)
        classifier, response = _restore(path, pipeline, len(card.classes), device)
        model = cls(card, pipeline, classifier, local)
        if edited := [
            name for name, code in _code(pipeline).items() if card.code.get(name) != code
        ]:
            with reproducible(device):
                now = model._response()
            changed = f"The code of {' and '.join(edited)} was edited since training"
            if now.shape != response.shape or not torch.allclose(now, response, 1e-3, 1e-3):
                raise UserError(
                    f"{changed}, and the weights now give other answers. "
                    "Restore that code, or train the model again."
                )
            say(f"{changed}. It gives the same answers as then on a test signal.")
        return model

    def with_weights(self, path: Path, device: torch.device) -> Self:
        """Another fold of the same run. The two share their front end."""
        classifier, _ = _restore(path, self.pipeline, len(self.card.classes), device)
        return replace(self, classifier=classifier)

    def _response(self) -> Tensor:
        """What the front end and the model make of a sweep in noise that fades into silence."""

        def signal(rate: int) -> np.ndarray:
            time = np.linspace(0, 1, max(1, round(self.card.duration * rate)))
            sweep = np.sin(np.pi / 2 * len(time) * time**2)
            noise = np.random.default_rng(0).uniform(-0.2, 0.2, len(time))
            return ((sweep + noise) * np.clip(0.8 - time, 0, None)).astype(np.float32)

        spans = self.pipeline.spans(signal)
        # Not `label`, which would fail a finished fold if this signal gave a NaN.
        segments = torch.cat([self.classifier.predict(each) for each in spans.batches()]).cpu()
        _, clip = spans.rule.combine(segments, spans.segments[:, 0])
        # Logarithms show a change even where the model is sure of its answer.
        answers = [each.nan_to_num().clamp(min=1e-30).log().flatten() for each in (segments, clip)]
        inputs = [torch.stack(torch.std_mean(v.frames, correction=0)) for v in spans.views.values()]
        return torch.cat([each.float() for each in (*answers, *inputs)])


def weights_of(run: Run, home: Path, fold: int | None = None) -> list[Path]:
    """The file of this fold, or those of all the run's folds."""
    if fold is not None and fold not in run.fold_numbers:
        finished = ", ".join(map(str, run.fold_numbers))
        raise UserError(f"The run {run.id} has no fold {fold}. Choose one of: {finished}.")
    files = RunFiles(home, run.id)
    paths = [files.weights(each) for each in run.fold_numbers if fold in (None, each)]
    if run.imported or not all(path.exists() for path in paths):
        raise UserError(
            f"The weights of the run {run.id} are not here: it was imported, or they were deleted. "
            f"{run.retraining}"
        )
    return paths


def read_card(path: Path) -> Card:
    try:
        with safetensors.safe_open(path, "pt") as file:
            file.get_slice(_RESPONSE)
            return Card.model_validate_json(file.metadata()["escbench"])
    except (OSError, safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise UserError(f"{path} is missing, or holds no model that escbench saved.") from error


def _restore(
    path: Path, pipeline: Pipeline, classes: int, device: torch.device
) -> tuple[Classifier, Tensor]:
    read_card(path)
    state = safetensors.torch.load_file(path)
    response = state.pop(_RESPONSE)
    with randomness.preserved(torch.device("cpu")):
        classifier = pipeline.classifier(classes)
        try:
            classifier.load(state, device)
        except (RuntimeError, KeyError, ValueError) as error:
            raise UserError(
                f"The weights do not fit {pipeline.model.name} as it is written now. "
                f"Restore its code, or train it again. {describe(error)}"
            ) from error
    return classifier, response


def _code(pipeline: Pipeline) -> dict[str, str]:
    code = {"escbench": _CORE_CODE}
    for choice in pipeline.choices:  # a model and its feature may share a name
        code[choice.name] = code.get(choice.name, "") + choice.code
    return code


def _shareable(choice: Choice, paths: dict[str, str]) -> str:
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


def _resolved(label: str, card: Card, local: Local) -> str:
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
