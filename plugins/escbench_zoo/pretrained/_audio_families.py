"""How each family of audio encoders is fed. Inputs come from the checkpoint's own extractor."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn import functional

import escbench
from escbench_zoo.pretrained._loading import load_config, load_network, reading
from escbench_zoo.pretrained.parts import Encoder, Input


class Extracted(Input):
    scales_by_clip = False  # whether the extractor uses the whole clip's peak or deviation

    def __init__(self, folder: Path, extractor: Any, hop: int) -> None:
        super().__init__(extractor.sampling_rate, hop)
        self.folder, self.extractor = folder, extractor

    def frames(self, waveform: np.ndarray) -> np.ndarray:
        """[bands, frames] of the whole clip, neither padded nor cut."""
        raise NotImplementedError

    def forward(self, waveforms: Tensor) -> Tensor:
        if self.scales_by_clip:
            return self._extracted(waveforms)
        return self.in_blocks(self._extracted, waveforms, reach=self.rate)

    def _extracted(self, waveforms: Tensor) -> Tensor:
        frames = np.stack([self.frames(each) for each in waveforms.cpu().numpy()])
        return torch.from_numpy(frames)[:, None].to(waveforms)


class AstInput(Extracted):
    def __init__(self, folder: Path, extractor: Any) -> None:
        super().__init__(folder, extractor, hop=160)

    def frames(self, waveform: np.ndarray) -> np.ndarray:
        extractor = copy.copy(self.extractor)  # other threads use the original
        extractor.max_length = 1 + (len(waveform) - 400) // self.hop
        return extractor(waveform, self.rate)["input_values"][0].T

    def encoder(self) -> Encoder:
        blank = self.extractor.normalize(0.0) if self.extractor.do_normalize else 0.0
        return Ast(load_network(self.folder), blank)


class Ast(Encoder):
    def __init__(self, network: Any, blank: float) -> None:
        super().__init__(network, network.config.max_length)
        self.blank = blank

    def embed(self, x: Tensor) -> Tensor:
        padded = functional.pad(x[:, 0], (0, self.window - x.shape[3]), value=self.blank)
        return self.network(padded.mT).pooler_output


class ClapInput(Extracted):
    def __init__(self, folder: Path, extractor: Any) -> None:
        super().__init__(folder, extractor, extractor.hop_length)

    def frames(self, waveform: np.ndarray) -> np.ndarray:
        output = self.extractor(waveform, max_length=len(waveform), sampling_rate=self.rate)
        return output["input_features"][0][0, :-1].T  # the last frame is a repeat's first

    def encoder(self) -> Encoder:
        config = load_config(self.folder)
        audio = getattr(config, "audio_config", config)
        network = load_network(self.folder, transformers.ClapAudioModelWithProjection, config=audio)
        return Clap(network, self.extractor.nb_max_samples // self.hop)


class Clap(Encoder):
    def embed(self, x: Tensor) -> Tensor:
        # As in pretraining, a short clip repeats as often as it fits, and silence follows.
        x = x.repeat(1, 1, 1, self.window // x.shape[3])
        x = functional.pad(x, (0, self.window - x.shape[3]), value=-100.0)
        x = torch.cat([x, x[..., -1:]], dim=3).mT
        is_longer = x.new_zeros(len(x), 1, dtype=torch.bool)
        channels = 4 if self.network.config.enable_fusion else 1
        return self.network(x.expand(-1, channels, -1, -1), is_longer).audio_embeds


class WhisperInput(Extracted):
    scales_by_clip = True

    def __init__(self, folder: Path, extractor: Any) -> None:
        super().__init__(folder, extractor, extractor.hop_length)

    def frames(self, waveform: np.ndarray) -> np.ndarray:
        output = self.extractor(waveform, max_length=len(waveform), sampling_rate=self.rate)
        return output["input_features"][0]

    def encoder(self) -> Encoder:
        network = load_network(self.folder).encoder
        return Whisper(network, 2 * network.config.max_source_positions)


class Whisper(Encoder):
    def embed(self, x: Tensor) -> Tensor:
        # The library's forward insists on 30 s, most of which would be padding.
        network = self.network
        x = functional.gelu(network.conv2(functional.gelu(network.conv1(x[:, 0])))).mT
        x = x + network.embed_positions.weight[: x.shape[1]]
        for layer in network.layers:
            x = layer(x, None)
        return network.layer_norm(x).mean(1)


class WaveformInput(Extracted):
    """For wav2vec 2.0 and its relatives, such as HuBERT and WavLM."""

    scales_by_clip = True

    def __init__(self, folder: Path, extractor: Any) -> None:
        super().__init__(folder, extractor, hop=1)

    def frames(self, waveform: np.ndarray) -> np.ndarray:
        return self.extractor(waveform, sampling_rate=self.rate)["input_values"][0][None]

    def encoder(self) -> Encoder:
        # Recipes do the augmenting; the network's own is drawn on the host.
        plain = {"mask_time_prob": 0.0, "mask_feature_prob": 0.0, "layerdrop": 0.0}
        return Waveform(load_network(self.folder, **plain), window=10 * self.rate)


class Waveform(Encoder):
    def embed(self, x: Tensor) -> Tensor:
        return self.network(x.flatten(1)).last_hidden_state.mean(1)


_FAMILIES: dict[str, Any] = {
    "ASTFeatureExtractor": AstInput,
    "ClapFeatureExtractor": ClapInput,
    "WhisperFeatureExtractor": WhisperInput,
    "Wav2Vec2FeatureExtractor": WaveformInput,
}


def audio_input(folder: Path) -> Input:
    with reading(folder):
        extractor = transformers.AutoFeatureExtractor.from_pretrained(
            folder, trust_remote_code=False
        )
    if not (family := _FAMILIES.get(type(extractor).__name__)):
        raise escbench.UserError(
            f"{folder} holds an encoder of another family ({type(extractor).__name__}). "
            "Use one of AST, CLAP, Whisper or wav2vec 2.0."
        )
    return family(folder, extractor)
