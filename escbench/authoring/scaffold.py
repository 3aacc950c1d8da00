"""The files of a new plugin."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from escbench.errors import UserError

KINDS = ("model", "attention", "feature", "recipe", "dataset", "condition")


def scaffold(kind: str, name: str, package: bool) -> dict[Path, str]:
    """The text of each file, by its relative path."""
    if kind not in KINDS:
        raise UserError(f"There is no template for {kind!r}. Choose one of: {', '.join(KINDS)}.")
    if not re.fullmatch(r"[A-Za-z0-9]+([._-][A-Za-z0-9]+)*", name):
        raise UserError(f"{name!r} cannot name a plugin. Use letters and digits, joined by dashes.")
    stem = re.sub(r"\W", "_", name.lower())
    module, distribution = f"escbench_{stem}", f"escbench-{stem.replace('_', '-')}"
    # The suffix keeps a plugin named `torch` or `random` from hiding a library.
    file = Path(distribution, module, "__init__.py") if package else Path(f"{stem}_{kind}.py")
    templates = {file: f"{kind}.py"}
    if package:
        templates[Path(distribution, "pyproject.toml")] = "pyproject.toml"
    blanks = {
        "kind": kind,
        "name": name,
        "module": module,
        "distribution": distribution,
        "flag": "" if package else f" --plugin {file}",
    }
    folder = files("escbench.authoring") / "templates"
    return {
        path: Template((folder / f"{template}.txt").read_text("utf-8")).substitute(blanks)
        for path, template in templates.items()
    }
