"""`evaluate`, and what uses its results: export, import, `compare` and studies."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import soxr

import escbench
from escbench.data import audio
from escbench.execution import evaluation_job
from escbench.results.evaluation import RunEvaluation
from support import cli
from support.authoring import QUICK, TINY, write
from support.datasets import manifest, noise, write_clip

INLINE = {"executor": "inline", "threads": 1, "device": "cpu"}
MODELS = TINY.replace('bands=16]"', 'bands=16]", segments=escbench.Segments(frames=4)')
GAIN = """
import escbench
from pathlib import Path


@escbench.condition("gain")
def gain(snr: float = 1.0):
    factor = float(Path(__file__).with_name("factor.txt").read_text())
    return lambda waveform, rate, random: waveform * factor * 1.0
"""
PITCHES = {"Low hum": 300, "mid": 900, "high": 2500}
RATE = 11025


def tones(folder, recordings, pitches=PITCHES, salt=""):
    """Two clips of each recording, in three folds. Names repeat in every such dataset."""
    rows = []
    for label, pitch in pitches.items():
        for n in range(2 * recordings):
            seconds, name = 0.5 + 0.3 * (n % 3), f"{pitch}-{n}.wav"
            wave = noise([salt, name], seconds, RATE)
            wave += 0.05 * np.sin(2 * np.pi * pitch / RATE * np.arange(len(wave)))
            write_clip(folder / name, wave, RATE)
            rows.append(f"{name},{label},{n // 2 % 3 + 1},{pitch + n // 2}")
    return manifest(folder, rows)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluated")
    data, plugin = tones(folder / "tones", 6), write(folder / "tiny.py", MODELS)
    settings = QUICK | {"folds": None, "epochs": 2, "plugins": plugin, "home": folder / "home"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("escbench.execution.latency.something_trains", lambda home: True)
        tiny = escbench.run("tiny", data, seeds=[0, 1], **settings)
        (knn,) = escbench.run("mfcc-knn", data, **settings)
        (final,) = escbench.run("mfcc-svm", data, protocol="final", **settings)
    return SimpleNamespace(data=data, tiny=tiny, knn=knn, final=final, home=folder / "home")


@pytest.fixture
def trained(original, home):
    shutil.copytree(original.home / "runs", home / "runs")
    return original


@pytest.fixture
def passes(monkeypatch):
    """The listeners of each pass over audio that was made."""
    made, listen = [], evaluation_job.listen

    def counted(corpus, listeners, threads):
        made.append(listeners)
        return listen(corpus, listeners, threads)

    monkeypatch.setattr(evaluation_job, "listen", counted)
    return made


def evaluate(*arguments, **options):
    return escbench.evaluate(*arguments, **INLINE, **options)


def test_clean_audio_gives_the_stored_predictions_exactly(trained, passes, monkeypatch):
    # Batches that straddle the few clips in memory.
    monkeypatch.setattr("escbench.evaluation.listening._CLIPS_AT_A_TIME", 5)
    for evaluation in evaluate(["tiny", "mfcc-knn"]):
        for run, record in zip(evaluation.runs, evaluation.records, strict=True):
            assert record.folds == RunEvaluation.as_stored(run).folds
        assert evaluation.interval == escbench.find_entry(evaluation.id).interval
    assert list(map(len, passes)) == [3, 3, 3]


def test_each_clip_is_decoded_and_corrupted_once_for_all_models(trained, monkeypatch):
    opened, heard, stream = [], [], audio.stream
    monkeypatch.setattr(audio, "stream", lambda path: opened.append(path) or stream(path))

    def spy(waveform, rate, random):
        heard.append(rate)
        return waveform

    plugin = escbench.condition("spy")(lambda: spy)
    results = evaluate(["tiny", "mfcc-knn"], condition=["spy", "noise[snr=-20]"], plugins=plugin)
    assert (len(opened), heard.count(RATE)) == (36, 36)
    assert [each.condition for each in results] == ["spy", "noise[snr=-20]"] * 2
    assert results[2].accuracy == trained.knn.accuracy > results[3].accuracy


def test_workers_print_what_this_process_finds(trained, tmp_path):
    flags = ["--condition", "noise[snr=10]", "--condition", "noise[snr=-5]", "--workers", 1]
    figure = tmp_path / "snr.svg"
    rows = json.loads(cli("evaluate", "mfcc-knn", *flags, "--figure", figure, "--json").stdout)
    assert [(row["model"], row["dataset"], row["condition"], row["clips"]) for row in rows] == [
        ("mfcc-knn", "clips", f"noise[snr={snr}]", 36) for snr in (10, -5)
    ]
    assert "signal-to-noise" in figure.read_text()
    elsewhere = shutil.copytree(trained.home, tmp_path / "home")
    (again,) = evaluate(trained.knn, condition="noise[snr=-5]", home=elsewhere)
    assert (rows[1]["accuracy"], rows[1]["interval"]) == (again.accuracy, list(again.interval))


def test_results_are_reused_until_what_the_model_heard_changes(trained, passes, tmp_path):
    plugin, factor = write(tmp_path / "gain.py", GAIN), write(tmp_path / "factor.txt", "0.5")
    street = write_clip(tmp_path / "street" / "a.wav").parent

    def is_made_anew(condition):
        passes.clear()
        evaluate("mfcc-knn", condition=condition, plugins=plugin)
        return bool(passes)

    assert [is_made_anew(each) for each in ("gain", "gain[snr=1]", "gain[snr=2]")] == [1, 0, 1]
    write(plugin, GAIN + "# a comment\n")
    assert not is_made_anew("gain")
    write(plugin, GAIN.replace("* 1.0", "* 1.00001"))
    assert is_made_anew("gain")
    write(factor, "0.25")
    assert is_made_anew("gain")
    background = f"background[folder={street}]"
    assert [is_made_anew(background) for _ in range(2)] == [True, False]
    write_clip(street / "a.wav", noise(["street", "a.wav"]) / 2)  # the same but for its level
    assert is_made_anew(background)


def test_another_dataset_matches_classes_by_name_and_leaves_out_what_was_heard(trained, tmp_path):
    pitches = {"low_hum": 300, "HIGH": 2500, "other": 1500}
    other = tones(tmp_path, 3, pitches, salt="new")
    shutil.copy(trained.data.with_name("300-7.wav"), tmp_path / "300-0.wav")  # of fold 1
    final, folds = evaluate([trained.final, "mfcc-knn"], dataset=other)
    assert (final.clips, final.unscored) == (10, (6, 2))  # with the other clip of its recording
    assert [len(fold.clips) for fold in folds.records[0].folds] == [12, 10, 10]
    assert final.accuracy == 1
    by_fold = list(folds.fold_accuracies.values())
    assert folds.accuracy == pytest.approx(np.average(by_fold, weights=[12, 10, 10]))
    assert final.interval[0] == pytest.approx(5 / (5 + 2.776**2), abs=1e-3)  # of five recordings
    flags = ["--dataset", other, "--executor", "inline"]
    assert "6 clips of other classes" in cli("evaluate", "mfcc-svm", *flags).stdout


def test_in_another_edition_each_fold_scores_only_its_own_test_clips(trained, tmp_path):
    for file in trained.data.parent.glob("*.wav"):
        write_clip(tmp_path / file.name, soxr.resample(soundfile.read(file)[0], RATE, 16000), 16000)
    copy = shutil.copy(trained.data, tmp_path)
    (found,) = evaluate("mfcc-knn", dataset=copy)
    assert [f.clips for f in found.records[0].folds] == [f.clips for f in trained.knn.folds]
    with pytest.raises(escbench.UserError, match="trained on all the clips"):
        evaluate(trained.final, dataset=copy)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["mfcc-svm"], "holds out no whole clips"),
        (["tiny", "--condition", "nose"], "Did you mean noise?"),
        (["tiny", "--condition", "noise[snr=loud]"], "is not valid"),
        (["tiny", "--condition", "background"], "Name a folder"),
        (["tiny", "--condition", "background[folder=nowhere]"], "no audio in nowhere"),
        (["tiny", "--dataset", "demo", "--figure", "a.png"], "conditions that have an snr"),
        (["tiny", "--figure", "a.jpg"], "must end in"),
    ],
)
def test_a_mistake_gets_its_cause(trained, arguments, words):
    assert words in cli("evaluate", *arguments, status=1).stderr


@pytest.fixture
def exported(trained, tmp_path):
    street = write_clip(tmp_path / "street" / "a.wav").parent
    conditions = ["noise[snr=-10]", f"background[folder={street}]"]
    results = evaluate(["tiny", "mfcc-knn"], condition=conditions)
    evaluate("mfcc-knn", dataset=tones(tmp_path / "other", 3, salt="new"))
    return results, escbench.export(out=tmp_path / "out")


def test_evaluations_travel_with_their_runs(exported, tmp_path):
    (tiny, _, knn, _), files = exported
    assert len(files) == 4 + 3 * 2 + 1
    assert not any(str(tmp_path) in file.read_text() for file in files)
    assert "11 result files" in cli("verify", tmp_path / "out").stderr
    theirs = tmp_path / "theirs"
    escbench.import_runs(files, home=theirs)
    names = ["mfcc-knn", "tiny", "--condition", "noise[snr=-10]", "--home", theirs]
    found = json.loads(cli("compare", *names, "--json").stdout)
    expected = escbench.compare(knn, tiny)
    assert (found["difference"], found["p_value"]) == (expected.difference, expected.p_value)
    assert found["difference"] == pytest.approx(knn.accuracy - tiny.accuracy)
    with pytest.raises(escbench.UserError, match="it was imported"):
        evaluate("tiny", condition="clipping", home=theirs)
    for home in theirs, None:
        escbench.remove_runs([run.id for run in escbench.runs(home=home)], home=home)
        assert escbench.disk_usage(home=home).runs == {}
    assert not list(theirs.rglob("*.json"))


def test_verify_notices_an_edited_evaluation(exported):
    file = next(each for each in exported[1] if '"noise[snr=-10' in each.read_text())
    content = json.loads(file.read_text())
    with pytest.raises(escbench.UserError, match="give that run's file too"):
        escbench.verify(file)

    def shortened(edited):
        fold = edited["folds"][0]
        fold |= {key: fold[key][1:] for key in ("clips", "predicted", "confidence")}

    for edit, resealed, words in [
        (lambda edited: edited["condition"].update(label="noise[snr=-30]"), False, "checksum"),
        (lambda edited: edited["folds"][0].update(accuracy=0.123), True, "score or a prediction"),
        (lambda edited: edited["folds"].pop(), True, "folds are not those"),
        (shortened, True, "a clip was dropped"),
    ]:
        edit(edited := json.loads(json.dumps(content)))
        resealed_text = RunEvaluation.model_validate(edited).model_dump_json()
        file.write_text(resealed_text if resealed else json.dumps(edited))
        with pytest.raises(escbench.UserError, match=words):
            escbench.verify(file.parent)


def test_a_study_tests_the_gain_under_conditions_against_the_clean_one(trained, tmp_path):
    @escbench.study("two")
    def two():
        rows = [escbench.Row("near"), escbench.Row("tree", model="mfcc-svm", beats=["near"])]
        return escbench.Study("mfcc-knn", rows, conditions=["noise[snr=-5]", "noise[snr=-15]"])

    findings = escbench.run_study("two", trained.data, seeds=0, plugins=two, **INLINE)
    found = findings.summary()["conditions"]
    near, tree = np.reshape([each["accuracy"] for each in found["scores"]], (2, 3))
    (extra,) = found["extra_gains"]
    assert extra["difference"] == pytest.approx((tree - near) @ [-1, 0.5, 0.5])
    assert extra["interval"][0] <= extra["difference"] <= extra["interval"][1]
    assert "Accuracy in noise" in findings.report.read_text()
