"""The decorators that turn a builder function into a plugin.

A builder's parameters with defaults are its options. Those without are filled in by name; `GIVEN`
lists what each kind may ask for. A trait that depends on an option can be written as a function
of that option: `features=lambda bands: f"logmel[bands={bands}]"`.

Every kind takes a `title`, which is its name in print. Like a citation, it changes no id.
"""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

from escbench.errors import UserError
from escbench.registry.names import NAME

if TYPE_CHECKING:
    from escbench.data.segments import Segments

Kind = Literal[
    "model", "attention", "feature", "recipe", "dataset", "condition", "study", "reported"
]
Builder = TypeVar("Builder", bound=Callable[..., Any])
Value = TypeVar("Value")
Trait: TypeAlias = Value | Callable[..., Value]

GIVEN: dict[Kind, tuple[str, ...]] = {
    "model": ("shape", "classes", "views", "feature"),
    "attention": ("shape", "views"),
    "feature": ("base",),
    "recipe": ("dataset",),
    "dataset": ("root", "cache"),
    "condition": (),
    "study": ("dataset",),
    "reported": (),
}
# The traits that change no result.
DESCRIPTIVE = ("title", "citation", "choices", "licence", "recording_url")
OWN_RECIPE = "paper"  # stands for the recipe that a model declares
_DECLARED = "escbench_components"


@dataclass(frozen=True, eq=False)
class Component:
    kind: Kind
    name: str
    builder: Callable[..., Any]
    traits: Mapping[str, Any]
    defaults: Mapping[str, Any]  # of its options
    hints: Mapping[str, Any]  # the types of those that are annotated
    wants: list[str]  # the parameters that escbench fills in
    module: str  # the one that was being imported, which a shared factory's need not be

    @property
    def full_name(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def description(self) -> str:
        return inspect.getdoc(self.builder) or ""

    @property
    def summary(self) -> str:
        return " ".join(self.description.partition("\n\n")[0].split())

    @property
    def place(self) -> str:
        code = inspect.unwrap(self.builder).__code__
        return f"{code.co_filename}:{code.co_firstlineno}"


def components_of(value: object) -> list[Component]:
    """The components that were declared on a function, or while a module was imported."""
    if inspect.ismodule(value):
        return list(getattr(value.__spec__, _DECLARED, []))
    return list(getattr(value, _DECLARED, [])) if inspect.isfunction(value) else []


def _declare(kind: Kind, name: str, **traits: Any) -> Callable[[Builder], Builder]:
    if not isinstance(name, str) or not NAME.fullmatch(name):
        raise UserError(f'Write @escbench.{kind}("my-name"): letters, digits, dots and dashes.')

    def decorate(builder: Builder) -> Builder:
        if not inspect.isfunction(builder):
            raise UserError(f"@escbench.{kind}({name!r}) goes on a function that builds it.")
        wants, defaults = _parameters(builder, kind)
        if unknown := [each for each in wants if each not in GIVEN[kind]]:
            raise UserError(
                f"The {kind} {name} asks for {', '.join(unknown)}. Give that a default to make it "
                f"an option; escbench itself provides {', '.join(GIVEN[kind]) or 'nothing'}."
            )
        for key, trait in traits.items():
            is_computed = inspect.isfunction(trait) and key != "recognise"
            if is_computed and (unknown := sorted({*_parameters(trait, kind)[0]} - {*defaults})):
                raise UserError(f"In {name}, `{key}` asks for {unknown[0]}, which is no option.")
        scope = _importing_module()
        hints = _hints(builder, defaults)
        module = scope.get("__name__", "")
        component = Component(kind, name, builder, traits, defaults, hints, wants, module)
        # A module's spec remembers those whose variable is reused, and a reload replaces it.
        for owner in filter(None, (builder, scope.get("__spec__"))):
            setattr(owner, _DECLARED, [*getattr(owner, _DECLARED, []), component])
        return builder

    return decorate


def _parameters(function: Callable[..., Any], kind: Kind) -> tuple[list[str], dict[str, Any]]:
    """The parameters that escbench fills in, and the others' defaults.

    `shape` and `classes` are filled in even if they have defaults, since the data decides them.
    """
    parameters = inspect.signature(function).parameters
    given = {"shape", "classes"}.intersection(GIVEN[kind])
    wants = [key for key, each in parameters.items() if each.default is each.empty or key in given]
    return wants, {key: each.default for key, each in parameters.items() if key not in wants}


def _hints(builder: Callable[..., Any], options: Iterable[str]) -> dict[str, Any]:
    """The options' types. They are resolved now, as a worker lacks a notebook's global names."""
    hints, function = {}, inspect.unwrap(builder)
    for key in options:
        with suppress(KeyError, NameError):  # no hint, or one imported for type checkers only
            hint = function.__annotations__[key]
            hints[key] = eval(hint, function.__globals__) if isinstance(hint, str) else hint
    return hints


def _importing_module() -> dict[str, Any]:
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    return next((frame.f_globals for frame in frames if frame.f_code.co_name == "<module>"), {})


def model(
    name: str,
    *,
    title: str = "",
    features: Trait[str] = "logmel",
    attention: Trait[str] = "none",
    recipe: Trait[str | None] = "standard",
    segments: Trait[Segments | None] = None,
    needs: Trait[Mapping[str, str]] | None = None,
    citation: str = "",
    choices: str = "",
    reconstruction: bool = False,
    pretraining: Trait[str] = "",
) -> Callable[[Builder], Builder]:
    """Declare a model: a builder of a torch module that returns logits, or of a `Classifier`.

    A model that is not trained by steps has the `recipe` None. `needs` names further views of a
    clip, as `{argument of forward: feature}`. `choices` says what the paper leaves open and how it
    was settled. A `reconstruction` is known only in outline. `pretraining` names the data that any
    downloaded weights have seen; "none" says that fixed weights were computed, not learned.
    """
    return _declare(
        "model",
        name,
        title=title,
        features=features,
        attention=attention,
        recipe=recipe,
        segments=segments,
        needs=needs or {},
        citation=citation,
        choices=choices,
        reconstruction=reconstruction,
        pretraining=pretraining,
    )


def attention(
    name: str,
    *,
    title: str = "",
    needs: Trait[Mapping[str, str]] | None = None,
    citation: str = "",
    choices: str = "",
) -> Callable[[Builder], Builder]:
    """Declare an attention: a builder of a module from one spectrogram batch to another."""
    return _declare(
        "attention", name, title=title, needs=needs or {}, citation=citation, choices=choices
    )


def feature(
    name: str, *, title: str = "", citation: str = "", pretraining: Trait[str] = ""
) -> Callable[[Builder], Builder]:
    """Declare a front end: a builder of a `Feature`."""
    return _declare("feature", name, title=title, citation=citation, pretraining=pretraining)


def recipe(
    name: str, *, title: str = "", citation: str = "", choices: str = ""
) -> Callable[[Builder], Builder]:
    """Declare a way to train: a builder of a `Recipe`."""
    return _declare("recipe", name, title=title, citation=citation, choices=choices)


def dataset(
    name: str,
    *,
    title: str = "",
    citation: str = "",
    licence: str = "",
    recording_url: str = "",
    fingerprint: str = "",
    recognise: Callable[[Path], bool] | None = None,
) -> Callable[[Builder], Builder]:
    """Declare a dataset: a builder of a `Dataset`.

    With a `fingerprint`, results on it can be verified without its audio. `recognise` says whether
    a path given by a user is a copy of it; the builder then gets that path as its `root`.
    `recording_url` is the web address of a source recording, with {} for a clip's group.
    """
    return _declare(
        "dataset",
        name,
        title=title or name,
        citation=citation,
        licence=licence,
        recording_url=recording_url,
        fingerprint=fingerprint,
        recognise=recognise,
    )


def condition(name: str, *, title: str = "", citation: str = "") -> Callable[[Builder], Builder]:
    """Declare a way to corrupt test clips: a builder of a `Condition`."""
    return _declare("condition", name, title=title, citation=citation)


def study(
    name: str, *, title: str = "", citation: str = "", choices: str = ""
) -> Callable[[Builder], Builder]:
    """Declare an experiment: a builder of a `Study`."""
    return _declare("study", name, title=title, citation=citation, choices=choices)


def reported(name: str, *, title: str = "") -> Callable[[Builder], Builder]:
    """Declare published figures: a function that returns `Reported` rows."""
    return _declare("reported", name, title=title)
