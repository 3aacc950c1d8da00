"""The papers' five studies on the demo dataset, in one store."""

import json
import re
from pathlib import Path

import pytest

import escbench
from support import cli
from support.studies import QUICK, QUICK_FLAGS

# Rows, claims and figures.
STUDIES = {
    "tfcnn-bands": (3, 2, 3),
    "tfcnn-attention": (6, 9, 5),
    "tfcnn-hpss": (5, 6, 5),
    "sffm-branches": (7, 6, 5),
    "sffm-fusion": (5, 4, 5),
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("studies")


@pytest.fixture(scope="module")
def results(store):
    flags = ["--dataset", "demo", "--folds", 1, "--seeds", 0, *QUICK_FLAGS]
    flags += ["--home", store, "--json"]
    with pytest.MonkeyPatch.context() as patch:
        # No study shows latency, which takes longer to measure than these runs take to train.
        patch.setattr("escbench.execution.latency.something_trains", lambda home: True)
        return {name: json.loads(cli("study", name, *flags).stdout) for name in STUDIES}


def rows(result):
    return {row["label"]: row for row in result["rows"]}


def test_each_study_reports_every_row_claim_and_figure(results):
    for name, result in results.items():
        page = Path(result["report"]).read_text("utf-8")
        counts = len(result["rows"]), len(result["claims"]), page.count("data:image/png")
        assert counts == STUDIES[name]
        assert len({row["entry"] for row in result["rows"]}) == len(result["rows"])
        assert not result["paper_used_dataset"]
        for words in "did not use this dataset", "1 of 5 folds only", "shortened: 1 of", "one seed":
            assert words in page
        assert not re.search(r"""(src|href)=["'](?!data:|#)""", page)


def test_studies_share_runs_with_each_other_and_with_the_plain_models(results, store):
    bands, attention, hpss, branches, fusion = map(rows, results.values())
    for same in [
        [bands["No mask"], attention["No attention"], hpss["No attention"]],
        [attention["Temporal"], hpss["Temporal, HPSS"]],
        [attention["Frequency"], hpss["Frequency, HPSS"]],
        [branches["All three"], fusion["Selective fusion"]],
    ]:
        assert len({row["entry"] for row in same}) == 1
    planned = escbench.plan(["tfcnn", "sffm"], "demo", folds=1, home=store, **QUICK)
    whole = attention["T-F weighted"]["runs"] + fusion["Selective fusion"]["runs"]
    assert [each.id for each in planned] == whole
    assert len(escbench.summaries(home=store)) == 21


def test_printed_figures_stay_with_their_rows_and_datasets(results):
    def printed(name, label):
        return rows(results[name])[label]["reported_percent"]

    assert printed("tfcnn-bands", "Active masked") == {"urbansound8k": 78.3}
    assert printed("tfcnn-attention", "T-F weighted") == {"esc50": 84.4, "urbansound8k": 93.08}
    assert printed("tfcnn-hpss", "Temporal, log-mel") == {"esc50": 81.1, "urbansound8k": 91.65}
    time_and_logmel = {"urbansound8k": 95.3, "esc10": 72.5, "esc50": 70.0}
    assert printed("sffm-branches", "Log-mel + time") == time_and_logmel
    assert printed("sffm-fusion", "Horizontal splice")["esc50"] == 64.0


def test_every_claim_is_true_of_the_printed_figures(results):
    for result in results.values():
        printed = {k: row["reported_percent"]["urbansound8k"] for k, row in rows(result).items()}
        assert all(printed[each["better"]] > printed[each["than"]] for each in result["claims"])


def test_the_band_study_lists_each_class_s_masks(results):
    (masks,) = results["tfcnn-bands"]["tables"]
    assert [row[0] for row in masks["rows"]] == list(results["tfcnn-bands"]["rows"][0]["recall"])
    assert not any("none" in row for row in masks["rows"])
