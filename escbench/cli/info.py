from typing import Any

import click

import escbench
from escbench.cli import _options
from escbench.registry.names import spell_option


@click.command("info")
@click.argument("name")
@_options.as_json
@_options.plugins
def command(name: str, as_json: bool, plugins: tuple[str, ...]) -> None:
    """Describe a plugin: its options, size and citation, and what is our own reading.

    NAME may carry options, as in "logmel[bands=40]". Every kind with that name is shown.
    """
    with _options.plugins_aside():
        found = escbench.info(name, plugins=plugins)
    if as_json:
        return _options.print_json(found)
    page = click.HelpFormatter(max_width=100)
    for facts in found:
        with page.section(f"{facts['kind']} {facts['label']}"):
            page.write_text(facts["description"])
            page.write_paragraph()
            page.write_dl([(key, value) for key, value in _rows(facts).items() if value])
    return click.echo(page.getvalue(), nl=False)


def _rows(facts: dict[str, Any]) -> dict[str, Any]:
    fact = facts.get
    training = fact("epochs") and f"{facts['epochs']} epochs, in batches of {facts['batch']}"
    return {
        "title": fact("title"),
        "options": ", ".join(map(spell_option, facts["options"].items())),
        "reconstruction": fact("reconstruction")
        and "The paper is known only in outline, so a score of this is not the authors'.",
        "pretrained on": fact("pretraining"),
        "size": "parameters" in facts and _size(facts),
        "input": fact("input") and ", ".join(f"{k}={n}" for k, n in facts["input"].items()),
        "features": fact("features"),
        "further views": ", ".join(map(": ".join, fact("needs", {}).items())),
        "attention": fact("attention"),
        "recipe": "recipe" in facts and (facts["recipe"] or "none: it is not trained by steps"),
        "training": training,
        "citation": fact("citation"),
        "licence": fact("licence"),
        "our choices": fact("choices"),
        "from": facts["source"],
        "problem": fact("problem"),
    }


def _size(facts: dict[str, Any]) -> str:
    if facts["parameters"] is None:
        return "counted in a run, which fetches its weights" if facts["pretraining"] else "unknown"
    return (
        f"{facts['parameters']:,} parameters, "
        f"for {facts['classes']} classes and clips of {facts['seconds']:g} s"
    )
