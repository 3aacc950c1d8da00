import json
from pathlib import Path
from statistics import fmean

import pytest

import escbench
from support import cli
from support.studies import QUICK, QUICK_FLAGS, write_plugin


def test_an_audit_measures_what_each_split_lets_a_model_see(tmp_path):
    plugin = write_plugin(tmp_path)
    parts = ["--model", "speck", "--attention", "negate", "--features", "logmel[bands=8]"]
    flags = ["--dataset", "demo", "--plugin", plugin, "--out", tmp_path, *QUICK_FLAGS]
    result = json.loads(cli("audit", *parts, *flags, "--json").stdout)
    official, clips, segments = result["protocols"]
    assert official["seen_share"] == 0
    assert 0.6 < clips["seen_share"] < 0.95  # a clip's twin is in another fold four times in five
    assert segments["seen_share"] > 0.99
    assert clips["difference"] == pytest.approx(clips["accuracy"] - official["accuracy"])
    for row in result["protocols"]:
        run = escbench.find_run(row["runs"][0])
        assert run.settings.protocol == row["protocol"]
        assert run.about.title == "speck + logmel[bands=8] + negate"
        assert row["segment_accuracy"] == fmean(fold.segment_accuracy for fold in run.folds)
    assert "What shuffling adds" in Path(result["report"]).read_text("utf-8")

    printed = cli("audit", *parts, *flags).stdout
    line = next(each for each in printed.splitlines() if each.startswith("shuffled-clips "))
    figures = [f"{clips[name]:.1%}" for name in ("accuracy", "segment_accuracy", "seen_share")]
    assert [word for word in line.split() if word.endswith("%")] == figures

    some = escbench.audit(
        "speck", "demo", features=parts[5], attention="negate", folds=1, plugins=plugin, **QUICK
    )
    assert some.differences == {}
    assert "Run all folds" in some.document().listings[0].note
