"""How long it takes to go from waveform to label, for one clip of the dataset's duration."""

from typing import Annotated

from pydantic import Field

from escbench.results.fold import Environment
from escbench.results.record import Count, Stored

Milliseconds = Annotated[float, Field(ge=1e-6, lt=1e12)]


class Timing(Stored):
    """The time that one call takes. Files of format 1 lack `spread_ms` and `busy`."""

    median_ms: Milliseconds
    p95_ms: Milliseconds
    spread_ms: tuple[Milliseconds, Milliseconds] | None = None  # the turns' least and most medians
    busy: bool | None = None  # whether other work slowed the machine meanwhile


class OnnxCost(Timing):
    """The timing and size of the model's ONNX file, in ONNX Runtime on one CPU thread."""

    file_bytes: Count
    runtime: str  # ONNX Runtime's version


class Latency(Timing):
    """The timing of the model in torch, as escbench runs it."""

    environment: Environment
    onnx: OnnxCost | None = None
