"""What a run is called in print, and whose work each of its parts is."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from escbench.results.run import Run

NO_ATTENTION = " without attention"


def named_roles(run: Run) -> list[str]:
    """The model, and then its features and its attention where they replace the model's own."""
    parts, title = run.settings.parts, f"{run.about.title} + "
    replaced = [role for role in ("features", "attention") if f" + {parts[role].label} + " in title]
    return ["model", *replaced]


def part_title(run: Run, role: str) -> str:
    """The title that this part's plugin states, or else its name."""
    credit = run.about.credits.get(role)
    return (credit and credit.title) or run.settings.parts[role].name


def part_citation(run: Run, role: str) -> str:
    if credit := run.about.credits.get(role):
        return credit.citation
    return run.about.citation if role == "model" else ""


def display_name(run: Run) -> str:
    """Such as "SFFM + LSGA": the titles of the named parts, without their options."""
    roles = named_roles(run)
    if "attention" in roles and run.settings.attention.name == "none":
        return " + ".join(part_title(run, role) for role in roles[:-1]) + NO_ATTENTION
    return " + ".join(part_title(run, role) for role in roles)


def named_options(run: Run) -> list[str]:
    """What `display_name` leaves out: the named parts' options that are not their defaults."""
    labels = (run.settings.parts[role].label for role in named_roles(run))
    return [options[:-1] for label in labels if (options := label.partition("[")[2])]


def name_with_options(run: Run) -> str:
    """Such as "SFFM + LSGA (hidden=16)". Without any title, it is as a user would type it."""
    if all(part_title(run, role) == run.settings.parts[role].name for role in named_roles(run)):
        return run.about.title
    return display_name(run) + "".join(f" ({each})" for each in named_options(run))


def attribution(run: Run) -> str:
    """The model's citation. Where parts were replaced, it says which part each citation is for."""
    roles = named_roles(run)
    if roles == ["model"]:
        return part_citation(run, "model")
    cited = (role for role in roles if part_citation(run, role))
    return "; ".join(f"{part_title(run, role)} only: {part_citation(run, role)}" for role in cited)
