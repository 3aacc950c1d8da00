"""Run Python in a process that cannot import torch or escbench, as a user of an ONNX file does."""

import json
import subprocess
import sys

_BLOCKED = "import sys; sys.modules.update(torch=None, escbench=None, onnx=None)\n"
_LABEL = """
import json, numpy, onnxruntime
session = onnxruntime.InferenceSession(sys.argv[1])
(name,) = [each.name for each in session.get_inputs()]
clips = numpy.load(sys.argv[2]).values()
print(json.dumps([session.run(None, {name: clip})[0].tolist() for clip in clips]))
"""


def python(script, *arguments, cwd=None):
    command = [sys.executable, "-c", _BLOCKED + script, *map(str, arguments)]
    return subprocess.check_output(command, text=True, cwd=cwd)


def probabilities(model, waveforms):
    """[waveforms, classes], from the ONNX file at the path `model`."""
    import numpy as np

    np.savez(clips := model.with_suffix(".npz"), *waveforms)
    return np.array(json.loads(python(_LABEL, model, clips)))
