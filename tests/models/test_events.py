"""Events in long recordings, and the tables that list them."""

import csv
import io
import json
import tracemalloc

import numpy as np
import pytest

import escbench
from escbench.models.prediction import Event, EventList
from support import cli
from support.datasets import RATE, write_clip

HERTZ = {"low": 400, "=high": 2500}


def hiss(seconds, seed=0, level=1e-3):
    return np.random.default_rng(seed).normal(0, level, round(seconds * RATE))


def tone(label, seconds):
    return 0.2 * np.sin(2 * np.pi * HERTZ[label] * np.arange(round(seconds * RATE)) / RATE)


def scene(seconds, *events):
    wave = hiss(seconds)
    for start, end, label in events:
        wave[round(start * RATE) : round(end * RATE)] += tone(label, end - start)
    return wave


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A model of two tones, whose windows last 2 s, and the arguments that name it."""
    folder, clips = tmp_path_factory.mktemp("events"), []
    for n, label in enumerate([*HERTZ] * 6):
        path = write_clip(folder / f"{n}.wav", tone(label, 2) + hiss(2, n))
        clips.append(escbench.Clip(str(n), path, label, 1 + n // 6))
    tones = escbench.dataset("tones")(lambda: escbench.Dataset(clips))
    [run] = escbench.run(
        "mfcc-knn[neighbours=3]", "tones", folds=1, plugins=tones, home=folder, executor="inline"
    )
    return escbench.load_model(run, home=folder), [run.id, "--home", folder]


def found_in(model, wave, **options):
    return [(e.start, e.end, e.label) for e in model.events(wave, rate=RATE, **options).events]


def test_events_have_their_times_and_labels(trained):
    placed = [(0, 0.5, "=high"), (4, 6.5, "low"), (10, 19, "=high"), (29.5, 30, "low")]
    found = found_in(trained[0], scene(30, *placed))
    assert found == [pytest.approx(each, abs=0.11) for each in placed]


def test_one_sound_after_another_gives_two_events(trained):
    first, second = found_in(trained[0], scene(30, (5, 11, "low"), (11, 17, "=high")))
    assert first == (5, pytest.approx(11, abs=1), "low")
    assert second == (first[1], pytest.approx(17, abs=0.11), "=high")


def test_noise_gives_no_event_at_any_level_or_colour(trained):
    rumble = np.cumsum(hiss(60))
    for wave in hiss(60), hiss(60, level=0.2), rumble, 0 * rumble, np.pad(hiss(60), 30 * RATE):
        assert found_in(trained[0], wave) == []


def test_the_margin_is_measured_from_the_noise_floor(trained):
    wave = scene(20, (5, 7, "low"))  # 43 dB above the hiss
    assert trained[0].events(wave, rate=RATE).noise_floor == pytest.approx(-60, abs=0.7)
    assert [len(found_in(trained[0], wave, margin=margin)) for margin in (42, 45)] == [1, 0]


def test_an_unsure_answer_is_no_label_and_no_event(trained, monkeypatch):
    model, wave = trained[0], scene(20, (5, 7, "low"))
    monkeypatch.setattr(model, "temperature", 10.0)  # certainty becomes 80%
    assert [len(found_in(model, wave, min_probability=least)) for least in (0.7, 0.9)] == [1, 0]
    sure, unsure = (
        model.predict(tone("low", 2), rate=RATE, timeline=True, min_probability=least)
        for least in (0.7, 0.9)
    )
    assert (sure.label, sure.timeline[0].label) == ("low", "low")
    assert (unsure.label, unsure.timeline[0].label, unsure.top) == (None, None, sure.top)


def test_memory_does_not_grow_with_the_recording(trained, tmp_path):
    peaks = []
    for minutes in 5, 20:
        path = write_clip(tmp_path / "long.wav", np.tile(scene(60, (5, 6, "low")), minutes))
        tracemalloc.start()
        assert len(trained[0].events(path).events) == minutes
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_a_folder_gives_one_table_with_progress_and_names_a_bad_file(trained, tmp_path):
    write_clip(tmp_path / "a.wav", scene(10, (2, 4, "low")))
    write_clip(tmp_path / "c.wav", scene(10, (3, 5, "=high")))
    (tmp_path / "b.wav").write_text("text")
    result = cli("predict", *trained[1], tmp_path, "--events", status=1)
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert [(row["path"][-5:], row["start"], row["label"]) for row in rows] == [
        ("a.wav", "2.0", "low"),
        ("c.wav", "3.0", "'=high"),
    ]
    assert "[3/3]" in result.stderr
    assert "b.wav is unreadable" in result.stderr

    [found] = json.loads(
        cli("predict", *trained[1], tmp_path / "c.wav", "--events", "--json").stdout
    )
    assert [event["label"] for event in found["events"]] == ["=high"]
    labels = cli("predict", *trained[1], tmp_path, "--format", "csv", status=1).stdout
    assert labels.splitlines()[0] == '"path","label","probability","seconds","heard"'
    assert len(labels.splitlines()) == 3


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--format csv --json", "either"),
        ("--events --top 2", "one label a row"),
        ("--margin 3", "Add --events"),
        ("--min-probability 80", "range"),
    ],
)
def test_flags_that_do_not_fit_are_refused(flags, words):
    assert words in cli("predict", "any", "a.wav", *flags.split(), status=2).stderr


def test_tables_keep_a_label_in_its_cell():
    one = EventList("a.wav", 60.0, 8000, -60.0, [Event(1.5, 2.0, "=a\tb\nc", 0.9)])
    assert escbench.event_table(one, "audacity") == "1.500\t2.000\t=a b c\n"
    text = escbench.event_table([one, one], "raven")
    first, second = csv.DictReader(io.StringIO(text), delimiter="\t")
    assert (first["Annotation"], first["High Freq (Hz)"]) == ("'=a b c", "4000")
    assert (second["Selection"], second["Begin Time (s)"]) == ("2", "61.500")
    assert second["File Offset (s)"] == "1.500"
    assert escbench.event_table([]) == '"path","start","end","label","probability"\n'
    with pytest.raises(escbench.UserError, match="one recording"):
        escbench.event_table([one, one], "audacity")
