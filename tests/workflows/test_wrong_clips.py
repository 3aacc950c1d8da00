"""`escbench errors`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import escbench
from support import ROOT, cli
from support.datasets import RATE, manifest, noise, write_clip


def test_a_wrong_label_comes_first_with_its_place_in_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr("escbench.execution.latency.something_trains", lambda home: True)
    rows = []
    for label, pitch in {"low": 300, "high": 2500}.items():
        for n in range(9):
            tone = np.sin(2 * np.pi * (pitch + n) / RATE * np.arange(RATE)) / 2
            write_clip(tmp_path / "data" / f"{pitch}-{n}.wav", tone + noise([label, n], 1) / 9)
            rows.append(f"{pitch}-{n}.wav,{label},{n % 3 + 1},0.25,0.75")
    header, wrong = "path,label,fold,start,end", [rows[0].replace("low", "high"), *rows[1:]]
    data = manifest(tmp_path / "data", wrong, header)
    escbench.run("mfcc-knn", data, executor="inline")
    (first,) = json.loads(cli("errors", "mfcc-knn", "--json").stdout)
    assert (first["label"], first["predicted"]) == ("high", "low")
    assert first["probability"] > 0.5
    manifest(tmp_path / "data", rows, header)  # corrected since
    assert (
        f"{data.with_name('300-0.wav')} from 0.25 s to 0.75 s" in cli("errors", "mfcc-knn").stdout
    )
    (clean,) = escbench.evaluate("mfcc-knn", executor="inline")
    (corrected,) = escbench.evaluate("mfcc-knn", dataset=data, executor="inline")
    assert (clean.accuracy, corrected.accuracy) == (pytest.approx(17 / 18), 1)

    moved = Path(shutil.move(data.parent, tmp_path / "moved"))
    lost = cli("errors", "mfcc-knn")
    assert first["clip"] in lost.stdout
    assert "--dataset" in lost.stderr
    (found,) = escbench.wrong_clips("mfcc-knn", dataset=moved / data.name)
    assert found.file == str(moved / "300-0.wav")
    assert "none of the clips" in cli("errors", "mfcc-knn", "--dataset", "demo", status=1).stderr


def test_an_imported_run_of_format_1_lists_every_mistake(real_data):
    file = ROOT / "leaderboard" / "results" / "esc10-mfcc-svm-seed0-6f3fe564.json"
    (run,) = escbench.import_runs(file)
    wrong = escbench.wrong_clips("mfcc-svm", data=real_data)
    assert len(wrong) == round(400 * (1 - run.accuracy))
    assert wrong == sorted(wrong, key=lambda each: -each.probability)
    assert all(Path(each.file).stem == each.clip for each in wrong)
