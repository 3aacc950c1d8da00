"""Compiling what escbench prints for a paper."""

import shutil
import subprocess

import pytest


def tex(folder, *command):
    """The output of pdflatex or bibtex, which must succeed without asking anything."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex with booktabs")
    done = subprocess.run(command, cwd=folder, input="", capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    return done.stdout


def compiled(body, folder, references=""):
    """Write and compile `folder/paper.tex`, with only booktabs. Returns pdflatex's output."""
    body += r"\nocite{*}\bibliographystyle{plain}\bibliography{cited}" * bool(references)
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (folder / "paper.tex").write_text(rf"{start}{body}\end{{document}}", "utf-8")
    if references:
        (folder / "cited.bib").write_text(references, "utf-8")
        tex(folder, "pdflatex", "-no-shell-escape", "paper")
        tex(folder, "bibtex", "paper")
    return tex(folder, "pdflatex", "-no-shell-escape", "paper")
