"""What a trained model makes of a few clips, before its backbone sees them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from escbench.data import audio
from escbench.data.dataset import Corpus
from escbench.errors import UserError
from escbench.registry.discovery import Plugin
from escbench.report.figures.maps import Maps, Units
from escbench.results.layout import RunFiles
from escbench.results.run import Run
from escbench.workflows.axes import units_of

if TYPE_CHECKING:
    from escbench.models.weights import TrainedModel

MOST_CLIPS = 12
_CLASSES = 6
_CHANNELS = 3  # drawn of each view

# A clip's caption, and a function from a rate to its waveform.
Exhibit = tuple[str, Callable[[int], np.ndarray]]


def trained_model(run: Run, plugins: Plugin | Iterable[Plugin], home: Path) -> TrainedModel:
    """The model of the run's first fold. One that reads no spectrogram is refused."""
    path = RunFiles(home, run.id).weights(run.folds[0].fold)
    if run.imported or not path.exists():
        raise UserError(f"This run's weights are not here. {run.retraining}")

    import torch

    from escbench.data.views import MAIN
    from escbench.models.card import Local
    from escbench.models.weights import TrainedModel

    model = TrainedModel.load(path, Local.beside(path).registry(plugins), torch.device("cpu"))
    if 1 in model.pipeline.shapes[MAIN][1:]:
        raise UserError(f"{run.about.title} does not read a spectrogram.")
    return model


def sample_clips(run: Run, corpus: Corpus) -> list[Exhibit]:
    """The first fold's first test clip of some evenly spaced classes, whatever was predicted."""
    first: dict[int, int] = {}
    for clip in run.folds[0].clips:
        first.setdefault(run.dataset.labels[clip], clip)
    places = np.linspace(0, len(first) - 1, min(len(first), _CLASSES)).round().astype(int)
    labels = np.sort(list(first))[places]
    return [(run.dataset.classes[each], partial(corpus.waveform, first[each])) for each in labels]


def own_clips(files: Sequence[Path], model: TrainedModel) -> list[Exhibit]:
    seconds = model.card.clip_seconds
    return [(file.name, partial(audio.load_audio, file, seconds=seconds)) for file in files]


def picture(model: TrainedModel, clips: Sequence[Exhibit], about: str) -> Maps:
    """Every view of each clip's loudest segment, and what the attention makes of it."""
    import torch

    from escbench.data.views import MAIN
    from escbench.models.assembly import Attended
    from escbench.models.network import Network

    if len(clips) > MOST_CLIPS:
        raise UserError(f"A figure holds at most {MOST_CLIPS} audio files, not {len(clips)}.")
    pipeline, classifier, segments = model.pipeline, model.classifier, []
    for _, waveform_at in clips:
        spans = pipeline.spans(waveform_at)
        levels = torch.cat([batch[MAIN][:, 0].mean(dim=(1, 2)) for batch in spans.batches()])
        segments.append(spans.inputs(spans.segments[levels.argmax()][None]))
    views = {name: torch.cat([each[name] for each in segments]) for name in segments[0]}
    if isinstance(classifier, Network):
        views = classifier.standardised.inputs(views)
    x = views.pop(MAIN)
    stages, title = {"input": x, **views}, "What the model reads"
    module = getattr(classifier, "module", None)
    if isinstance(module, Attended) and not isinstance(module.attention, torch.nn.Identity):
        with torch.no_grad():
            stages["after attention"] = module.eval().attend(x, **views).float()
        title = "Before and after attention"
    main, rows, units = units_of(pipeline.features[MAIN]), {}, {}
    for name, values in stages.items():
        if name in views and not pipeline.views[name].component.wants:
            own = units_of(pipeline.features[name])
        else:  # it is made from the input, and keeps the unit of each axis that keeps its length
            same_bands, same_frames = (values.shape[axis] == x.shape[axis] for axis in (2, 3))
            own = Units(main.frame_rate if same_frames else None, main.bands if same_bands else {})
        for channel in range(0 if 1 in values.shape[2:] else min(values.shape[1], _CHANNELS)):
            row = name if values.shape[1] == 1 else f"{name}, channel {channel + 1}"
            rows[row], units[row] = values[:, channel], own
    further = "".join(f"{name}: {pipeline.views[name].component.summary} " for name in views)
    if "after attention" in stages:
        subject = "attention" if "after attention" in rows else "channels after attention, in order"
        further += f"The {subject}: {pipeline.attention.component.summary}"
    note = f"Each clip's loudest segment, through the first fold's model. {further}\n{about}"
    return Maps(rows, [name for name, _ in clips], units=units, title=title, note=note)
