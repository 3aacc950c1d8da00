"""From the names in a request to a planned run."""

import functools
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import pydantic

from escbench import protocols
from escbench.data.bandwidth import refuse_lost_sound
from escbench.data.corpus import open_corpus
from escbench.data.dataset import Corpus
from escbench.data.views import MAIN
from escbench.digest import digest
from escbench.errors import UserError
from escbench.execution.init import UNKNOWN_DATA, EarlierWeights
from escbench.execution.planned import Planned, build_recipe, core_code, part_of
from escbench.execution.request import Request
from escbench.folders import Folders
from escbench.models.pipeline import Pipeline
from escbench.models.probe import loads_weights, probe
from escbench.registry.choice import Choice
from escbench.registry.components import OWN_RECIPE
from escbench.registry.discovery import Registry
from escbench.registry.names import parse, spell
from escbench.results.layout import RunFiles
from escbench.results.response import Response, differences
from escbench.results.run import About, Credit, Run
from escbench.results.settings import Precision, Settings, design_id, entry_id, run_id
from escbench.results.store import Store
from escbench.terminal import say

UNDECLARED_DATA = "undeclared data"
MAY_HAVE_HEARD = "its weights may have heard the test clips"


class Design(NamedTuple):
    """What all seeds and folds of a request share."""

    settings: Settings
    response: Response
    about: About
    plugins: list[str]  # the names of the `--plugin` files that it needs


class Planner:
    """Plans requests. Each dataset is opened once, and each design built once for all seeds."""

    def __init__(self, registry: Registry, folders: Folders, precision: Precision) -> None:
        self.registry, self.folders, self._precision = registry, folders, precision
        self.corpus = functools.cache(lambda text: open_corpus(text, registry, folders))
        store = Store(folders.home)
        self.earlier = functools.cache(lambda text: EarlierWeights.find(text, store, registry))
        self._designs = functools.cache(self._resolve)
        self._stored = functools.cache(store.of_design)

    def check(self, requests: Sequence[Request]) -> None:
        """Raise for a mistake in any request. Names come first, before anything is downloaded."""
        recipes = [choose_parts(request, self.registry)[1] for request in requests]
        for request, recipe in zip(requests, recipes, strict=True):
            self.folds(request)
            build_recipe(recipe, self.corpus(request.dataset).record)
            self._init(request)

    def design(self, request: Request) -> Design:
        return self._designs(replace(request, seed=0, folds=None))

    def plan(self, request: Request) -> Planned:
        settings, response, about, _ = self.design(request)
        corpus, seed = self.corpus(request.dataset), request.seed
        stored = self._stored(design_id(settings, corpus.record))
        first = RunFiles(self.folders.home, run_id(entry_id(settings, corpus.record), seed))
        behaviour = _behaviour(response, stored, _recorded_response(first))
        settings = settings.model_copy(update={"behaviour": behaviour})
        entry = entry_id(settings, corpus.record)
        # A run that was upgraded from an older format keeps its id, and so its folder.
        same = [
            run for run in stored if (run.entry, run.seed, run.imported) == (entry, seed, False)
        ]
        earlier = max(same, key=lambda run: len(run.folds), default=None)
        command = about.command.replace(" --seeds 0 ", f" --seeds {seed} ")
        return Planned(
            id=earlier.id if earlier else run_id(entry, seed),
            entry=entry,
            first_entry=earlier.first_entry if earlier else "",
            seed=seed,
            folds=self.folds(request),
            settings=settings,
            response=response,
            about=about.model_copy(update={"command": command}),
            corpus=corpus,
            registry=self.registry,
            folders=self.folders,
            init=self._unheard_init(request),
        )

    def folds(self, request: Request) -> list[int]:
        record = self.corpus(request.dataset).record
        every = protocols.get(request.protocol).folds(record)
        if request.folds is None:
            return every
        if not set() < set(request.folds) <= set(every):
            under = f"Under {request.protocol}, " if every != record.fold_numbers else ""
            raise UserError(
                f"{under}{record.name} has the folds {', '.join(map(str, every))}; "
                f"choose among those, not {', '.join(map(str, request.folds)) or 'none'}."
            )
        return sorted(set(request.folds))

    def _init(self, request: Request) -> EarlierWeights | None:
        return self.earlier(request.init) if request.init else None

    def _unheard_init(self, request: Request) -> EarlierWeights | None:
        """The weights to start from, unless they were trained on clips that would test them."""
        corpus, protocol = self.corpus(request.dataset), protocols.get(request.protocol)
        if init := self._init(request):
            for fold in self.folds(request):
                scored = protocol.split(corpus.record, fold, request.seed).scored
                scored = scored | protocol.divides_clips
                init.for_fold(fold).refuse_heard(corpus, scored, fold)
        return init

    def _resolve(self, request: Request) -> Design:
        corpus = self.corpus(request.dataset)
        record = corpus.record
        pipeline, choice = choose_parts(request, self.registry, record.duration)
        rate = max(feature.rate for feature in pipeline.features.values())
        refuse_lost_sound(corpus, rate, pipeline.views[MAIN])
        recipe = build_recipe(choice, record, request.epochs)
        response, built = probe(pipeline, choice, recipe, len(record.classes))
        if init := self._init(request):
            init.first.require_fit(pipeline, record.classes)
        views = {name: part_of(view) for name, view in pipeline.views.items()}
        settings = Settings(
            model=part_of(pipeline.model),
            features=views.pop(MAIN),
            attention=part_of(pipeline.attention),
            views=views,
            recipe=part_of(choice) if choice else None,
            epochs=recipe.epochs if recipe else None,
            protocol=request.protocol,
            precision=self._precision if recipe else "float32",
            core=core_code(request.protocol),
            built=built,
            init=init.setting if init else None,
        )
        plugins = self._plugin_files(pipeline, choice, corpus)
        about = self._about(request, settings, pipeline, choice, plugins)
        return Design(settings, response, about, plugins)

    def _plugin_files(self, pipeline: Pipeline, recipe: Choice | None, corpus: Corpus) -> list[str]:
        plugins = self.registry.named("dataset", corpus.argument.partition("[")[0])
        datasets = [self.registry.choose("dataset", each.name) for each in plugins]
        choices = filter(None, [*pipeline.choices, recipe, *datasets])
        return [file.name for file in self.registry.files_of(choices)]

    def _about(
        self,
        request: Request,
        settings: Settings,
        pipeline: Pipeline,
        recipe: Choice | None,
        plugins: list[str],
    ) -> About:
        corpus = self.corpus(request.dataset)
        model, full = pipeline.model, build_recipe(recipe, corpus.record)
        chosen = {"features": pipeline.views[MAIN], "attention": pipeline.attention}
        replaced = {
            flag: choice.label
            for flag, choice in chosen.items()
            if choice != self.registry.choose(choice.component.kind, model.trait(flag))
        }
        own_recipe = recipe == _choose_recipe(self.registry, model, None)
        flags = {
            "model": model.label,
            "dataset": corpus.argument,
            **replaced,
            "recipe": recipe.label if recipe and not own_recipe else None,
            "epochs": settings.epochs if full and full.epochs != settings.epochs else None,
            "init": init.argument if (init := self._init(request)) else None,
        }
        pretraining = [*pipeline.pretraining.split("; "), *(init.pretraining if init else [])]
        if loads_weights(pipeline, len(corpus.record.classes)):
            pretraining.append(UNDECLARED_DATA)
            say(
                f"Most weights of {model.name} are the same for every seed, so it counts as "
                'pretrained. Name their data with pretraining="..." in its decorator, or write '
                'pretraining="none" if they were computed and not learned.'
            )
        return About(
            title=" + ".join([model.label, *replaced.values()]),
            citation=model.trait("citation"),
            credits={
                role: Credit(title=part.trait("title"), citation=part.trait("citation"))
                for role, part in {"model": model, **chosen, "recipe": recipe}.items()
                if part
            },
            reconstruction=model.trait("reconstruction"),
            pretraining="; ".join(filter(None, dict.fromkeys(pretraining))),
            own_recipe=own_recipe,
            recipe_epochs=full.epochs if full else None,
            command=command_of("run", flags, settings, plugins),
            caveats=[MAY_HAVE_HEARD]
            if {UNDECLARED_DATA, UNKNOWN_DATA}.intersection(pretraining)
            else [],
        )


def command_of(
    verb: str, flags: Mapping[str, object], settings: Settings, plugins: Sequence[str]
) -> str:
    """The command for seed 0. Flags that are None are left out."""
    protocol = settings.protocol if settings.protocol != protocols.DEFAULT else None
    every = {**flags, "protocol": protocol, "seeds": 0, "precision": settings.precision}
    pairs = [*every.items(), *(("plugin", file) for file in plugins)]
    words = [word for k, v in pairs if v is not None for word in (f"--{k}", str(v))]
    return shlex.join(["escbench", verb, *words])


def choose_parts(
    request: Request, registry: Registry, duration: float = 1.0
) -> tuple[Pipeline, Choice | None]:
    """The pipeline and the recipe that a request names. It needs no dataset."""
    pipeline = Pipeline.select(
        registry, duration, request.model, request.features, request.attention
    )
    return pipeline, _choose_recipe(registry, pipeline.model, request.recipe)


def _choose_recipe(registry: Registry, model: Choice, text: str | None) -> Choice | None:
    """The recipe that `text` names. `paper` stands for the model's own, and takes its options."""
    name, options = parse(text or OWN_RECIPE)
    chosen = None if name == OWN_RECIPE else registry.choose("recipe", spell(name, options))
    if (own := model.trait("recipe")) is None:
        return None
    own_name, own_options = parse(own)
    return chosen or registry.choose("recipe", spell(own_name, own_options | options))


def _behaviour(response: Response, stored: list[Run], unfinished: Response) -> str:
    """A tag that keeps apart runs whose settings are equal but whose responses differ.

    It is empty for the first response seen. One that matches no earlier response gets a new tag.
    """
    local: dict[str, list[Response]] = {}
    imported: dict[str, list[Response]] = {}
    for run in stored:
        known = imported if run.imported else local
        known.setdefault(run.settings.behaviour, []).append(run.response)
    if unfinished:
        local.setdefault("", [unfinished])
    candidates = local | {name: each for name, each in imported.items() if name not in local}
    for name, responses in (candidates | {"": candidates.get("", [])}).items():
        if not any(differences(response, each) for each in responses):
            return name
    return digest(response)


def _recorded_response(files: RunFiles) -> Response:
    """The response saved when a run started, which is its only record until a fold finishes."""
    with suppress(OSError, ValueError):
        return pydantic.TypeAdapter(Response).validate_json(files.response.read_bytes())
    return {}
