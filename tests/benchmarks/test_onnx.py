"""ONNX files: how closely each built-in network's agrees with `predict`, their speed, and int8.

ESCBENCH_BENCH_RUN names a cross-validated `escnet` run in ESCBENCH_BENCH_HOME, to test int8 on.
Without it, one is trained on ESC-10 under `escnet-quick`, which takes minutes.
"""

import numpy as np
import pytest
import soundfile

import escbench
from escbench.data import audio
from escbench.deploy.file import TOLERANCE, predicted
from support import ROOT, without_torch
from support.benchmarks import copies_of_published, report, setting

NETWORKS = """
    acrnn dcnn ds-cnn envnet-v2 escnet gamma-cnn m5 m11 m18 mixup-cnn piczak-cnn sb-cnn separable
    sffm soundnet tfcnn two-stream
""".split()  # noqa: SIM905
EXAMPLE = sorted((ROOT / "plugins" / "example" / "escbench_example").glob("[a-z]*.py"))
SECONDS = [0.2, 0.3, 0.5, 0.9, 1.0, 1.7, 2.5, 3.3, 4.0, 4.6, 5.0, 5.0]
BRIEFLY = {"recipe": "standard[batch=8]", "epochs": 3, "folds": 1, "executor": "inline"}


@pytest.fixture(scope="module")
def by_class(real_data):
    folders = sorted(each for each in (real_data / "ESC-10").iterdir() if any(each.glob("*.ogg")))
    return [sorted(folder.glob("*.ogg")) for folder in folders]


@pytest.fixture(scope="module")
def few_clips(by_class, tmp_path_factory):
    """Class folders of three classes, with clips of 1 to 5 s."""
    root = tmp_path_factory.mktemp("few")
    for label, paths in enumerate(by_class[:3]):
        (root / f"class{label}").mkdir()
        for number, path in enumerate(paths[::8]):
            waveform = audio.load_audio(path, 44100)[: 44100 * (5 - number)]
            soundfile.write(root / f"class{label}" / f"{path.stem}.wav", waveform, 44100)
    return root


@pytest.mark.parametrize("model", NETWORKS)
def test_agreement_on_real_clips(model, by_class, few_clips, tmp_path, benchmark, capsys):
    (run,) = escbench.run(model, few_clips, plugins=EXAMPLE, **BRIEFLY)
    out = tmp_path / "model.onnx"
    file = benchmark.pedantic(lambda: escbench.export_onnx(run, out=out), rounds=1)
    paths = [by_class[number % 10][-1 - number] for number in range(len(SECONDS))]
    clips = [audio.load_audio(path, file.rate) for path in paths]
    clips = [
        clip[: round(seconds * file.rate)] for clip, seconds in zip(clips, SECONDS, strict=True)
    ]
    predictor = escbench.load_model(run, fold=1)
    expected = np.array([predicted(predictor, clip, file.rate) for clip in clips])
    difference = np.abs(without_torch.probabilities(out, clips) - expected).max()
    row = {
        "difference, millionths": 1e6 * difference,
        "range over the clips": np.ptp(expected, axis=0).max(),
        "MB": file.file_bytes / 1e6,
    }
    report(benchmark, capsys, "ONNX beside predict", {model: row})
    assert difference <= TOLERANCE


def test_speed(tmp_path, benchmark, capsys):
    """One clip of 5 s on one thread, with torch and ONNX Runtime taking turns."""
    models = setting("MODELS", "escnet,sffm,tfcnn").split(",")
    files = copies_of_published(models, tmp_path)
    runs = benchmark.pedantic(lambda: escbench.measure(files=files, device="cpu"), rounds=1)
    rows = {}
    for model, latency in zip(models, [run.latency for run in runs], strict=True):
        torch_ms, onnx_ms = latency.median_ms, latency.onnx.median_ms
        name = model + " (busy)" * (latency.busy or latency.onnx.busy)
        rows[name] = {"torch ms": torch_ms, "ONNX ms": onnx_ms, "ratio": torch_ms / onnx_ms}
    report(benchmark, capsys, "From waveform to label", rows)


def test_int8(real_data, tmp_path, benchmark, capsys):
    home, data = setting("HOME", "") or None, setting("DATA", str(real_data))
    if not (run := setting("RUN", "")):
        (run,) = escbench.run("escnet", "esc10", recipe="escnet-quick", home=home, data=data)
    options = {"out": tmp_path / "model.onnx", "fold": 1, "int8": True, "home": home, "data": data}
    file = benchmark.pedantic(lambda: escbench.export_onnx(run, **options), rounds=1)
    row = {
        "network KB": file.network_bytes / 1e3,
        "file KB": file.file_bytes / 1e3,
        "points lost": 100 * file.accuracy_lost,
    }
    report(benchmark, capsys, "int8, on each fold's own test clips", {"escnet": row})
