"""Compiling what escbench prints for a paper."""

import shutil
import subprocess

import pytest


def compiled(body, folder, references=""):
    """Write and compile `folder/paper.tex`, with only booktabs. Returns pdflatex's output."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex with booktabs")

    def run(*command):
        done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout
        return done.stdout

    body += r"\nocite{*}\bibliographystyle{plain}\bibliography{cited}" * bool(references)
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (folder / "paper.tex").write_text(rf"{start}{body}\end{{document}}", "utf-8")
    pdflatex = "pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"
    if references:
        (folder / "cited.bib").write_text(references, "utf-8")
        run(*pdflatex)
        run("bibtex", "paper")
    return run(*pdflatex)
