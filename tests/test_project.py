"""The project as a whole: its docs, its packages and its published results."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from statistics import fmean

import pytest

import escbench
from escbench.results.entries import group_entries
from support import ROOT
from support.generated_docs import PAGES, current

DOCS = [ROOT / "README.md", ROOT / "leaderboard" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_generated_pages_are_current(page):
    assert page.read_text(encoding="utf-8") == current(page), "run `make docs`"


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_no_two_classes_share_a_name():
    sources = (file.read_text(encoding="utf-8") for file in ROOT.glob("escbench/**/*.py"))
    names = Counter(
        name for text in sources for name in re.findall(r"^class ([A-Z]\w+)", text, re.M)
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_every_public_name_exists():
    assert all(getattr(escbench, name) for name in escbench.__all__)


@pytest.fixture(scope="module")
def published():
    files = sorted((ROOT / "leaderboard" / "results").glob("*.json"))
    of_runs = [file for file in files if not file.name.endswith(".evaluation.json")]
    return dict(zip(of_runs, escbench.verify(files), strict=True))


def test_the_published_results_verify_with_their_ids_and_scores(published):
    for file, run in published.items():
        stated = json.loads(file.read_bytes())
        assert (run.id, run.complete) == (stated["id"], True)
        assert run.accuracy == pytest.approx(fmean(fold["accuracy"] for fold in stated["folds"]))
        assert file.stat().st_size < 1e6
    editions = {(run.dataset.name, run.dataset.edition) for run in published.values()}
    assert editions == {("esc10", "original"), ("esc50", "16 kHz copy")}


def test_a_new_seed_joins_a_published_entry(published, real_data):
    (new,) = escbench.plan("escnet", "esc10", seeds=99, precision="bf16", data=real_data)
    (entry,) = (each for each in group_entries(published.values()) if each.id == new.entry)
    assert entry.seeds == [0, 1, 2, 41, 42, 43, 44]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_outside_the_checkout(source, tmp_path):
    def python(*arguments, **options):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.check_output(command, cwd=tmp_path, text=True, **options)

    if source == "wheel":
        python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("needs a git checkout")
    python("-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", "lib", package)
    script = (
        "import escbench, escbench_zoo\n"
        "escbench.run('sffm', 'demo', epochs=1, folds=1, executor='inline')\n"
        "escbench.leaderboard(out='site')\n"
        "escbench.new_plugin('model', 'mine')\n"
        "print(escbench.__file__, escbench_zoo.__file__)"
    )
    files = python("-c", script, env=os.environ | {"PYTHONPATH": str(tmp_path / "lib")}).split()
    assert [file.startswith(str(tmp_path / "lib")) for file in files] == [True, True]
    assert "sffm" in (tmp_path / "site" / "index.html").read_text(encoding="utf-8")
    assert (tmp_path / "lib" / "escbench" / "py.typed").exists()
