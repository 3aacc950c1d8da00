"""A search as one run: its id, and the ordinary runs that it tries."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from escbench import protocols
from escbench.digest import digest
from escbench.errors import UserError, describe
from escbench.execution.planned import Planned
from escbench.execution.planner import Design, Planner, command_of
from escbench.execution.request import Request
from escbench.execution.search.space import ROLES, Space, options_of
from escbench.registry.names import parse, spell
from escbench.results.response import Response
from escbench.results.run import About
from escbench.results.settings import Part, Settings
from escbench.results.tuning import Tuning


@dataclass(frozen=True, eq=False, kw_only=True)
class Tuned(Planned):
    """A search as a planned run. Its options are ranges, so only trials and winners train."""

    space: Space = field(repr=False)

    @property
    def trainings(self) -> int:
        """Each pending fold's trials and its winner, less the trials that are over."""
        scratches = map(self.files.scratch, self.pending)
        over = (len(list(each.glob("runs/*/fold-*.json"))) for each in scratches)
        return sum(max(0, self.space.trials - count) + 1 for count in over)

    def built_as(self, design: Design) -> dict[str, Any]:
        """The fields of a `Planned` that trains one set of options on this run's behalf."""
        if not all(each in self.about.pretraining for each in design.about.pretraining.split("; ")):
            raise UserError("These options load pretrained weights, which the search's do not.")
        own = {each.name: getattr(self, each.name) for each in fields(Planned)}
        return own | {"settings": design.settings, "response": design.response}

    def winner(self, design: Design, tuning: Tuning) -> "Winner":
        return replace(Winner(**self.built_as(design), tuned=self), tuning=tuning)


@dataclass(frozen=True, eq=False, kw_only=True)
class Winner(Planned):
    """The options that one fold chose. Its fold is stored as the tuned run's."""

    tuned: Tuned

    @property
    def stored_as(self) -> Planned:
        return self.tuned

    @property
    def title(self) -> str:
        return self.tuned.title


class SearchPlanner(Planner):
    def check(self, requests: Sequence[Request]) -> None:
        for request in requests:
            if protocols.get(request.protocol).shuffles:
                raise UserError(
                    f"{request.protocol} leaks on purpose, so a search under it would mean "
                    "nothing. Use another protocol."
                )
        spaces = [Space.of(request, self.registry) for request in requests]
        for space in spaces:
            self.folds(space.request)

    def plan(self, request: Request) -> Tuned:
        return Tuned(**vars(super().plan(request)), space=Space.of(request, self.registry))

    def _resolve(self, request: Request) -> Design:
        """A search's design combines those of its anchors, so a change to any gives a new id."""
        if not request.trials:
            return super()._resolve(request)
        space = Space.of(request, self.registry)
        designs, errors = [], []
        response: Response = {}
        for number, options in enumerate(space.anchors):
            try:
                designs.append(design := self.design(space.request_with(options)))
            except Exception as error:  # a trial that cannot be built only loses
                errors.append(error)
            else:
                response |= {f"{name} at {number}": each for name, each in design.response.items()}
        if not designs:
            raise UserError(describe(errors[0])) from errors[0]
        settings = _settings(space, [design.settings for design in designs])
        plugins = list(dict.fromkeys(file for design in designs for file in design.plugins))
        about = self._search_about(space, settings, [design.about for design in designs], plugins)
        return Design(settings, response, about, plugins)

    def _search_about(
        self, space: Space, settings: Settings, abouts: list[About], plugins: list[str]
    ) -> About:
        request = space.request_with({key: str(each) for key, each in space.dimensions.items()})
        named = [role for role in ROLES if getattr(request, role)]
        flags = {role: getattr(request, role) for role in named} | {
            "dataset": self.corpus(request.dataset).argument,
            "trials": space.trials,
            "epochs": request.epochs,
            "init": self.earlier(request.init).argument if request.init else None,
        }
        sources = (source for each in abouts for source in each.pretraining.split("; "))
        caveats = dict.fromkeys(caveat for each in abouts for caveat in each.caveats)
        trials = f"{space.trials} trial{'s' * (space.trials > 1)}"
        update = {
            "title": " + ".join(settings.parts[role].label for role in named if role != "recipe"),
            "pretraining": "; ".join(filter(None, dict.fromkeys(sources))),
            "own_recipe": all(each.own_recipe for each in abouts),
            "recipe_epochs": max(each.recipe_epochs or 0 for each in abouts) or None,
            "command": command_of("tune", flags, settings, plugins),
            "caveats": [*caveats, f"tuned: {trials}"],
        }
        return abouts[0].model_copy(update=update)


def _settings(space: Space, anchors: list[Settings]) -> Settings:
    first = anchors[0]
    parts = {
        role: _part([each.parts[role] for each in anchors], options_of(role, space.dimensions))
        for role in ROLES
        if all(role in each.parts for each in anchors)
    }
    built = [each.built for each in anchors]
    update = {
        "trials": space.trials,
        "epochs": max(each.epochs or 0 for each in anchors) or None,
        "built": digest(built) if any(built) else "",
    }
    return first.model_copy(update=parts | update)


def _part(anchors: list[Part], dimensions: dict[str, object]) -> Part:
    """One part for all that the search makes of it, with ranges in place of values."""
    first, ranges = anchors[0], {option: str(each) for option, each in dimensions.items()}
    # A part also varies with the model's options, if the model derives its front end from them.
    labels = (
        spell(each.name, dict(sorted((parse(each.label)[1] | ranges).items()))) for each in anchors
    )
    edits = list(dict.fromkeys(each.code.edits for each in anchors))  # options can name files
    return Part(
        name=first.name,
        label=" or ".join(dict.fromkeys(labels)),
        options=first.options | ranges,
        code=first.code.model_copy(update={"edits": digest(edits) if edits[1:] else edits[0]}),
    )
