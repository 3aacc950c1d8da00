import torch
from torch import Tensor
from torch.nn import functional

import escbench
from escbench_zoo.features.mfcc import Cepstrum
from escbench_zoo.features.spectrogram import mel_filters, to_decibels


class CepstrumAndCrossings(Cepstrum):
    def forward(self, waveforms: Tensor) -> Tensor:
        rows = self.in_blocks(self._levels_and_crossings, waveforms, self.window + 2 * self.hop)
        levels, crossings = rows[:, :-1], rows[:, -1:]
        # As in librosa, levels end 80 dB below the clip's highest.
        levels.clamp_(min=levels.amax((1, 2), keepdim=True) - 80)
        return torch.cat([self.cosines[1:] @ levels, crossings], dim=1)[:, None]

    def _levels_and_crossings(self, waveforms: Tensor) -> Tensor:
        levels = to_decibels(self.filters @ self.power(waveforms), floor=-100)
        signs = functional.pad(waveforms, (self.hop // 2, self.hop)).sign()
        steps = signs.unfold(1, self.hop, self.hop)[:, : levels.shape[2]].diff().abs()
        return torch.cat([levels, steps.mean(2)[:, None] / 2], dim=1)


@escbench.feature("mfcc-zcr", title="MFCC-ZCR")
def mfcc_zcr(rate: int = 44100, window: int = 2048, hop: int = 512) -> escbench.Feature:
    """MFCCs 1 to 12 of 128 mel bands, and the zero-crossing rate in each hop: 13 rows."""
    return CepstrumAndCrossings(mel_filters(rate, window, 128, 0, None), rate, window, hop, 13)
