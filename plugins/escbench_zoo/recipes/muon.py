"""Muon (Jordan et al., 2024): momentum, orthogonalised, for the hidden layers' weights."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

import escbench
from escbench_zoo.recipes.optimizers import Optimizer

_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ADAM_SIZE = 0.2  # the root mean square of an AdamW update, so that both can share a rate


class Muon(torch.optim.AdamW):
    """AdamW, but for the first group of parameters. Torch's own Muon takes no convolutions."""

    def __init__(self, groups: list[dict[str, Any]], lr: float, decay: float) -> None:
        super().__init__(groups, lr, weight_decay=decay, fused=True)
        # Only AdamW's kernel can skip a step whose float16 gradients overflowed: ask the scaler to.
        self._step_supports_amp_scaling = False

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[0]
        weights = group["params"]
        for weight in weights:
            if not self.state[weight]:
                self.state[weight]["momentum"] = torch.zeros_like(weight)
        momenta = [self.state[weight]["momentum"] for weight in weights]
        gradients = [weight.grad for weight in weights]
        torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
        torch._foreach_lerp_(gradients, momenta, _MOMENTUM)  # Nesterov's look-ahead
        directions = orthogonalise([each.movedim(1, -1).flatten(1) for each in gradients])
        torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
        for weight, direction in zip(weights, directions, strict=True):
            size = _ADAM_SIZE * max(direction.shape) ** 0.5
            target = weight.movedim(1, -1)
            target.addcmul_(direction.reshape(target.shape), group["lr"], value=-size)
            weight.grad = None
        super().step()


def orthogonalise(matrices: Sequence[Tensor]) -> list[Tensor]:
    """Bring every singular value near 1.

    A GPU takes all in one batch, for fewer kernels. A CPU takes each size apart, for less padding.
    """
    if not matrices[0].is_cpu:
        return _newton_schulz(matrices)
    done: dict[int, Tensor] = {}
    for size in {min(x.shape) for x in matrices}:
        alike = {at: x for at, x in enumerate(matrices) if min(x.shape) == size}
        done.update(zip(alike, _newton_schulz(list(alike.values())), strict=True))
    return [done[at] for at in range(len(matrices))]


def _newton_schulz(matrices: Sequence[Tensor]) -> list[Tensor]:
    """Five steps, which act on the small Gram matrices, padded to one size."""
    wide = [x.T if x.shape[0] > x.shape[1] else x for x in matrices]
    size = max(map(len, wide))
    gram = wide[0].new_zeros(len(wide), size, size)
    for block, x in zip(gram, wide, strict=True):
        block[: len(x), : len(x)] = x @ x.T
    square_norms = gram.diagonal(dim1=1, dim2=2).sum(1)[:, None, None] + 1e-14
    identity = torch.eye(size, device=gram.device)
    gram, product = gram / square_norms, identity * square_norms.rsqrt()
    a, b, c = _NEWTON_SCHULZ
    for _ in range(5):
        factor = torch.baddbmm(gram, gram, gram, beta=b, alpha=c).add_(identity, alpha=a)
        gram, product = factor @ gram @ factor, factor @ product
    results = [block[: len(x), : len(x)] @ x for block, x in zip(product, wide, strict=True)]
    return [y if y.shape == x.shape else y.T for x, y in zip(matrices, results, strict=True)]


def muon(lr: float, decay: float) -> Optimizer:
    """The first and last weights, which meet the input and the classes, stay with AdamW."""

    def build(network: nn.Module) -> torch.optim.Optimizer:
        trained = [each for each in network.parameters() if each.requires_grad]
        weights = [each for each in trained if each.ndim > 1]
        if len(weights) < 3:
            raise escbench.UserError("Muon needs a network with hidden layers. Use standard.")
        groups: list[dict[str, Any]] = [
            {"params": weights[1:-1]},
            {"params": [weights[0], weights[-1]]},
            {"params": [each for each in trained if each.ndim <= 1], "weight_decay": 0.0},
        ]
        return Muon(groups, lr, decay)

    return build
