"""Start a network from earlier weights."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from escbench.errors import UserError
from escbench.models.card import Card
from escbench.models.classifier import Classifier
from escbench.models.network import Network
from escbench.models.pipeline import Pipeline
from escbench.registry.names import parse
from escbench.training import randomness


def transfer(
    card: Card,
    tensors: Mapping[str, Tensor],
    pipeline: Pipeline,
    classifier: Classifier,
    classes: Sequence[str],
) -> None:
    """Copy the weights into a classifier that `pipeline` has just built for these classes.

    The head stays new if the classes differ, and the attention if it is another one. All else must
    fit. The statistics that standardise the input are left behind, since fitting measures them.
    """
    if not isinstance(classifier, Network):
        raise UserError(f"{pipeline.model.name} is not a plain network. Leave out --init.")
    state = classifier.module.state_dict()
    earlier = {k.removeprefix("module."): v for k, v in tensors.items() if k.startswith("module.")}
    new = set() if list(classes) == card.classes else _head(pipeline, state, len(classes))
    if parse(card.attention)[0] != pipeline.attention.name:
        new |= {name for name in {*state, *earlier} if name.startswith("attention.")}
    for name in sorted({*state, *earlier} - new):
        if name not in state or name not in earlier or state[name].shape != earlier[name].shape:
            raise UserError(
                f"The weights of --init do not fit {pipeline.model.label}, at {name}. They are "
                f"those of {card.model} on {card.features}, for clips of {card.duration:g} s. "
                "Give the same model, options and features."
            )
    classifier.module.load_state_dict(state | {k: v for k, v in earlier.items() if k not in new})


def _head(pipeline: Pipeline, state: Mapping[str, Tensor], classes: int) -> set[str]:
    """The names of the tensors whose shape depends on the number of classes."""
    with randomness.preserved(torch.device("cpu")):
        wider = pipeline.classifier(classes + 1).state()
    return {name for name, each in state.items() if wider[f"module.{name}"].shape != each.shape}
