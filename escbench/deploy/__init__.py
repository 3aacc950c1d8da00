"""A trained network as one ONNX file, from waveform to probabilities.

Its modules need the onnx extra, so whoever may run without that imports them late.
"""

from importlib.util import find_spec


def is_installed() -> bool:
    return all(map(find_spec, ("onnx", "onnxscript", "onnxruntime")))
