"""Crops that follow the sound."""

from dataclasses import replace

import torch

import escbench
from escbench_zoo.augment.decibels import OnDecibels

_DECIBELS_A_FACTOR_OF_E = 10.0  # a frame that is this much louder is e times as likely


class LoudExcerpt(OnDecibels):
    """Keep a `share` of each example, around a frame that is drawn by its loudness.

    A uniform crop of a short sound in a long clip often holds nothing of it.
    """

    def __init__(self, share: float) -> None:
        super().__init__()
        if not 0 < share <= 1:
            raise escbench.UserError("An excerpt's share must be above 0, and at most 1.")
        self.share = share

    def forward(self, batch: escbench.Batch) -> escbench.Batch:
        x = batch.views["main"]
        kept = max(1, round(self.share * x.shape[3]))
        logits = x.amax((1, 2)) / _DECIBELS_A_FACTOR_OF_E
        # Gumbel's trick draws from their softmax without waiting for a GPU.
        drawn = (logits - torch.empty_like(logits).exponential_().log()).argmax(1)
        before = (torch.rand(len(x), device=x.device) * kept).long()
        start = (drawn - before).clamp(0, x.shape[3] - kept)
        frames = start.view(-1, 1, 1, 1) + torch.arange(kept, device=x.device)
        return replace(batch, views={"main": x.gather(3, frames.expand(*x.shape[:3], kept))})
