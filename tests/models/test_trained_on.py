"""Which clips weights have heard: found in other editions, and never by an accident of naming."""

import pytest
import soxr

import escbench
from escbench.models.trained_on import TrainedOn, heard_clips
from escbench.models.weights import read_weights, weights_of
from support.datasets import RATE, manifest, noise, write_clip


def corpus(folder, names, sounds, groups=None, rate=RATE):
    """Clip n is the noise of `sounds[n]`. The first half are fold 1."""
    rows = []
    for n, (name, sound) in enumerate(zip(names, sounds, strict=True)):
        write_clip(folder / name, soxr.resample(noise(sound), RATE, rate), rate)
        rows.append(f"{name},{'ab'[n % 2]},{1 + 2 * n // len(names)},{groups[n] if groups else ''}")
    return escbench.load_dataset(manifest(folder, rows))


def heard(trained, other):
    clips = [n for n, fold in enumerate(trained.record.folds) if fold == 1]
    found = heard_clips([TrainedOn.of(trained, clips)], other)
    return {other.record.clips[clip]: how for clip, how in found.items()}


NAMES = [f"{n:03}.wav" for n in range(1, 9)]
PAIRS = [1, 1, 2, 2, 3, 3, 4, 4]


@pytest.mark.parametrize(
    "name", ["{:03}.wav", "rec{:04}.wav", "100{}.wav", "44100-{}.wav", "2024050{}_063000.wav"]
)
def test_unrelated_datasets_may_use_the_same_plain_names(tmp_path, name):
    names = [name.format(n) for n in range(1, 9)]
    ours = corpus(tmp_path / "ours", names, "abcdefgh", PAIRS)
    theirs = corpus(tmp_path / "theirs", names, "ijklmnop", PAIRS)
    assert ours.record.fingerprint == theirs.record.fingerprint
    assert heard(ours, theirs) == {}


def test_another_edition_is_known_by_those_same_names(tmp_path):
    ours = corpus(tmp_path / "ours", NAMES, "abcdefgh", PAIRS)
    names = [name.replace("wav", "flac") for name in NAMES]
    copy = corpus(tmp_path / "copy", names, "abcdefgh", PAIRS, rate=22050)
    assert heard(ours, copy) == dict.fromkeys(names[:4], "clip id")


def test_a_renamed_file_gives_away_the_rest_of_its_recording(tmp_path):
    ours = corpus(tmp_path / "ours", NAMES, "abcdefgh", PAIRS)
    theirs = corpus(tmp_path / "theirs", [f"{each}.wav" for each in "wxyz"], "aijh", [7, 7, 1, 1])
    assert heard(ours, theirs) == {"w.wav": "audio", "x.wav": "source recording"}


def test_a_catalogue_number_names_one_recording_in_any_dataset(tmp_path):
    numbers = [7061, 100032, 34094, 181563]
    ours = corpus(tmp_path / "ours", [f"1-{n}-A.wav" for n in numbers], "abcd", numbers)
    names = ["100032-3-0-0.wav", "1-7061-B-0.wav", "34094-3-0-0.wav", "9031-1-0-0.wav"]
    theirs = corpus(tmp_path / "theirs", names, "efgh")
    assert heard(ours, theirs) == dict.fromkeys(names[:2], "source recording")


def test_weights_record_training_and_validation_clips_as_their_run_does(home, tmp_path):
    (run,) = escbench.run("mfcc-knn", "demo", protocol="validated", folds=[2], executor="inline")
    card, _ = read_weights(weights_of(run, home)[0])
    demo = escbench.load_dataset("demo")
    others = [n for n, fold in enumerate(run.dataset.folds) if fold != 2]
    assert heard_clips(card.trained_on, demo) == dict.fromkeys(others, "audio")
    assert list(heard_clips([TrainedOn.of_run(run, 2)], demo)) == others
    assert len(card.model_dump_json()) < 1500 + 45 * len(others)
