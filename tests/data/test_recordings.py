from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from escbench import Clip, UserError, check_data, load_dataset
from escbench.data import landmarks
from escbench.data.recording_names import named_recordings
from support.datasets import RATE, class_folders, manifest, noise, write_clip


def partition(keys):
    members = defaultdict(set)
    for index, key in enumerate(keys):
        members[key or index].add(index)
    return sorted(map(sorted, members.values()))


def named(pattern):
    """What is found in the names of 2 classes of 12 recordings of 3 cuts, and the truth."""
    clips, truth = [], []
    for source in range(24):
        label, word = ["dog", "car horn"][source % 2], "abcdefghijklmnopqrstuvwx"[source] * 3
        for cut in range(3):
            fields = {"n": source * 3 + cut, "fold": source // 2 % 5, "target": source % 2}
            name = pattern.format(label=label, source=source, word=word, cut=cut, **fields)
            clips.append(Clip("", Path(label, f"{name}.wav"), label))
            truth.append(word)
    return partition(named_recordings(clips)), partition(truth)


@pytest.mark.parametrize(
    "pattern",
    [
        "rec{source:02}_{cut:03}",
        "{label}_{source}_{cut}",
        "10{source:02}-{target}-{cut}-0",
        "{fold}-10{source:02}-{cut}-{target}",
        "XC{source}part{cut}",
        "Recording {source} ({cut})",
        "2024_{word}_{cut}",
        "{word}-{cut}.5s-{n}s",
        "rec{source}/{cut}",
    ],
)
def test_names_that_show_the_recording(pattern):
    found, truth = named(pattern)
    assert found == truth


@pytest.mark.parametrize(
    "pattern",
    ["{label}_{n:03}", "clip_{n}", "{n}", "c{target}_{n}", "pet{target}_mic1_{n}", "test_{n}"],
)
def test_names_that_only_count(pattern):
    assert named(pattern)[0] == [[index] for index in range(72)]


def test_the_same_name_in_two_classes_is_two_recordings():
    clips = [Clip("", Path(label, f"{n}.wav"), label) for label in "xy" for n in range(9)]
    assert named_recordings(clips) == [""] * 18


def test_numbered_clips_give_five_folds_and_are_marked(tmp_path):
    for label in ("dog", "cat"):
        for number in range(10):
            write_clip(tmp_path / label / f"{label}_{number:03}.wav")
    record = load_dataset(tmp_path).record
    assert (record.fold_numbers, record.groups) == ([1, 2, 3, 4, 5], record.clips)
    assert "recordings unknown" in record.caveats


def test_generated_folds_keep_a_named_recording_together_unless_told_not_to(tmp_path):
    for source in range(10):
        for cut in range(3):
            write_clip(tmp_path / "ab"[source % 2] / f"rec{source:02}_{cut:03}.wav")
    record = load_dataset(tmp_path).record
    assert record.groups == [f"rec{source:02}_000.wav" for source in range(10) for _ in range(3)]
    assert len(set(zip(record.groups, record.folds, strict=True))) == 10
    assert (record.recordings_known, len(record.fold_numbers)) == (True, 5)
    ignored = load_dataset(f"{tmp_path}[names=ignore]").record
    assert (ignored.groups, ignored.recordings_known) == (record.clips, False)


def test_given_folds_that_divide_a_name_run_and_are_marked(tmp_path, capsys):
    rows = [f"rec{n // 2}_{n % 2}.wav,{'xy'[n // 2 % 2]},{n % 2 + 1}" for n in range(12)]
    record = load_dataset(manifest(tmp_path, rows, "path,label,fold")).record
    assert (record.recordings_known, record.leaks) == (False, False)
    assert "named after rec0" in capsys.readouterr().err


def overlapping_cuts(folder, labels="xy"):
    """Six recordings in three cuts that overlap by a third, under names that show nothing."""
    rows = []
    for source in range(6):
        wave = noise(source, seconds=1.4)
        for cut in range(3):
            suffix = [".wav", ".flac"][cut % 2]
            path = folder / f"n{source * 3 + cut:02}{suffix}"
            write_clip(path, wave[cut * 3201 :][:4800])
            rows.append((path.name, labels[source % 2], cut))
    return rows


def test_overlapping_cuts_are_one_recording_whatever_their_names(tmp_path):
    rows = [f"{name},{label}" for name, label, _ in overlapping_cuts(tmp_path)]
    record = load_dataset(manifest(tmp_path, rows, "path,label")).record
    assert partition(record.groups) == [[n, n + 1, n + 2] for n in range(0, 18, 3)]
    assert len(set(zip(record.groups, record.folds, strict=True))) == 6


def test_shared_audio_across_given_folds_is_a_leak_only_under_one_label(tmp_path):
    cuts = overlapping_cuts(tmp_path)
    rows = [f"{name},{label},{cut + 1}" for name, label, cut in cuts]
    with pytest.raises(
        UserError, match=r"shared audio: n00.wav \(x, fold 1\), n01.flac \(x, fold 2"
    ):
        load_dataset(manifest(tmp_path, rows, "path,label,fold"))
    rows = [f"{name},{'xy'[cut % 2]},{cut + 1}" for name, _, cut in cuts]
    report = check_data(manifest(tmp_path, rows, "path,label,fold"))
    assert (report.ok, len(report.duplicates)) == (True, 6)


def test_a_cut_is_compared_with_other_files_only_where_it_lies(tmp_path):
    wave = noise("long", seconds=3)
    write_clip(tmp_path / "long.wav", wave)
    write_clip(tmp_path / "piece.wav", wave[RATE + 99 : 2 * RATE])
    rows = ["long.wav,x,0,1,a", "long.wav,y,1,2,b", "long.wav,x,2,3,c", "piece.wav,y,,,d"]
    record = load_dataset(manifest(tmp_path, rows, "path,label,start,end,group")).record
    assert record.groups == ["a", "b", "c", "b"]


def test_silence_hiss_tones_clicks_and_clipping_are_not_shared_audio(tmp_path):
    click = np.zeros(2000)
    click[1000] = 0.5
    common = [np.zeros(4000), click, np.full(2000, 0.999), noise("codec", 0.5) / 2000]
    for number in range(10):
        tone = np.sin(np.arange(4000 + number) * np.pi / 8) / 2
        wave = [np.zeros(800), tone, np.concatenate([*common, noise(number)])][number % 3]
        write_clip(tmp_path / "xy"[number % 2] / f"{number}.wav", wave)
    record = load_dataset(tmp_path).record
    assert record.groups == record.clips


def test_groups_for_some_clips_leave_the_recordings_unknown(tmp_path):
    rows = ["a.wav,x,r1", "b.wav,x,r1", "c.wav,y,", "d.wav,y,"]
    assert not load_dataset(manifest(tmp_path, rows, "path,label,group")).record.recordings_known
    assert not load_dataset(class_folders(tmp_path / "set")).record.recordings_known


def marks(wave, block=None):
    finder = landmarks.Finder()
    for first in range(0, len(wave), block or len(wave)):
        finder.listen(wave[first:][:block], RATE)
    return np.frombuffer(finder.finish(), landmarks.LANDMARK)


@given(st.integers(0, 3 * RATE), st.integers(RATE // 2, RATE), st.sampled_from([1, 1 / 256]))
def test_any_half_second_of_a_recording_has_one_of_its_landmarks(start, length, gain):
    wave = np.round(noise("source", seconds=4) * gain * 32768) / 32768
    assert set(marks(wave[start : start + length])["digest"]) & set(marks(wave)["digest"])
    assert not set(marks(noise(start))["digest"]) & set(marks(wave)["digest"])


def test_landmarks_do_not_depend_on_the_decoders_blocks():
    wave = noise("long", seconds=150)
    assert np.array_equal(marks(wave), marks(wave, block=70001))
    assert 149 < marks(wave)["seconds"].max() < 150
