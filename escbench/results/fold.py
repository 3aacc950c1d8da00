"""One trained model's part of a result file: how its training went, and what it predicted."""

from __future__ import annotations

import base64
import operator
import zlib
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    computed_field,
    field_serializer,
    field_validator,
    model_validator,
)

from escbench.digest import digest
from escbench.results.record import Amount, Count, Integer, Record, Stored
from escbench.results.tuning import Tuning

if TYPE_CHECKING:
    import numpy as np

Counted = Annotated[Count | None, AfterValidator(lambda count: count or None)]  # 0 means unknown
Loss = Annotated[float, Field(gt=-1e39, lt=1e39)]  # what float32 holds
Share = Annotated[float, Field(ge=0, le=1)]

_PRECISION = "<f2"  # of stored probabilities: three significant digits, down to 0.0001


class Environment(Stored):
    hardware: str
    device: str  # cpu, cuda or mps
    threads: Count
    versions: dict[str, str]


class Epoch(Record):
    """One point of the curves. The test clips are observed at some epochs only."""

    model_config = ConfigDict(extra="ignore")

    epoch: Count
    train_loss: Loss
    train_accuracy: Share
    validation_accuracy: Share | None = None
    test_loss: Loss | None = None
    test_accuracy: Share | None = None


class Fit(Stored):
    """What is known of a model once it is trained, before it is scored."""

    fold: Integer
    parameters: Counted
    macs: Counted  # multiply-adds for one clip of the dataset's duration
    curve: list[Epoch]
    chosen_epoch: Count | None = None  # if validation clips picked one
    train_seconds: Amount
    feature_seconds: Amount | None = None  # for the whole dataset, once for all folds and seeds
    peak_memory_mb: Amount
    step: Literal["eager", "cuda-graph", "none"]  # how training steps ran
    speedups: list[str] = []  # the faster paths that were used
    tuning: Tuning | None = None  # if a search chose this fold's options
    environment: Environment
    finished: datetime

    @field_serializer("curve", when_used="json")
    def _as_columns(self, curve: list[Epoch]) -> dict[str, list[Any]]:
        """Write the curve as columns. As rows, thousands of epochs would be most of a file."""
        columns = {name: [getattr(point, name) for point in curve] for name in Epoch.model_fields}
        return {name: values for name, values in columns.items() if set(values) - {None}}

    @field_validator("curve", mode="before")
    @classmethod
    def _from_columns(cls, curve: Any) -> Any:
        if not (isinstance(curve, dict) and all(isinstance(each, list) for each in curve.values())):
            return curve
        return [dict(zip(curve, row, strict=True)) for row in zip(*curve.values(), strict=True)]

    @field_validator("finished")
    @classmethod
    def _is_possible(cls, time: datetime) -> datetime:
        if not 1970 < time.year < 9999:
            raise ValueError("the time at which it finished is impossible")
        return time


class Predictions(Stored):
    """One model's answers. The lists have one item a scored clip."""

    clips: list[int]  # indices into the dataset's clips
    predicted: list[int]
    confidence: list[float]  # probability of the predicted class
    packed_probabilities: str = Field(default="", repr=False)  # see `pack`; format 1 has none
    accuracy: float | None  # None without clips. Reading checks it against the predictions.
    segment_accuracy: float | None

    @model_validator(mode="after")
    def _lists_agree(self) -> Self:
        if not len(self.clips) == len(self.predicted) == len(self.confidence):
            raise ValueError(
                "clips, predicted and confidence differ in length: a clip was dropped or repeated"
            )
        return self

    @computed_field(repr=False)  # type: ignore[prop-decorator]
    @property
    def checksum(self) -> str:
        return digest([self.clips, self.predicted, zlib.crc32(self.packed_probabilities.encode())])

    @property
    def probabilities(self) -> np.ndarray | None:
        """[clips, classes]. None in a run from format 1, which kept only the confidence."""
        import numpy as np

        if not self.packed_probabilities:
            return None
        values = np.frombuffer(base64.b64decode(self.packed_probabilities), _PRECISION)
        return values.reshape(len(self.clips), -1).astype(np.float32)

    def correct(self, labels: Sequence[int]) -> int:
        """How many predictions are right, given the labels of all the dataset's clips."""
        return sum(map(operator.eq, [labels[clip] for clip in self.clips], self.predicted))


class Fold(Predictions, Fit):
    """A model's training, and its predictions for the clips that the protocol held out."""

    seen_share: float | None  # of the scored clips, those whose source recording was trained on


def pack(probabilities: np.ndarray) -> str:
    """[clips, classes] as Base64 of little-endian float16, clip after clip."""
    return base64.b64encode(probabilities.astype(_PRECISION).tobytes()).decode()
