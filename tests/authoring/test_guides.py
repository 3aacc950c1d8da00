"""What an author starts from works as it is: templates, the example package and the docs."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest

import escbench
from escbench.authoring.scaffold import KINDS
from support import ROOT, cli
from support.authoring import write
from support.latex import tex


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("kind", KINDS)
def test_a_template_passes_the_contract(kind, tmp_path):
    file = cli("new", kind, "2d.my-Idea", "--out", tmp_path).stdout.strip()
    assert f"{kind} 2d.my-Idea\n  ok" in cli("check", "--plugin", file).stdout


def test_new_overwrites_nothing_and_takes_no_bad_name(tmp_path):
    mine = write(tmp_path / "tiny_model.py", "my work")
    for name, words in {"tiny": "exists", "sffm": "already", "../up": "cannot name"}.items():
        assert words in cli("new", "model", name, "--out", tmp_path, status=1).stderr
    assert (list(tmp_path.iterdir()), mine.read_text()) == ([mine], "my work")


def test_packages_install_and_run(tmp_path):
    made = escbench.new_plugin("attention", "gate", package=True, out=tmp_path)
    target = tmp_path / "site-packages"
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    install = [sys.executable, "-m", "pip", "install", *offline, "--target", target]
    subprocess.run([*install, ROOT / "plugins" / "example", made], check=True, capture_output=True)
    script = """
import escbench
assert not [each for each in escbench.check("separable", "root-stft", "gate") if each.problem]
(run,) = escbench.run("separable", "demo", attention="gate", epochs=1, folds=1, executor="inline")
print(run.about.title, escbench.info("separable")[0]["source"])
"""
    path = os.pathsep.join([str(target), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONPATH": path}
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=environment,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.stdout == "separable + gate escbench-example\n", done.stderr


@pytest.mark.parametrize("code", blocks("plugins.md", "python"), ids=lambda code: len(code))
def test_the_examples_of_the_reference_pass_the_contract(code, tmp_path):
    cli("check", "--plugin", write(tmp_path / "example.py", code))


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Does what a page says in an empty folder, and returns each command's output."""
    monkeypatch.chdir(tmp_path)

    def shell(line):
        line = re.sub(r"\$\((.*?)\)", lambda inner: shell(inner[1]).strip(), line)
        line, _, file = line.partition(" > ")
        program, *words = shlex.split(line)
        if program == "export":
            return monkeypatch.setenv(*words[0].split("="))
        if program != "escbench":
            return tex(tmp_path, program, *words)
        starts_jobs = words[0] in ("run", "tune", "evaluate")
        output = cli(*words, *["--executor", "inline"] * starts_jobs).stdout
        if file:
            write(tmp_path / file, output)
        return output

    def follow(page):
        text = (ROOT / "docs" / page).read_text(encoding="utf-8")
        for file, content in re.findall(
            r"Save this as `(.*?)`.*?```\w+\n(.*?)```", text, re.DOTALL
        ):
            write(tmp_path / file, content)
        return [shell(line) or "" for block in blocks(page, "sh") for line in block.splitlines()]

    return follow


def test_the_tutorial_leads_to_a_row_on_the_leaderboard(follow, tmp_path):
    output = follow("tutorial.md")
    assert any("siren-0-A.wav: " in each for each in output)
    (tiny,) = json.loads(cli("results", "--model", "tiny", "--json").stdout)
    assert tiny["complete"]
    assert tiny["accuracy"] > 2 / 6
    assert tiny["entry"] in (tmp_path / "site" / "index.html").read_text(encoding="utf-8")


def test_the_second_tutorial_leads_to_a_table_that_compiles(follow, tmp_path):
    *_, last_pass = follow("tutorial-paper.md")
    assert "Output written on paper.pdf" in last_pass
    assert not re.search("Warning|Overfull", last_pass)
    table = (tmp_path / "table.tex").read_text(encoding="utf-8")
    for said in "SFFM + BandGate", r"\textbf", "2 comparisons", "tuned: 2 trials", "shortened":
        assert said in table
    assert "BandGate" not in (tmp_path / "references.bib").read_text(encoding="utf-8")
