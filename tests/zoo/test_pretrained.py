import importlib.util
import shutil

import numpy as np
import pytest
import safetensors.torch
import torch

import escbench
from escbench.data import feature as feature_module
from escbench.data.feature import extract
from escbench.models.pipeline import Pipeline
from escbench.registry.discovery import Registry
from escbench_zoo.pretrained import checkpoints
from escbench_zoo.pretrained.audio import hf_embedding, hf_input
from escbench_zoo.pretrained.checkpoints import locate, pin
from escbench_zoo.pretrained.images import image_embedding
from escbench_zoo.pretrained.parts import tuning
from support import pretrained as tiny

transformers = pytest.importorskip("transformers")
AUDIO = ["ast", "clap", "whisper", "wav2vec2"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    root = tmp_path_factory.mktemp("checkpoints")
    families = [*AUDIO, "resnet", "vit"]
    return {name: tiny.save_checkpoint(getattr(tiny, name), root / name) for name in families}


def noise(seconds, rate):
    return np.random.default_rng(0).uniform(-0.3, 0.3, round(seconds * rate)).astype(np.float32)


def embedding(feature, waveform):
    return extract(feature, waveform).values.flatten()


def pipeline(model, features=None):
    return Pipeline.select(Registry(), 1.0, model, features)


def from_the_hub(name):
    try:
        locate(pinned := pin(name))
    except escbench.UserError:
        pytest.skip(f"needs {name} from the Hugging Face hub")
    return pinned


def spelled(family, folder, finetune):
    model = "hf-audio[encoder" if family in AUDIO else "imagenet[backbone"
    return f"{model}={folder},finetune={finetune}]"


@pytest.mark.parametrize(
    ("family", "seconds", "tolerance", "official"),
    [
        ("ast", 1.0, 1e-5, lambda network, x: network(**x).pooler_output),
        ("whisper", 2.0, 1e-5, lambda network, x: network.encoder(**x)[0].mean(1)),
        ("wav2vec2", 1.0, 1e-5, lambda network, x: network(**x)[0].mean(1)),
        # Repeating frames differs from repeating samples at the seams.
        ("clap", 3.0, 0.02, lambda network, x: network.audio_projection(
            network.audio_model(x["input_features"].float(), torch.tensor([[False]])).pooler_output
        )),
    ],
)  # fmt: skip
@pytest.mark.filterwarnings("ignore:At least one mel filter")
def test_embeddings_are_the_librarys(saved, family, seconds, tolerance, official):
    feature = hf_embedding(pin(str(saved[family])))
    waveform = noise(seconds, feature.rate)
    extractor = transformers.AutoFeatureExtractor.from_pretrained(saved[family])
    inputs = extractor(waveform, sampling_rate=feature.rate, return_tensors="pt")
    with torch.no_grad():
        expected = official(transformers.AutoModel.from_pretrained(saved[family]), inputs)[0]
    assert (embedding(feature, waveform) - expected).norm() < tolerance * expected.norm()


@pytest.mark.parametrize("family", [*AUDIO, "resnet", "vit"])
def test_every_part_of_a_long_clip_counts(saved, family):
    feature = (hf_embedding if family in AUDIO else image_embedding)(pin(str(saved[family])))
    waveform = noise(2.2 * feature.hop / feature.rate, feature.rate)
    whole = embedding(feature, waveform)
    assert torch.equal(whole, embedding(feature, waveform))
    assert embedding(feature, waveform[:1]).shape == whole.shape
    for part in np.array_split(np.arange(len(waveform)), 3):
        changed = waveform.copy()
        changed[part] = 0
        assert not torch.equal(whole, embedding(feature, changed))


@pytest.mark.parametrize("family", [*AUDIO, "resnet", "vit"])
def test_fine_tuning_starts_from_the_checkpoint_and_reaches_its_first_layer(saved, family):
    chosen = pipeline(spelled(family, saved[family], True))
    encoder, head = chosen.classifier(3).module.backbone
    frozen = pipeline(spelled(family, saved[family], False)).features["main"]
    waveform = noise(1.0, frozen.rate)
    x = chosen.features["main"](torch.from_numpy(waveform)[None])
    torch.testing.assert_close(encoder(x)[0], embedding(frozen, waveform))
    head(encoder.train()(x.repeat(2, 1, 1, 1))).square().sum().backward()
    convolutions = (
        m for m in encoder.modules() if isinstance(m, torch.nn.Conv1d | torch.nn.Conv2d)
    )
    assert next(convolutions).weight.grad.any()


@pytest.mark.parametrize("family", AUDIO)
def test_a_long_clip_gives_the_same_input_in_blocks(saved, monkeypatch, family):
    feature = hf_input(pin(str(saved[family])))
    waveform = noise(9.003, feature.rate)
    waveform[: -feature.rate // 2] *= 1e-5
    whole = extract(feature, waveform).values
    monkeypatch.setattr(feature_module, "_BLOCK", 1)
    torch.testing.assert_close(extract(feature, waveform).values, whole)


def test_clap_is_known_to_have_heard_audioset():
    assert checkpoints.pretraining_of("laion/clap-htsat-fused") == "LAION-Audio-630K, AudioSet"


def test_tuning_gives_earlier_layers_lower_rates(saved):
    network = pipeline(f"naa[backbone={saved['resnet']}]").classifier(3).module
    groups = tuning([1, 2, 3], head=9)(network).param_groups
    rates = {each: group["lr"] for group in groups for each in group["params"]}
    in_order = [rates[each] for each in network.parameters()]
    assert in_order == sorted(in_order)
    assert set(in_order) == {1, 2, 3, 9}
    assert in_order.count(9) == 2


@pytest.mark.parametrize(
    "model", ["imagenet[backbone={}]", "imagenet[backbone={},finetune=true]", "naa[backbone={}]",
              "pyramid-cnn[backbones={}]"],
)  # fmt: skip
def test_other_weights_in_the_same_folder_make_another_run(tmp_path, model):
    def run_id(seed):
        tiny.save_checkpoint(tiny.resnet, tmp_path, seed)
        return escbench.plan(model.format(tmp_path), "demo")[0].id

    assert run_id(0) == run_id(0) != run_id(1)


def test_a_frozen_run_counts_its_encoder_and_never_reuses_old_embeddings(tmp_path):
    def run(seed):
        tiny.save_checkpoint(tiny.whisper, tmp_path, seed)
        model = f"hf-audio[encoder={tmp_path},pretraining=Nothing at all]"
        return escbench.run(model, "demo", folds=1, executor="inline", threads=1)[0]

    first, second = run(0), run(1)
    assert first.about.pretraining == "Nothing at all"
    assert first.folds[0].confidence != second.folds[0].confidence
    convolutions = 80 * 16 * 3 + 16 * 16 * 3
    assert first.folds[0].parameters > convolutions
    assert first.folds[0].macs > 50 * convolutions


def test_the_pyramid_joins_five_pictures_from_each_backbone(saved):
    chosen = pipeline(f"pyramid-cnn[backbones={saved['resnet']}+{saved['vit']}]")
    assert chosen.shapes["main"] == (1, 5 * (32 + 16), 1)
    assert chosen.pretraining == "unstated (resnet); unstated (vit)"


def test_a_trained_model_refuses_other_weights(tmp_path):
    pinned = pin(str(tiny.save_checkpoint(tiny.resnet, tmp_path, seed=0)))
    tiny.save_checkpoint(tiny.resnet, tmp_path, seed=1)
    with pytest.raises(escbench.UserError, match="no longer those"):
        image_embedding(pinned)


@pytest.mark.parametrize("name", tiny.SMALL)
def test_pretraining_is_always_named(tmp_path, name):
    assert Registry().choose("model", name).trait("pretraining")
    blank = tiny.small_spelling(name, tmp_path).replace("]", ',pretraining=" "]')
    assert pipeline(blank).pretraining == f"unstated ({tiny.SMALL[name][1].__name__})"


def test_a_front_end_refuses_unpinned_weights_and_says_what_to_write(saved):
    with pytest.raises(escbench.UserError, match=pin(str(saved["ast"]))):
        hf_input(str(saved["ast"]))


def test_another_front_end_is_refused(saved):
    with pytest.raises(escbench.UserError, match="Leave out --features"):
        pipeline(f"imagenet[backbone={saved['resnet']}]", "logmel").classifier(3)


def test_the_wrong_kind_of_network_is_refused(saved):
    with pytest.raises(escbench.UserError, match="no image network"):
        image_embedding(pin(str(saved["ast"])))
    with pytest.raises(escbench.UserError, match="Cannot use the checkpoint"):
        hf_embedding(pin(str(saved["resnet"])))


def pickled(folder, tensors):
    (folder / "model.safetensors").unlink()
    torch.save(tensors, folder / "pytorch_model.bin")


def incomplete(folder, tensors):
    kept = {key: x for key, x in tensors.items() if "embedder" not in key}
    safetensors.torch.save_file(kept, folder / "model.safetensors")


def cut_short(folder, tensors):
    (folder / "model.safetensors").write_bytes(safetensors.torch.save(tensors)[:999])


def with_own_code(folder, tensors):
    config = '{"model_type": "mine", "auto_map": {"AutoConfig": "mine.A", "AutoModel": "mine.B"}}'
    (folder / "config.json").write_text(config)
    (folder / "mine.py").write_text("raise SystemExit")


@pytest.mark.parametrize("spoil", [pickled, incomplete, cut_short, with_own_code])
def test_an_unusable_checkpoint_is_refused(saved, tmp_path, spoil):
    folder = shutil.copytree(saved["resnet"], tmp_path / "copy")
    spoil(folder, safetensors.torch.load((folder / "model.safetensors").read_bytes()))
    with pytest.raises(escbench.UserError, match="checkpoint in"):
        image_embedding(pin(str(folder)))


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(escbench.UserError, match="absent is no folder"):
        pin(str(tmp_path / "absent"))


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(escbench.UserError, match=r"\[pretrained\]"):
        checkpoints.pin("openai/whisper-tiny")


@pytest.mark.parametrize(
    ("name", "build", "parameters", "width"),
    [
        ("openai/whisper-tiny", hf_embedding, 8_208_384, 384),
        ("microsoft/resnet-50", image_embedding, 23_508_032, 2048),
    ],
)
def test_real_weights_put_like_sounds_together(name, build, parameters, width):
    feature = build(from_the_hub(name))
    time = np.arange(feature.rate, dtype=np.float32) / feature.rate
    tones = [0.3 * np.sin(2 * np.pi * hertz * time) for hertz in (440, 460)]
    low, high, hiss = (embedding(feature, each) for each in (*tones, noise(1, feature.rate)))
    assert sum(each.numel() for each in feature.parameters()) == parameters
    assert len(low) == width
    assert (low - high).norm() < (low - hiss).norm()
