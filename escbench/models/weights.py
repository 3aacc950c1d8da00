"""One fold's trained model as a self-contained safetensors file.

The file can be shared: it holds no local path, and names plugins without saying where they are.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import safetensors
import safetensors.torch
import torch
import xxhash
from torch import Tensor

from escbench.data.dataset import Corpus
from escbench.data.views import MAIN
from escbench.digest import digest
from escbench.errors import UserError, describe
from escbench.files import write_atomically
from escbench.models.card import WEIGHTS_FORMAT, Card, Local, local_label, shareable_label
from escbench.models.classifier import Classifier
from escbench.models.pipeline import Pipeline
from escbench.models.trained_on import TrainedOn
from escbench.registry.core import core_provenance
from escbench.registry.discovery import Registry
from escbench.results.layout import LOCAL, RunFiles
from escbench.results.run import Run
from escbench.terminal import say
from escbench.training import randomness
from escbench.training.devices import reproducible

_RESPONSE = "escbench.response"
_PARTS = ("model", "features", "attention")
_UNSEEN_CAUSE = "A plugin, a file that it reads or a library has changed"


@dataclass(frozen=True)
class TrainedModel:
    card: Card
    pipeline: Pipeline
    classifier: Classifier
    local: Local
    registry: Registry

    @classmethod
    def of(
        cls,
        pipeline: Pipeline,
        classifier: Classifier,
        corpus: Corpus,
        registry: Registry,
        trained_on: Sequence[TrainedOn] = (),
    ) -> Self:
        paths: dict[str, str] = {}
        card = Card(
            model=shareable_label(pipeline.model, paths),
            features=shareable_label(pipeline.views[MAIN], paths),
            attention=shareable_label(pipeline.attention, paths),
            paths=list(paths),
            code=_code(pipeline),
            classes=corpus.record.classes,
            duration=corpus.record.duration,
            clip_seconds=corpus.clip_seconds,
            trained_on=list(trained_on),
        )
        files = {
            c.component.full_name: str(f) for c in pipeline.choices for f in registry.files_of([c])
        }
        local = Local(plugins=files, paths=paths, dataset=corpus.location)
        return cls(card, pipeline, classifier, local, registry)

    def save(self, path: Path) -> None:
        tensors = self.classifier.state() | {_RESPONSE: self._response()}
        layout = torch.contiguous_format
        copies = {
            k: v.detach().to("cpu", copy=True, memory_format=layout) for k, v in tensors.items()
        }
        if self.local.plugins or self.local.paths or self.local.dataset:
            paths = Local.beside(path).paths | self.local.paths  # a tuned run's folds may differ
            local = self.local.model_copy(update={"paths": paths})
            write_atomically(path.with_name(LOCAL), local.model_dump_json())
        card = self.card.model_dump_json()
        metadata = {"escbench": card, "checksum": checksum(card, copies)}
        write_atomically(path, safetensors.torch.save(copies, metadata))

    @classmethod
    def load(
        cls,
        path: Path,
        registry: Registry,
        device: torch.device,
        own: bool = True,
        quiet: bool = False,
    ) -> Self:
        """Unless it is one of our `own` runs, nothing that lies beside the file is read."""
        card, tensors = read_weights(path)
        local = Local.beside(path) if own else Local(plugins={}, paths={})
        labels = (
            local_label(each, card, local) for each in (card.model, card.features, card.attention)
        )
        pipeline = Pipeline.select(registry, card.duration, *labels)
        pipeline.move_encoders(device)
        model = cls._restore(card, tensors, pipeline, local, registry, device)
        if not quiet and (edited := _edited(card, _plugin_code(pipeline))):
            say(f"{edited}. It gives the same answers as then on a test signal.")
        return model

    def with_weights(self, path: Path, device: torch.device) -> Self:
        """Another fold of the same run. The two share their pipeline, unless a search chose it."""
        card, tensors = read_weights(path)
        if any(getattr(card, part) != getattr(self.card, part) for part in _PARTS):
            return self.load(path, self.registry, device, quiet=True)
        return self._restore(card, tensors, self.pipeline, self.local, self.registry, device)

    @classmethod
    def _restore(
        cls,
        card: Card,
        tensors: dict[str, Tensor],
        pipeline: Pipeline,
        local: Local,
        registry: Registry,
        device: torch.device,
    ) -> Self:
        """The model is built anew, and must answer the test signal as it did after training."""
        recorded = tensors.pop(_RESPONSE)
        with randomness.preserved(torch.device("cpu")), reproducible(device):
            classifier = pipeline.classifier(len(card.classes))
            try:
                classifier.load(tensors, device)
            except (RuntimeError, KeyError, ValueError) as error:
                raise UserError(
                    f"The weights do not fit {pipeline.model.name} as it is built now. Restore its "
                    f"code and the files that it reads, or train it again. {describe(error)}"
                ) from error
            model = cls(card, pipeline, classifier, local, registry)
            response = model._response()
        if response.shape != recorded.shape or not torch.allclose(response, recorded, 1e-3, 1e-3):
            cause = _edited(card, _code(pipeline)) or _UNSEEN_CAUSE
            unchecked = ", or the weights file is damaged" if card.format == 1 else ""
            raise UserError(
                f"The weights give other answers to a test signal than after training. "
                f"{cause}{unchecked}. Restore that, or train the model again."
            )
        return model

    def _response(self) -> Tensor:
        """What the front end and the model make of the test signal."""
        spans = self.pipeline.sweep_spans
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


def trained_on_of(card: Card, run: Run, fold: int) -> list[TrainedOn]:
    """What a run's fold was trained on. Older weights do not say, but the run's record does."""
    return card.trained_on or [TrainedOn.of_run(run, fold)]


def read_weights(path: Path) -> tuple[Card, dict[str, Tensor]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            file.get_slice(_RESPONSE)
            metadata = file.metadata()
        card = Card.model_validate_json(metadata["escbench"])
        tensors = safetensors.torch.load_file(path)
    except (OSError, safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"{path} is missing or damaged, or holds no model that escbench saved."
        ) from error
    if card.format > WEIGHTS_FORMAT:
        raise UserError(f"{path} is damaged, or was saved by a newer escbench. Upgrade escbench.")
    if card.format != 1 and metadata.get("checksum") != checksum(metadata["escbench"], tensors):
        raise UserError(f"{path} is damaged: it does not fit its checksum. Restore it from a copy.")
    return card, tensors


def checksum(card: str, tensors: Mapping[str, Tensor]) -> str:
    total = xxhash.xxh3_128(card.encode())
    for name, tensor in sorted(tensors.items()):
        total.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        total.update(tensor.reshape(-1).view(torch.uint8).numpy().data)
    return total.hexdigest()


def _code(pipeline: Pipeline) -> dict[str, str]:
    return {"escbench": digest(core_provenance())} | _plugin_code(pipeline)


def _plugin_code(pipeline: Pipeline) -> dict[str, str]:
    code: dict[str, str] = {}
    for choice in pipeline.choices:  # a model and its feature may share a name
        code[choice.name] = code.get(choice.name, "") + digest(choice.code)
    return code


def _edited(card: Card, code: Mapping[str, str]) -> str:
    """A sentence that names the code which differs from that of training, if any does."""
    if card.format == 1:  # which knew code by its text, so that every release would differ
        return ""
    edited = [name for name in code if card.code.get(name) != code[name]]
    return f"The code of {' and '.join(edited)} was edited since training" if edited else ""
