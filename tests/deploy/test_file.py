"""The file cuts, pads, votes and calibrates as `predict` does. One traced model serves all."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import escbench
from escbench.deploy import file
from escbench.models import hearing
from escbench.models.hearing import Hearing
from escbench.models.pipeline import Pipeline
from escbench.registry.discovery import Registry
from support import ROOT
from support.exportable import EXPORTABLE, RULES

RATE, CLASSES = 4000, ["a", "b", "c"]
HEARINGS = {
    "cut": Hearing(1.0, 1.0, None),
    "cut, one fold": Hearing(1.0, 1.0, (0.3, 0.3)),
    "whole": Hearing(None, 1.0, None),
    "whole, one fold": Hearing(None, 1.0, (0.3, 0.2)),
    "whole, old weights": Hearing(None, 1.0, (math.inf, math.inf)),
}


def pipeline(rule):
    return Pipeline.select(Registry(EXPORTABLE), 1.0, f"stranger[rule={rule},rate={RATE}]")


@pytest.fixture(scope="module")
def traced():
    torch.manual_seed(0)
    network = pipeline("mean").classifier(len(CLASSES))
    network.assume_standard(["main", "waveform"])
    network.standardised.main_mean.fill_(-20), network.standardised.main_scale.fill_(5)
    return file.OnnxModel.of(pipeline("mean"), network, CLASSES, HEARINGS["cut"]), network


def both(traced, rule="mean", how="cut", temperature=None):
    model, network = traced
    clip, heard = replace(model.clip, pipeline=pipeline(rule)), HEARINGS[how]
    card = SimpleNamespace(classes=CLASSES, duration=1.0, clip_seconds=heard.clip_seconds)
    trained = SimpleNamespace(card=card, pipeline=clip.pipeline, classifier=network)
    predictor = escbench.Predictor([trained], torch.device("cpu"), heard, temperature)
    return file.OnnxModel(clip, CLASSES, heard, temperature), predictor


def recordings(count):
    """One or two bursts of noise, with digital silence round and between them or not."""
    random = np.random.default_rng(0)
    for _ in range(count):
        pieces = []
        for _ in range(random.integers(1, 3)):
            samples = int(random.choice([1, 300, 1500, 4000, 4020, 7000]))
            burst = random.uniform(0.5, 1, samples) * random.choice([-1, 1], samples)
            gap = np.zeros(random.choice([0, 0, 150, 900, 1300, 9000]))
            pieces += [gap, burst * 10 ** random.uniform(-3, 0)]
        yield np.concatenate([*pieces, np.zeros(random.choice([0, 700, 900]))], dtype=np.float32)


@pytest.mark.parametrize("how", HEARINGS)
@pytest.mark.parametrize("rule", RULES)
def test_it_agrees_with_predict_at_any_length(traced, rule, how, monkeypatch):
    monkeypatch.setattr(hearing, "LONGEST_WHOLE", 3.0)
    model, predictor = both(traced, rule, how, temperature=None if "fold" in how else 1.7)
    label, answers = file.runner(model.content(), model.name), []
    for waveform in recordings(25):
        answers.append(found := label(waveform))
        expected = file.predicted(predictor, waveform, RATE)
        assert found == pytest.approx(expected, abs=1e-4)
        assert found.argmax() == np.argmax(expected)
    assert np.ptp(answers, axis=0).max() > 0.2


@pytest.mark.parametrize("how", ["cut", "whole, one fold"])
@pytest.mark.parametrize("samples", [0, 1, 4000, 20_000])
def test_digital_silence_makes_all_classes_equally_likely(traced, samples, how):
    model, _ = both(traced, how=how)
    found = file.runner(model.content(), model.name)(np.zeros(samples, np.float32))
    assert found == pytest.approx([1 / 3] * 3, abs=1e-4)


def test_the_check_refuses_a_file_that_differs(traced):
    model, predictor = both(traced)
    assert file.check(model, predictor) < 1e-4
    with pytest.raises(escbench.UserError, match=r"stranger cannot be exported: .* differ"):
        file.check(replace(model, temperature=1.05), predictor)


def test_the_file_is_valid_and_holds_no_local_path(traced):
    import onnx

    content = traced[0].content()
    onnx.checker.check_model(content)
    assert str(ROOT).encode() not in content
    assert b"site-packages" not in content
