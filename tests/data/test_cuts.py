import pickle
from dataclasses import replace

import numpy as np
import pytest

from escbench import UserError, load_dataset
from escbench.data import audio
from escbench.data.cache import CacheEntry
from escbench.data.feature import Samples
from support.datasets import RATE, class_folders, noise, write_clip


def test_cuts_come_in_the_order_asked_from_one_pass(tmp_path, monkeypatch):
    wave = noise("long", seconds=4)
    corpus = replace(
        load_dataset(class_folders(tmp_path / "set", clips=2)),
        paths=[write_clip(tmp_path / "long.wav", wave)] * 4,
        cuts=[(0, 1), (1, 2), (2, 3), (3, None)],
    )
    passes, cuts = [], audio.cuts
    monkeypatch.setattr(audio, "cuts", lambda *args: passes.append(args) or cuts(*args))
    order = [2, 0, 3, 0, 1]
    heard = list(pickle.loads(pickle.dumps(corpus)).waveforms(order, RATE))
    assert np.array_equal(heard, wave.reshape(4, -1)[order])
    assert len(passes) == 1


def test_an_error_in_a_clips_features_names_the_file(tmp_path):
    class Fussy(Samples):
        def forward(self, waveforms):
            return super().forward(waveforms.sqrt())

    corpus = load_dataset(class_folders(tmp_path / "set", clips=2))
    with pytest.raises(UserError, match=r"cat0\.wav.*not finite"):
        CacheEntry(tmp_path, "key").ensure(corpus, Fussy(RATE), [], "")
