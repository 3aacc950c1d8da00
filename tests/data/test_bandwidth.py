import re

import numpy as np
import pytest

import escbench
from escbench import UserError, load_dataset
from escbench.data.bandwidth import refuse_lost_sound
from escbench.registry.discovery import Registry
from support.datasets import noise, write_clip


def tones(root, rate, *pitches):
    """A class for each pitch. That of 0 is hiss alone."""
    time = np.arange(rate // 10) / rate
    for pitch in pitches:
        for number in range(5):
            wave = np.sin(2 * np.pi * pitch * time) / 3 + noise((pitch, number), 0.1, rate) / 50
            write_clip(root / f"hz{pitch}" / f"{number}.wav", wave, rate)
    return root


def test_ultrasound_is_refused_with_the_features_that_hear_it(tmp_path):
    calls = tones(tmp_path, 256_000, 25_000, 45_000, 80_000)
    with pytest.raises(UserError, match=r"above 22.05 kHz, up to about 80 kHz") as error:
        escbench.run("mfcc-svm", calls, executor="inline")
    features = re.search(r'--features "(.*)"', str(error.value))[1]
    [run] = escbench.run("mfcc-svm", calls, features=features, folds=[1], executor="inline")
    assert run.accuracy == 1


@pytest.mark.parametrize(
    ("rate", "pitches", "heard_at", "refused"),
    [
        (192_000, (0, 500, 40_000), 44_100, True),
        (44_100, (12_000, 15_000), 16_000, True),
        (44_100, (300, 1000, 7000), 8000, False),
        (192_000, (0, 500), 8000, False),
        (8000, (300, 3900), 22_050, False),
    ],
)
def test_only_lost_sound_is_refused(tmp_path, rate, pitches, heard_at, refused):
    corpus = load_dataset(tones(tmp_path, rate, *pitches))
    try:
        refuse_lost_sound(corpus, heard_at, Registry(()).choose("feature", "logmel[bands=40]"))
    except UserError as error:
        assert refused and f"logmel[bands=40,rate={rate},window=" in str(error)
    else:
        assert not refused
