"""Recipes that build on another."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from escbench.errors import UserError
from escbench.registry.choice import Choice
from escbench.registry.components import components_of
from escbench.registry.names import parse
from escbench.registry.source import Provenance

if TYPE_CHECKING:
    from escbench.training.recipe import Recipe


def base_recipe(text: str, among: Sequence[Callable[..., "Recipe"]], dataset: str) -> "Recipe":
    """Build `name[option=value]` with one of these decorated builders.

    The caller imports them, which makes their code part of the id of a run that uses the result.
    """
    known = {each.name: each for builder in among for each in components_of(builder)}
    name, options = parse(text)
    if name not in known:
        raise UserError(f"The base recipe can be {', '.join(known)}, but not {name}.")
    recipe: Recipe = Choice.of(known[name], options, Provenance(0, "")).build(dataset=dataset)
    return recipe
