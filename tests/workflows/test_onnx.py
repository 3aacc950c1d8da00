"""`escbench onnx`. Each built-in network is checked on real clips in tests/benchmarks."""

import json
import re
import shutil

import numpy as np
import pytest

import escbench
from escbench.data import audio
from escbench.deploy import int8
from escbench.deploy.file import TOLERANCE, predicted
from escbench.folders import Folders
from escbench.registry.discovery import Registry
from escbench.results.layout import RunFiles
from escbench.workflows.onnx import _corpus
from support import ROOT, cli, without_torch
from support.authoring import QUICK
from support.exportable import EXPORTABLE

SETTINGS = QUICK | {"plugins": EXPORTABLE, "epochs": 4}


@pytest.fixture(scope="module")
def first_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("exportable")
    (tested,) = escbench.run("stranger", "demo", **SETTINGS | {"folds": [1, 2]}, home=home)
    return home, tested


@pytest.fixture
def tested(first_home, home):
    shutil.copytree(first_home[0] / "runs", home / "runs")
    return first_home[1]


def test_the_lines_in_the_docs_run_a_final_model_without_torch(tmp_path):
    """Its front end is the built-in log-mel with HPSS, and it has a temperature."""
    features = "logmel[rate=8000,window=256,hop=200,bands=12,deltas=1]"
    settings = SETTINGS | {"features": features, "epochs": 1, "folds": None}
    escbench.run("stranger[hpss=true]", "demo", **settings)
    (final,) = escbench.run("stranger[hpss=true]", "demo", protocol="final", **settings)
    out = tmp_path / "model.onnx"
    assert "calibrated probabilities of 6 classes" in cli("onnx", final.id, "--out", out).stdout

    predictor, paths = escbench.load_model(final), escbench.load_dataset("demo").paths[::17]
    clips = [
        np.tile(audio.load_audio(path, 8000), 3)[: 1600 + 5500 * n] for n, path in enumerate(paths)
    ]
    expected = np.array([predicted(predictor, clip, 8000) for clip in clips])
    assert without_torch.probabilities(out, clips) == pytest.approx(expected, abs=TOLERANCE)

    page = (ROOT / "docs" / "onnx.md").read_text(encoding="utf-8")
    lines = re.search(r"```python\n(import json.*?)```", page, re.DOTALL)[1]
    assert len([line for line in lines.splitlines() if line]) <= 10
    shutil.copy(paths[0], tmp_path / "clip.wav")
    label, probability = without_torch.python(lines, cwd=tmp_path).split()
    answer = predictor.predict(paths[0])
    assert label == answer.label
    assert float(probability) == pytest.approx(answer.probability, abs=0.01)


def test_int8_is_calibrated_on_training_clips_and_tested_by_fold(tested, tmp_path, monkeypatch):
    calibrations, quantised = [], int8.quantised

    def noting(model, corpus, clips):
        calibrations.append({corpus.record.folds[clip] for clip in clips})
        return quantised(model, corpus, clips)

    monkeypatch.setattr(int8, "quantised", noting)
    out = tmp_path / "small.onnx"
    shown = json.loads(
        cli("onnx", "stranger", "--fold", 2, "--int8", "--out", out, "--json").stdout
    )
    assert calibrations == [{1, 3, 4, 5}, {2, 3, 4, 5}]
    assert shown["file_bytes"] == out.stat().st_size
    assert b"QuantizeLinear" in out.read_bytes()

    before, after = ([f[key] for f in shown["folds"]] for key in ("accuracy", "int8_accuracy"))
    assert before == [fold.accuracy for fold in tested.folds]
    assert shown["accuracy_lost"] == pytest.approx(np.mean(before) - np.mean(after))
    assert min(after) > 0.35
    corpus, clips = escbench.load_dataset("demo"), tested.folds[1].clips
    answers = without_torch.probabilities(out, corpus.waveforms(clips, 4000)).argmax(1)
    assert np.mean(answers == np.array(corpus.record.labels)[clips]) == after[1]


def test_int8_keeps_the_runs_folds_and_labels_when_the_manifest_reads_differently(tmp_path):
    demo, manifest = escbench.load_dataset("demo"), tmp_path / "meta.csv"
    paths = [shutil.copy(path, tmp_path) for path in demo.paths[::10]]

    def write_manifest(shift):
        rows = [
            f"{path},{'ab'[(n + shift) // 6 % 2]},{(n + shift) % 2}" for n, path in enumerate(paths)
        ]
        manifest.write_text("\n".join(["path,label,fold", *rows]))

    write_manifest(0)
    (run,) = escbench.run("stranger", manifest, **QUICK, plugins=EXPORTABLE)
    write_manifest(1)
    assert escbench.load_dataset(manifest).record.folds != run.dataset.folds
    assert _corpus(run, None, Registry(), Folders.resolve()).record == run.dataset
    shutil.copy(demo.paths[1], paths[0])
    with pytest.raises(escbench.UserError, match="the clips and the audio"):
        _corpus(run, None, Registry(), Folders.resolve())


def test_mistakes_are_named_and_write_nothing(tested, home, tmp_path):
    def error(*arguments, out=tmp_path / "model.onnx"):
        return cli("onnx", *arguments, "--out", out, status=1).stderr

    weights = RunFiles(home, tested.id).weights(1)
    assert "--protocol final" in error("stranger")
    assert "Choose one of: 1, 2" in error("stranger", "--fold", 3)
    assert "Give its run's id" in error(weights, "--int8")
    assert "Only --int8" in error("stranger", "--fold", 1, "--dataset", "demo")
    assert "no ONNX file" in error("stranger", "--fold", 1, out=weights)
    assert "no ONNX file" in error("stranger", "--fold", 1, out=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("model", "features", "message"),
    [
        ("mfcc-knn", None, "mfcc-knn cannot be exported: it is not a plain torch network"),
        ("stranger[rate=8000]", None, "stranger cannot be exported: it hears audio at several"),
        (
            "stranger",
            "spectrum[in_numpy=true]",
            r"its front end, spectrum\[in_numpy=true\], cannot",
        ),
    ],
)
def test_other_models_are_refused_by_name(model, features, message, tmp_path):
    (run,) = escbench.run(model, "demo", features=features, **QUICK, plugins=EXPORTABLE)
    with pytest.raises(escbench.UserError, match=message):
        escbench.export_onnx(run, out=tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr("escbench.deploy.find_spec", lambda name: None)
    assert '".[onnx]"' in cli("onnx", "any", "--out", tmp_path / "model.onnx", status=1).stderr
