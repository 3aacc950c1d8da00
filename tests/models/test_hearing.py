"""What a trained model hears of a recording: its sound, and not the silence round it."""

import numpy as np
import pytest

import escbench
from escbench.data.recording import Recording
from support import cli
from support.authoring import QUICK, TINY, write
from support.datasets import noise, write_clip

RATE = 11025  # not the model's, so that clips are resampled


def padded(wave, before, after, rate=RATE):
    return np.pad(wave, (round(before * rate), round(after * rate)))


def train(folder, waves, fixed):
    clips = [
        escbench.Clip(str(n), write_clip(folder / f"{n}.wav", wave, RATE), "ab"[n % 2], n // 4)
        for n, wave in enumerate(waves)
    ]
    dataset = escbench.dataset("own")(lambda: escbench.Dataset(clips, (), 1.0, fixed))
    options = {"plugins": [write(folder / "tiny.py", TINY), dataset], "home": folder / "home"}
    [run] = escbench.run("tiny", "own", **QUICK | {"folds": None}, **options)
    return run, [clip.path for clip in clips], options


@pytest.fixture(scope="module", params=[False, True], ids=["whole", "fixed"])
def models(request, tmp_path_factory):
    """The mean of two folds, and one fold, trained on clips without silence."""
    waves = [noise(n, 1.0, RATE) for n in range(8)]
    run, _, options = train(tmp_path_factory.mktemp("hearing"), waves, request.param)
    return [escbench.load_model(run, fold=fold, **options) for fold in (None, 1)]


@pytest.mark.parametrize("seed", range(12))
def test_silence_round_a_sound_changes_nothing(models, seed):
    random = np.random.default_rng(seed)
    rate = int(random.choice([8000, RATE, 44100]))
    sound = noise(seed, random.choice([0.03, 0.4, 1.0, 1.3, 3.7]), rate)
    before, after = random.permutation([random.choice([0, 0.3]), random.choice([0.2, 1, 30])])
    for model in models:
        alone = model.predict(sound, rate=rate, top=2)
        found = model.predict(padded(sound, before, after, rate), rate=rate, top=2)
        assert (found.top, found.heard) == (alone.top, alone.heard)


def test_a_silent_file_has_no_label(models, tmp_path):
    silent = write_clip(tmp_path / "silent.wav", np.zeros(RATE), RATE)
    for model in models:
        found = model.predict(silent, timeline=True)
        assert (found.label, found.probability, found.top) == (None, None, [])
        assert (found.seconds, found.heard, found.timeline) == (1, 0, [])


def test_only_sound_counts_as_heard(models):
    sound = noise(0, 0.2, RATE)
    found = models[0].predict(padded(np.r_[padded(sound, 0, 0.5), sound], 9, 1), rate=RATE)
    assert (found.heard, found.seconds) == (0.4, 10.9)


@pytest.mark.parametrize("fixed", [False, True])
def test_a_fold_reproduces_test_clips_that_hold_silence(tmp_path, fixed):
    edges = [(0, 0), (0.6, 0), (0, 0.7), (0.003, 1.1), (0.3, 0.3), (0.01, 0), (0, 0.02), (0.2, 0)]
    waves = [padded(noise(n, 0.3, RATE), *each) for n, each in enumerate(edges)]
    run, paths, options = train(tmp_path, waves, fixed)
    for fold in run.folds:
        found = escbench.predict(run, [paths[i] for i in fold.clips], fold=fold.fold, **options)
        assert [each.probability for each in found] == pytest.approx(fold.confidence, abs=1e-4)

    silent = write_clip(tmp_path / "silent.wav", np.zeros(RATE), RATE)
    assert "no label" in cli("predict", run.id, silent, "--home", options["home"]).stdout


@pytest.mark.parametrize("seed", range(5))
def test_sounds_are_found_across_blocks(seed):
    lengths = np.random.default_rng(seed).integers(1000, 300_000, 9)
    wave = np.concatenate([np.full(length, 0.1 * (n % 2)) for n, length in enumerate(lengths)])
    edges = np.cumsum(lengths)[:8].reshape(4, 2).tolist()
    assert Recording.of_array(wave, 8000).sounds == list(map(tuple, edges))


def test_an_array_is_labelled_as_its_file_is(models, tmp_path):
    stereo = np.stack([noise(n, 0.8, RATE) for n in range(2)], axis=1)
    expected = models[0].predict(write_clip(tmp_path / "a.wav", stereo, RATE), top=2)
    for array in stereo, stereo.mean(1).astype(float), (stereo * 2**15).astype(np.int16):
        found = models[0].predict(array, rate=RATE, top=2)
        assert (found.path, found.top) == (None, expected.top)


@pytest.mark.parametrize(
    ("array", "rate", "words"),
    [
        (np.ones(9), None, "needs its sample rate"),
        (np.ones(9), 44.1, "needs its sample rate"),
        (np.ones((2, 900)), RATE, "Transpose"),
        (np.ones(0), RATE, "not \\[0\\]"),
        (np.ones(9, np.uint8), RATE, "not uint8"),
        (np.full(9, np.nan), RATE, "non-finite"),
    ],
)
def test_a_bad_array_is_refused(array, rate, words):
    with pytest.raises(escbench.UserError, match=words):
        Recording.of_array(array, rate)


def test_batch_mates_change_nothing(models):
    waves = [noise(n, [0.1, 0.9, 4][n % 3], RATE) * (n % 7 > 0) for n in range(40)]
    together = models[0].predict_batch(iter(waves), rate=RATE, timeline=True)
    for wave, found in zip(waves, together, strict=True):
        alone = models[0].predict(wave, rate=RATE, timeline=True)
        assert (found.label, len(found.timeline)) == (alone.label, len(alone.timeline))
        assert found.probability == pytest.approx(alone.probability, abs=1e-6)
