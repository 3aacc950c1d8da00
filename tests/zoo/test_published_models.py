import numpy as np
import pytest
import torch
from torch import nn

import escbench
from escbench.models.pipeline import Pipeline
from escbench.registry.discovery import Registry
from escbench_zoo.features.mfcc_zcr import mfcc_zcr
from escbench_zoo.features.piczak import piczak_logmel
from escbench_zoo.features.standard_waveform import standard_waveform
from escbench_zoo.models.dempster import Dempster
from escbench_zoo.models.gamma_cnn import GammatoneBank

# Worked out from each paper's table of layers: the count for 10 classes, and for each further one.
PARAMETERS = {
    "piczak-cnn": (26_334_090, 5001),
    "piczak-cnn[variant=long]": (29_134_090, 5001),
    "sb-cnn": (241_434, 65),
    "m5": (559_114, 513),
    "m11": (1_786_442, 513),
    "m18": (3_683_786, 513),
    "envnet-v2": (101_087_306, 4097),
    "gamma-cnn": (550_506, 65),
    "soundnet": (2_874_320 + 10 * 1025, 1025),  # the paper's convolutions, and our head
    "soundnet[layers=5]": (462_240 + 10 * 257, 257),
    "mixup-cnn": (5_245_578, 513),
    "acrnn": (4_202_250 + 514 * 128, 513),  # and our attention
    "tscnn-ds": (31_872_724, 2 * 1025),
    "cnn6": (11_308_650, 1025),
    "ds-cnn": (590_036, 2 * 201),
}


@pytest.fixture(scope="module")
def registry():
    return Registry()


def noise(samples):
    return np.random.default_rng(0).uniform(-0.5, 0.5, samples).astype(np.float32)


@pytest.mark.parametrize("classes", [10, 50])
@pytest.mark.parametrize("model", PARAMETERS)
def test_parameters_equal_the_papers_layers(registry, model, classes):
    pipeline = Pipeline.select(registry, 5.0, model)
    shapes = pipeline.shapes
    with torch.device("meta"):
        network = pipeline.model.build(shape=shapes["main"], classes=classes, views=shapes)
    for_ten, each_further = PARAMETERS[model]
    count = sum(each.numel() for each in network.parameters())
    assert count == for_ten + (classes - 10) * each_further


@pytest.mark.parametrize(
    ("model", "seconds", "segments"),
    [
        ("piczak-cnn", 5, 9),
        ("piczak-cnn", 4, 7),
        ("piczak-cnn[variant=long]", 5, 3),
        ("piczak-cnn[variant=long]", 4, 2),
        ("piczak-cnn[variant=long]", 2, 1),
        ("envnet-v2", 5, 10),
        ("gamma-cnn", 4, 7),
        ("m18", 4, 1),
    ],
)
def test_clips_have_the_papers_segments(registry, model, seconds, segments):
    pipeline = Pipeline.select(registry, seconds, model)
    assert len(pipeline.spans(lambda rate: noise(seconds * rate))) == segments


@pytest.mark.parametrize(
    ("recipe", "dataset", "epochs", "copies"),
    [
        ("piczak-cnn", "esc10", 300, 10),
        ("piczak-cnn[variant=long]", "esc50", 150, 4),
        ("piczak-cnn", "urbansound8k", 300, 0),
        ("sb-cnn", "urbansound8k", 50, 20),
        ("envnet-v2", "esc50", 2000, 0),
        ("envnet-v2[mix=false]", "esc10", 600, 0),
    ],
)
def test_recipes_follow_the_dataset(registry, recipe, dataset, epochs, copies):
    built = registry.choose("recipe", recipe).build(dataset=dataset)
    assert (built.epochs, len(built.variants)) == (epochs, copies)


def test_envnet_warms_up_for_ten_epochs_and_drops_three_times(registry):
    schedule = registry.choose("recipe", "envnet-v2").build(dataset="esc50").schedule
    factors = [schedule(epoch / 2000) for epoch in (9, 10, 599, 600, 1200, 1800)]
    assert factors == pytest.approx([0.1, 1, 1, 0.1, 0.01, 0.001])


def test_sb_cnn_decays_only_dense_weights(registry):
    network = nn.Sequential(nn.Conv2d(1, 2, 3), nn.Linear(4, 5))
    groups = registry.choose("recipe", "sb-cnn").build().optimizer(network).param_groups
    decays = {tuple(p.shape): group["weight_decay"] for group in groups for p in group["params"]}
    assert decays == {(5, 4): 0.002, (5,): 0, (2, 1, 3, 3): 0, (2,): 0}


def test_dempster_multiplies_probabilities_and_trains_streams_apart():
    first, second, x, y = nn.Linear(3, 4), nn.Linear(5, 4), torch.randn(2, 3), torch.randn(2, 5)
    fused = Dempster(first, other=second)
    product = first(x).softmax(1) * second(y).softmax(1)
    answer = fused.eval()(x, other=y).softmax(1)
    torch.testing.assert_close(answer, product / product.sum(1, keepdim=True))
    torch.testing.assert_close(fused.train()(x, other=y), (first(x), second(y)))


def test_gammatone_filters_are_the_same_by_fft_and_by_convolution():
    bank, x = GammatoneBank(), torch.from_numpy(noise(2002)).view(2, 1, 1, -1)
    torch.testing.assert_close(bank.train()(x), bank.eval()(x), atol=1e-5, rtol=0)


def test_gammatone_filters_rise_from_100_hertz_with_unit_gain():
    gains, hertz = torch.fft.rfft(GammatoneBank().responses, 16000).abs().max(1)
    assert gains.tolist() == pytest.approx([1] * 64, abs=0.01)
    assert hertz[[0, 31, 63]].tolist() == pytest.approx([100, 1335, 7596], rel=0.03)
    assert (hertz.diff() > 0).all()


def test_piczaks_delta_is_causal_and_his_levels_ignore_gain():
    feature, x = piczak_logmel(), torch.from_numpy(noise(8000))[None]
    levels, delta = feature(x)[0]
    expected = [sum((4 - k) * levels[:, max(t - k, 0)] for k in range(9)) for t in range(16)]
    torch.testing.assert_close(delta, torch.stack(expected, 1), atol=1e-3, rtol=0)
    torch.testing.assert_close(feature(x / 64), feature(x))
    mean, deviation = (each.flatten().tolist() for each in feature.moments(feature(x)))
    assert mean == pytest.approx([levels.mean().item(), 0])
    assert deviation == pytest.approx([levels.std(correction=0).item()] * 2)


def test_each_waveform_is_standardised_alone():
    x = torch.from_numpy(noise(800)) * torch.tensor([[1], [0.01], [0]])
    standard = standard_waveform()(x).flatten(1)
    assert standard.square().mean(1).tolist() == pytest.approx([1, 1, 0], abs=1e-5)


def test_the_classical_mfccs_are_librosas():
    import librosa

    audio = np.pad(noise(8000), (0, 8000))
    expected = librosa.feature.mfcc(y=audio, sr=44100, n_mfcc=13)[1:]
    rows = mfcc_zcr()(torch.from_numpy(audio)[None])[0, 0]
    np.testing.assert_allclose(rows[:12], expected, atol=2e-3)


def test_a_tone_crosses_zero_twice_a_period():
    rows = mfcc_zcr()(torch.sin(2 * torch.pi * 4410 * torch.arange(8000) / 44100 + 0.1)[None])
    assert rows.shape == (1, 1, 13, 16)
    assert rows[0, 0, -1, 1:-1].tolist() == pytest.approx([0.2] * 14, abs=0.003)


@pytest.mark.parametrize(
    ("model", "published"), [("mfcc-knn", 0.667), ("mfcc-svm", 0.675), ("mfcc-forest", 0.727)]
)
def test_classical_baselines_are_reproduced(real_data, model, published):
    (run,) = escbench.run(model=model, dataset="esc10", data=real_data, executor="inline")
    assert run.accuracy == pytest.approx(published, abs=0.03)
