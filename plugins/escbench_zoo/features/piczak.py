import torch
from torch import Tensor

import escbench
from escbench_zoo.features.logmel import LogBands
from escbench_zoo.features.spectrogram import DELTA_REACH, delta, mel_filters


class PiczakBands(LogBands):
    def forward(self, waveforms: Tensor) -> Tensor:
        lowest, highest = waveforms.amin(1, keepdim=True), waveforms.amax(1, keepdim=True)
        peaks = torch.maximum(-lowest, highest).clamp(min=1e-8)
        reach = self.window + 2 * DELTA_REACH * self.hop
        return self.in_blocks(lambda block: self._levels_and_delta(block / peaks), waveforms, reach)

    def _levels_and_delta(self, waveforms: Tensor) -> Tensor:
        levels = self.from_power(self.power(waveforms))
        # The sum over k = 0..8 of (4 - k) x[t - k]: the usual delta, unscaled and four frames late.
        late = torch.cat([levels[..., :1]] * 4 + [levels], dim=3)
        return torch.cat([levels, 60 * delta(late)[..., :-4]], dim=1)

    def moments(self, segments: Tensor) -> tuple[Tensor, Tensor]:
        """As if the levels had been standardised before their delta was taken."""
        mean, deviation = super().moments(segments[:, :1])
        return torch.cat([mean, 0 * mean], dim=1), torch.cat([deviation, deviation], dim=1)


@escbench.feature("piczak-logmel", title="Piczak log-mel")
def piczak_logmel(
    rate: int = 22050, window: int = 1024, hop: int = 512, bands: int = 60
) -> escbench.Feature:
    """Log-mel of a clip scaled to peak 1, and the causal, unscaled delta of librosa 0.3."""
    return PiczakBands(mel_filters(rate, window, bands, 0, None), rate, window, hop)
