import json
import re
from importlib.metadata import version

import pytest

import escbench
from escbench.results.latency import OnnxCost
from escbench.results.store import Store
from support import ROOT, cli
from support.boards import paper, write_results
from support.runs import make_run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_store_is_used_only_when_no_files_are_given(home, tmp_path):
    Store(home).save(make_run("stored-model"))
    files = write_results(tmp_path / "results", [make_run("given-model")])
    index = tmp_path / "site" / "index.html"

    assert cli("leaderboard", "--out", index.parent).stdout == f"{index}\n"
    assert "stored-model" in index.read_text("utf-8")
    cli("leaderboard", files, "--out", index.parent)
    assert "given-model" in index.read_text("utf-8")
    assert "stored-model" not in index.read_text("utf-8")


def test_an_empty_store_still_shows_the_papers(tmp_path):
    page = escbench.leaderboard(out=tmp_path).read_text("utf-8")
    assert "No runs yet" in page
    assert "Piczak-CNN" in page


def test_an_edited_file_stops_the_build(tmp_path):
    content = make_run().model_dump(mode="json")
    content["folds"][0]["accuracy"] = 1.0
    (tmp_path / "edited.json").write_text(json.dumps(content))
    result = cli("leaderboard", tmp_path, "--out", tmp_path / "site", status=1)
    assert "edited.json" in result.stderr
    assert not (tmp_path / "site").exists()


def test_a_rebuild_removes_only_its_own_old_pages(tmp_path):
    old, new, site = make_run("old"), make_run("new"), tmp_path / "site"
    escbench.leaderboard(write_results(tmp_path / "old", [old]), out=site)
    old_page = site / "entries" / f"{old.entry}.html"
    theirs = {
        site / "CNAME": b"example.org",
        site / "entries" / "notes.html": b"<p>Mine",
        site / "entries" / "copy.html": old_page.read_bytes(),
    }
    for path, content in theirs.items():
        path.write_bytes(content)
    escbench.leaderboard(write_results(tmp_path / "new", [new]), out=site)
    ours = {site / "index.html", site / "entries" / f"{new.entry}.html", *site.glob("datasets/*")}
    assert {path: each for path, each in contents(site).items() if path not in ours} == theirs


def test_someone_elses_index_is_never_overwritten(home, tmp_path):
    Store(home).save(make_run())
    (tmp_path / "index.html").write_text("My home page")
    assert "not written by escbench" in cli("leaderboard", "--out", tmp_path, status=1).stderr
    assert contents(tmp_path) == {tmp_path / "index.html": b"My home page"}


def test_a_publisher_sets_the_title_and_the_repository(home, tmp_path):
    Store(home).save(make_run())
    flags = "--title", "Birds & co", "--repository", "https://example.org/birds"
    cli("leaderboard", "--out", tmp_path, *flags)
    page = (tmp_path / "index.html").read_text("utf-8")
    assert "<h1>Birds &amp; co</h1>" in page
    assert r"title = {{Birds \&amp; co}}" in page
    assert 'pull request to <a href="https://example.org/birds">' in page
    assert f"as of 1 January 2026, scored by escbench {version('escbench')}" in page
    refused = cli("leaderboard", "--out", tmp_path, "--repository", "javascript:x", status=1)
    assert "must start with https://" in refused.stderr


def test_the_published_results_give_studies_and_audits_whose_links_lead_somewhere(tmp_path):
    escbench.leaderboard(ROOT / "leaderboard" / "results", out=tmp_path)
    pages = {path: path.read_text("utf-8") for path in tmp_path.rglob("*.html")}
    linked = {
        (path.parent / link).resolve()
        for path, text in pages.items()
        for link in re.findall(r'href="(?!data:|http)([^"?#]+)', text)
    }
    assert linked == set(pages)

    def text_of(pattern):
        return "".join(pages[path] for path in tmp_path.glob(pattern))

    assert "Horizontal splice" in text_of("studies/sffm-fusion-*")
    assert "No verdict" in text_of("studies/tfcnn-attention-*")
    assert "Not run here: Temporal; Frequency" in text_of("studies/tfcnn-attention-*")
    assert "-1.6 to +7.6" in text_of("studies/tfcnn-hpss-*")
    assert "-7.2 to +1.2" in text_of("studies/tfcnn-bands-*")
    assert "93.3% when clips are shuffled, and 95.6% when segments are" in text_of("audits/*")
    assert "Recipes for ESCNet" in text_of("ablations/*")
    assert "ESCNet-2 leads with 90.1%" in text_of("index.html")
    assert "reversed (200 epochs and 1 seed)" in text_of("studies/tfcnn-attention-*")
    assert "Confusion matrix: T-F weighted" in text_of("studies/tfcnn-attention-*")
    assert "-4.4 to -0.7" in text_of("studies/noise-*")
    assert "at 0 dB, the models score 18.1% to 21.0%" in text_of("conditions/*")
    assert "Accuracy in noise" in text_of("conditions/*")
    assert "Our choices" in text_of("entries/*")
    assert re.search(r'freesound.org/s/(\d+)/"[^>]*>\d-\1-[A-Z]<', text_of("entries/*"))


def test_training_time_includes_the_features_or_says_that_it_cannot(tmp_path):
    def with_features(run):
        folds = [fold.model_copy(update={"feature_seconds": 435}) for fold in run.folds]
        return run.model_copy(update={"folds": folds})

    frozen = {"recipe": None, "pretraining": "Sounds"}
    runs = [with_features(make_run("new", **frozen)), make_run("old", **frozen), make_run("net")]
    escbench.leaderboard(write_results(tmp_path / "results", runs), out=tmp_path)
    page = next(tmp_path.glob("datasets/*")).read_text("utf-8")
    cells = re.findall(r'data-key="training"[^>]*>(?:<small>)?([^<]*)', page)
    assert sorted(cells) == ["&gt; 2.8 min", "10 min", "not recorded"]  # five folds take 165 s


def test_a_latency_comes_with_its_spread_its_onnx_file_and_a_busy_mark(tmp_path):
    run = make_run()
    onnx = OnnxCost(median_ms=1.25, p95_ms=2, file_bytes=1_620_000, runtime="1.20")
    latency = run.latency.model_copy(update={"spread_ms": (4.1, 6.3), "busy": True, "onnx": onnx})
    files = write_results(tmp_path / "results", [run.model_copy(update={"latencies": [latency]})])
    escbench.leaderboard(files, out=tmp_path)
    for pattern in "index.html", "datasets/*", "entries/*":
        page = next(tmp_path.glob(pattern)).read_text("utf-8")
        for part in "4.2 ms", "6.3", "machine busy", "1.25 ms", "1.62 MB":
            assert part in page
    for columns in (), "latency":
        assert "on a busy machine" in escbench.table(files, columns=columns)


def test_the_board_ranks_by_the_metric_asked_for(home, tmp_path):
    run = Store(home).save(make_run(accuracy=0.5))
    cli("leaderboard", "--out", tmp_path, "--metric", "macro-f1")
    page = (tmp_path / "index.html").read_text("utf-8")
    assert f"tiny scores {escbench.find_entry(run.id).macro_f1:.1%}" in page
    assert "Macro-F1 in percent" in page


def test_a_plugin_adds_its_papers_rows(tmp_path):
    @escbench.reported("mine")
    def mine():
        """Our own paper."""
        return [paper(method="Novelty", percent={"esc50": 91.25})]

    page = escbench.leaderboard(out=tmp_path, plugins=[mine]).read_text("utf-8")
    assert all(part in page for part in ("Our own paper", "Novelty", "91.25"))


def test_a_bad_row_names_its_plugin(tmp_path):
    @escbench.reported("mine")
    def mine():
        return [paper(percent={"esc50": 912.5})]

    with pytest.raises(escbench.UserError, match=r"(?s)'mine'.*percent"):
        escbench.leaderboard(out=tmp_path, plugins=[mine])
