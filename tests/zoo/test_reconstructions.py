from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

import escbench
from escbench.data.feature import extract
from escbench.data.views import View
from escbench.models.pipeline import Pipeline
from escbench.registry.discovery import Registry
from escbench.training import loop
from escbench_zoo.features.scalogram import scalogram
from escbench_zoo.models.naa import trim
from escbench_zoo.models.pso_cnn import Trials
from escbench_zoo.recipes.standard import standard
from escbench_zoo.swarm import maximise

SEARCH = "pso-cnn[particles=2,iterations=2,trial_epochs=2,widest=16]"
FROM_SCRATCH = ["dcnn[pooling=true]", "two-stream", "handcrafted-deep", SEARCH]


def pipeline(model):
    return Pipeline.select(Registry(), 1.0, model)


def examples(chosen, clips=12):
    """Low and high tones. Each recording has a clip and an augmented copy."""
    rows = torch.arange(clips)
    labels = rows // 2 % 2

    def view(name, feature):
        time = np.arange(feature.rate, dtype=np.float32) / feature.rate
        pitches = (300 + 3000 * labels + 5 * rows).tolist()
        frames = [extract(feature, np.sin(2 * np.pi * hertz * time)) for hertz in pitches]
        return View.of(feature, chosen.silences[name], frames)

    views = {name: view(name, feature) for name, feature in chosen.features.items()}
    segments = chosen.segments.cut(views["main"], chosen.shapes["main"].frames)
    return escbench.Examples(
        views,
        segments,
        chosen.segments,
        ["low", "high"],
        labels,
        rows // 2,
        rows % 2 == 0,
        segments,
    )


def fitted(chosen, train, **circumstances):
    torch.manual_seed(0)
    classifier = chosen.classifier(2)
    training = escbench.Training(replace(standard(batch=2), epochs=2), seed=1)
    classifier.fit(train, replace(training, **circumstances))
    return classifier


@pytest.mark.parametrize("name", ["dcnn", "two-stream", "handcrafted-deep", "pso-cnn", "naa",
                                  "pyramid-cnn"])  # fmt: skip
def test_each_is_marked_as_a_reconstruction(name):
    model = Registry().choose("model", name)
    assert model.trait("reconstruction") and model.trait("citation") and model.trait("choices")


@pytest.mark.parametrize("pooling", ["true", "false"])
def test_dcnn_has_the_size_of_its_layers(pooling):
    assert pipeline(f"dcnn[pooling={pooling}]").classifier(10).parameters == 33_634


@pytest.mark.parametrize("model", FROM_SCRATCH)
def test_tensors_alone_rebuild_what_the_standard_recipe_trained(model):
    chosen = pipeline(model)
    train = examples(chosen)
    trained, loaded = fitted(chosen, train), chosen.classifier(2)
    saved = safetensors.torch.save({k: x.contiguous() for k, x in trained.state().items()})
    loaded.load(safetensors.torch.load(saved), torch.device("cpu"))
    assert torch.equal(loaded.label(train).segments, trained.label(train).segments)
    assert loaded.parameters == trained.parameters


def test_the_forest_reads_the_descriptors_and_the_network_answers_until_then():
    chosen, scores = pipeline("handcrafted-deep"), []
    train, classifier = examples(chosen), chosen.classifier(2)

    class Curve(escbench.Observer):
        def epoch_ended(self, epoch, loss, accuracy):
            scores.append(classifier.score(train))

    classifier.fit(train, escbench.Training(replace(standard(), epochs=2), 0, observer=Curve()))
    assert len(scores) == 2
    assert classifier.score(train) == 1
    assert classifier.state()["forest/vectors"].shape[1] == 256 + 2 * (3 * 20 + 25)


def test_the_search_holds_out_whole_recordings_and_scores_no_copy():
    chosen = pipeline(SEARCH)
    train = examples(chosen, clips=20)
    trials = Trials(chosen.classifier(2).space, train, escbench.Training(standard(), 0), epochs=3)
    assert len(trials.held.labels) == 2 and trials.held.original.all()
    assert len(trials.train.labels) == 16
    assert not torch.isin(trials.held.groups, trials.train.groups).any()
    assert trials.recipe.epochs == 3


def test_a_search_forgets_scores_that_were_damaged(tmp_path):
    chosen, training = pipeline(SEARCH), escbench.Training(standard(), 0, checkpoint=tmp_path / "a")
    arguments = chosen.classifier(2).space, examples(chosen), training, 1
    (trials := Trials(*arguments)).fitness(np.zeros(12))
    assert Trials(*arguments).scores == trials.scores != {}
    trials.journal.write_bytes(trials.journal.read_bytes().replace(b": ", b":1"))
    assert Trials(*arguments).scores == {}


class Killer(escbench.Observer):
    def __init__(self, at=None):
        self.at, self.saves, self.epochs = at, 0, []

    def saving(self):
        self.saves += 1
        if self.saves == self.at:
            raise KeyboardInterrupt

    def epoch_ended(self, epoch, loss, accuracy):
        self.epochs.append(epoch)


def test_a_killed_search_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    chosen, whole = pipeline(SEARCH), Killer()
    train = examples(chosen)
    expected = fitted(chosen, train, checkpoint=tmp_path / "whole.pt", observer=whole).state()
    assert whole.epochs == [1, 2]  # the trials draw no curve
    for at in (whole.saves // 2, whole.saves - 1):
        checkpoint, resumed = tmp_path / f"{at}.pt", Killer()
        with pytest.raises(KeyboardInterrupt):
            fitted(chosen, train, checkpoint=checkpoint, observer=Killer(at))
        state = fitted(chosen, train, checkpoint=checkpoint, observer=resumed).state()
        torch.testing.assert_close(state, expected, rtol=0, atol=0)
        assert resumed.saves == whole.saves - at + 1


@given(st.integers(1, 5), st.integers(1, 5), st.integers(0, 2**62))
def test_the_swarm_keeps_to_its_budget_and_returns_its_best(particles, iterations, seed):
    tried = []
    best = maximise(lambda x: tried.append(x.copy()) or x.sum(), 3, particles, iterations, seed)
    assert len(tried) == particles * iterations
    assert np.min(tried) >= 0 and np.max(tried) <= 1
    assert best.sum() == max(map(np.sum, tried))


def test_the_swarm_finds_a_peak():
    best = maximise(lambda x: -np.square(x - 0.3).sum(), 4, 10, 60, seed=0)
    assert best == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize("band", [10, 35, 60])
def test_the_scalogram_puts_a_tones_power_in_its_band_and_time(band):
    feature = scalogram()
    time = np.arange(3 * feature.rate) / feature.rate
    tone = np.sin(2 * np.pi * feature.centres[band] * time) * (np.abs(time - 1.5) < 0.5)
    levels = extract(feature, tone.astype(np.float32)).values[:, 0]
    assert len(levels) == 1 + len(tone) // feature.hop
    assert levels[64].argmax() == band
    assert levels[64, band] == pytest.approx(10 * np.log10(0.5), abs=0.01)
    sounding = (levels[:, band] > -9).nonzero().flatten() / feature.frame_rate
    assert sounding[[0, -1]].tolist() == pytest.approx([1, 2], abs=1 / feature.frame_rate)


def test_trimming_keeps_the_sound_and_survives_silence():
    audio = np.array([0, 0.001, 0.5, 0, -1, 0.002])
    assert trim(audio, 8000, "", None).tolist() == [0.5, 0, -1]
    assert len(trim(np.zeros(4), 8000, "", None)) == 4
