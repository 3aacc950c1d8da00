"""How a whole `escbench run` grows with ten times the clips: cold caches, all folds, one epoch.

ESCBENCH_BENCH_SCALE (default 1) multiplies every size. At 1 the larger sets need about 8 GB of
temporary disk each. "private" memory is what the processes allocated. "with mapped" adds their
share of libraries and of the feature cache, which the system can drop when memory is short.
"""

import json
import shutil
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest
import soundfile

from support.benchmarks import report, setting

SCALE = setting("SCALE", 1.0)
PLUGIN = '''
import escbench
from torch import nn


@escbench.model("tiny", features="logmel")
def tiny(shape: escbench.Shape, classes: int) -> nn.Module:
    """Next to no arithmetic, so that everything else shows."""
    pool = nn.AdaptiveAvgPool2d(1)
    return nn.Sequential(nn.Conv2d(shape.channels, 8, 4, 4), nn.ReLU(), pool, nn.Flatten(),
                         nn.Linear(8, classes))
'''


def urban_clip(random):
    """Seconds, rate and channels. Most last 4 s, and each keeps the format of its source."""
    rate = random.choice([44100, 48000, 96000, 16000], p=[0.62, 0.29, 0.07, 0.02])
    return 4 if random.random() < 0.84 else random.uniform(0.05, 4), rate, random.integers(1, 3)


SETS = {  # the larger size, classes, folds, and what a clip is like
    "urbansound8k": (8732, 10, 10, urban_clip),
    "ten-esc50": (20000, 50, 5, lambda random: (5, 44100, 1)),
}


def generate(folder, count, classes, folds, draw):
    folder.mkdir()
    random, rows = np.random.default_rng(0), ["path,label,fold,group"]
    for clip in range(count):
        seconds, rate, channels = draw(random)
        size = round(seconds * rate) * channels
        samples = random.integers(-8000, 8000, size, dtype=np.int16)  # no two clips share audio
        soundfile.write(folder / f"{clip}.wav", samples.reshape(-1, channels), rate)
        rows.append(f"{clip}.wav,class-{clip // folds % classes},{clip % folds + 1},{clip}")
    (folder / "clips.csv").write_text("\n".join(rows))
    return folder / "clips.csv"


def tree_memory(root):
    """Private and proportional bytes, over a process and all that it started."""
    total = np.zeros(2)
    with suppress(psutil.NoSuchProcess):
        for process in [root, *root.children(recursive=True)]:
            with open(f"/proc/{process.pid}/smaps_rollup") as file:  # noqa: PTH123
                sizes = dict(line.split()[:2] for line in file)
            total += [1024 * int(sizes.get(key, 0)) for key in ("Anonymous:", "Pss:")]
    return total


def measure(folder, count, *kind):
    manifest = generate(folder, count, *kind)
    (folder / "tiny.py").write_text(PLUGIN)
    command = [sys.executable, "-m", "escbench", "run", "--model", "tiny", "--plugin", "tiny.py"]
    command += ["--dataset", manifest, "--epochs", "1", "--home", "home", "--cache", "cache"]
    try:
        with (folder / "out.json").open("w") as output:
            start, peak = time.perf_counter(), np.zeros(2)
            process = psutil.Popen([*command, "--json"], cwd=folder, stdout=output)
            while process.poll() is None:
                with suppress(OSError):  # a worker has just ended
                    peak = np.maximum(peak, tree_memory(process))
                time.sleep(0.2)
            seconds = time.perf_counter() - start
        assert process.returncode == 0
        assert json.loads((folder / "out.json").read_text())[0]["complete"]
    finally:
        shutil.rmtree(folder)
    private, mapped = peak / 2**20
    return {"wall s": seconds, "private MB": private, "with mapped MB": mapped}


@pytest.mark.skipif(sys.platform != "linux", reason="reads memory from /proc")
@pytest.mark.parametrize("name", SETS)
def test_ten_times_the_clips(name, benchmark, capsys, tmp_path):
    size, *kind = SETS[name]
    counts = round(size * SCALE / 10), round(size * SCALE)
    small, large = benchmark.pedantic(
        lambda: [measure(tmp_path / str(count), count, *kind) for count in counts]
    )
    rows = {f"{counts[0]} clips": small, f"{counts[1]} clips": large}
    report(benchmark, capsys, name, rows | {"ratio": {k: large[k] / small[k] for k in small}})
