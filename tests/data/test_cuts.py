import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from escbench import UserError, load_dataset
from escbench.data import audio
from escbench.data.cache import cached_view
from escbench.data.feature import Samples
from support.datasets import RATE, class_folders, manifest, noise, write_clip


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
        cached_view(tmp_path, "key", {}, corpus, Fussy(RATE), [])


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    for name in "ab":
        write_clip(folder / f"{name}.wav", noise(name, seconds=2))
    return folder


TENTHS = st.tuples(st.integers(0, 15), st.integers(1, 5))


@settings(max_examples=20)
@given(st.lists(TENTHS, min_size=1, max_size=6, unique=True), st.sampled_from([",.", ";,", "\t,"]))
def test_cuts_hold_their_samples_and_overlapping_ones_share_a_recording(recordings, drawn, marks):
    separator, point = marks
    cuts = sorted((start, start + length) for start, length in drawn)
    rows = [["path", "label", "group", "start", "end"], ["b.wav", "y", "b", "", ""]]
    for number, cut in reversed(list(enumerate(cuts))):
        rows.append(["a.wav", "x", f"g{number}", *(str(t / 10).replace(".", point) for t in cut)])
    (file := recordings / "clips.csv").write_text("\n".join(map(separator.join, rows)))
    corpus = load_dataset(file)
    source, groups = noise("a", seconds=2), corpus.record.groups
    for (start, end), heard in zip(cuts, corpus.waveforms(range(len(cuts)), RATE), strict=True):
        assert np.array_equal(heard, source[start * RATE // 10 : end * RATE // 10])
    for later in range(1, len(cuts)):
        overlaps = cuts[later][0] < max(end for _, end in cuts[:later])
        assert (groups[later] == groups[later - 1]) == overlaps


def test_the_file_is_the_group_and_the_times_are_in_the_digests(recordings):
    def opened(end):
        rows = ["a.wav,x,0,1", "a.wav,y,1,2.04", "b.wav,x,0.25,0.5", f"b.wav,y,1,{end}"]
        return load_dataset(manifest(recordings, rows, "path,label,Start time,End time"))

    corpus, other = opened(1.5), opened(1.6).record
    record = corpus.record
    assert (record.groups, record.folds[::2]) == (["a.wav"] * 2 + ["b.wav"] * 2, record.folds[1::2])
    assert (record.clips[2], record.duration) == ("b.wav@00000.250-00000.500", 0.75)
    assert len(corpus.waveform(1, RATE)) == RATE
    assert record.recordings_known
    assert (other.audio != record.audio, other.fingerprint != record.fingerprint) == (True, True)


@pytest.mark.parametrize(
    ("header", "times", "message"),
    [
        ("start,end", "1,1", "line 3 starts at 1 s and ends at 1 s"),
        ("start,end", "1,2.5", "ends at 2 s, before the clip.*start=none"),
        ("start,end", "0:01,0:02", r"line 3 has the time '0:01'.*\[start=none\]"),
        ("start,end", ",1", "line 3 has an end but no start"),
        ("start,end", "-1,1", "has the time '-1'"),
        ("start,end", '1,"1,250"', "'1,250', whose mark may be for decimals or for thousands"),
        ("start,note", "1,2", "'start' but no end"),
        ("start_ms,end_ms", "1,2", r"\[start=start_ms,end=end_ms\]"),
    ],
)
def test_doubtful_times_are_refused(recordings, header, times, message):
    with pytest.raises(UserError, match=message):
        load_dataset(
            manifest(recordings, ["a.wav,x,0,1", f"b.wav,y,{times}"], f"path,label,{header}")
        )


def test_a_duration_stands_for_the_end_and_times_can_be_switched_off(recordings):
    file = manifest(recordings, ["a.wav,x,0.5,1", "b.wav,y,1,0.25"], "path,label,onset,duration")
    assert load_dataset(file).cuts == [(0.5, 1.5), (1, 1.25)]
    assert load_dataset(f"{file}[start=none]").cuts == ()


def test_raven_tables(tmp_path):
    def table(name, more, rows):
        header = f"Selection,View,Begin Time (s),End Time (s),Annotation{more}"
        views = [f"1,{view} 1,{row}" for row in rows for view in ("Waveform", "Spectrogram")]
        (tmp_path / name).write_text("\n".join([header, *views]).replace(",", "\t"))
        return tmp_path / name

    for name in "ab":
        write_clip(tmp_path / f"{name}.flac", noise(name, seconds=2))
        table(f"{name}.Table.1.selections.txt", "", ["0.5,1,owl", "1.25,1.5,wren"])
    corpus = load_dataset(tmp_path)
    assert corpus.cuts == [(0.5, 1), (1.25, 1.5)] * 2
    rows = ["0.5,1,owl,a.flac,0.5", "1.25,1.5,wren,a.flac,1.25"]
    rows += ["2.5,3,owl,b.flac,0.5", "3.25,3.5,wren,b.flac,1.25"]
    joined = load_dataset(table("night.txt", ",Begin File,File Offset (s)", rows))
    assert (joined.cuts, joined.record.fingerprint) == (corpus.cuts, corpus.record.fingerprint)
