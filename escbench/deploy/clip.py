"""One clip's way from waveform to probabilities, in ONNX: `Pipeline.spans` and `label` again."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import onnx

from escbench.data.feature import SILENCE
from escbench.data.segments import TIE_BREAKER, Segments
from escbench.data.views import MAIN
from escbench.deploy.graph import Value
from escbench.models.pipeline import Pipeline

_SEARCHED = 256  # samples to a block, in looking for the first and last sound
_VALUES_A_BATCH = 1 << 17  # it bounds memory


class SoundingPart(NamedTuple):
    """The samples between leading and trailing digital silence; all of them if it is silent."""

    start: Value
    end: Value
    exists: Value


@dataclass(frozen=True)
class ClipGraph:
    pipeline: Pipeline
    front_end: onnx.ModelProto
    network: onnx.ModelProto

    def probabilities(self, waveform: Value, sound: SoundingPart) -> Value:
        """`waveform` is padded already, as `extract` pads a short one."""
        g, pipeline = waveform.graph, self.pipeline
        main = pipeline.features[MAIN]
        views = dict(zip(pipeline.views, g.call(self.front_end, waveform), strict=True))

        total = views[MAIN].size()
        audible = g.Min(sound.start // main.hop, total - 1), g.Min(sound.end // main.hop + 1, total)
        length = pipeline.shapes[MAIN].frames
        starts = segment_starts(pipeline.segments, views[MAIN], length, *audible)

        padded = {name: self._between_silences(name, view) for name, view in views.items()}
        size = self._batch_size

        def ballots(batch: Value) -> Value:
            own = starts.cut(batch * size, batch * size + size)
            inputs = [self._segments(name, view, own) for name, view in padded.items()]
            (answers,) = g.call(self.network, *inputs)
            parts = [answers]
            if pipeline.segments.vote == "majority":
                parts.append(g.Hardmax(answers))
            return g.Concat(*(g.ReduceSum(each, [0]) for each in parts), axis=0)

        sums = g.ReduceSum(g.stack((starts.size() + size - 1) // size, ballots), [0], keepdims=0)
        means = sums.to(np.float64) / starts.size().to(np.float64)
        if pipeline.segments.vote == "majority":
            return means[1] + (means[0] - means[1]) * np.array(TIE_BREAKER)
        return means[0]

    @property
    def _batch_size(self) -> int:
        fixed = self.network.graph.input[0].type.tensor_type.shape.dim[0].dim_value
        values = sum(int(np.prod(shape)) for shape in self.pipeline.shapes.values())
        return fixed or max(1, _VALUES_A_BATCH // values)

    def _between_silences(self, name: str, view: Value) -> Value:
        """[channels, bands, frames], with one segment of digital silence on either side."""
        g, frame = view.graph, self.pipeline.silences[name][0, ..., None].numpy()
        silence = g.Expand(frame, list(self.pipeline.shapes[name]))
        return g.Concat(silence, g.Squeeze(view, [0]), silence, axis=-1)

    def _segments(self, name: str, padded: Value, starts: Value) -> Value:
        """[starts, channels, bands, frames]. `starts` count the main view's frames."""
        g, features, shape = padded.graph, self.pipeline.features, self.pipeline.shapes[name]
        if (ratio := features[name].frame_rate / features[MAIN].frame_rate) != 1:
            starts = g.Round(starts.to(np.float32) * ratio).to(np.int64)
        starts = g.Clip(starts + shape.frames, 0, padded.size() - shape.frames)
        segments = g.stack(starts.size(), lambda n: padded.cut(starts[n], starts[n] + shape.frames))
        return g.Reshape(segments, [-1, *shape])


def find_sound(waveform: Value) -> SoundingPart:
    g, samples = waveform.graph, waveform.size()
    whole_blocks = waveform.padded_to((samples // _SEARCHED + 1) * _SEARCHED)
    blocks = g.Reshape(g.Abs(whole_blocks), [-1, _SEARCHED])
    peaks = g.ReduceMax(blocks, [1], keepdims=0)

    def first_loud(levels: Value, from_the_end: bool) -> Value:
        loud = (levels > SILENCE).to(np.int32)
        return g.ArgMax(loud, keepdims=0, select_last_index=from_the_end)

    def edge(from_the_end: bool) -> Value:
        block = first_loud(peaks, from_the_end)
        return block * _SEARCHED + first_loud(blocks[block], from_the_end)

    exists = g.ReduceMax(peaks, keepdims=0) > SILENCE
    return SoundingPart(edge(False), g.Min(edge(True) + 1, samples), exists)


def segment_starts(rule: Segments, view: Value, length: int, first: Value, last: Value) -> Value:
    """Where `rule` cuts a view [1, channels, bands, frames] that is audible from first to last."""
    g, total = view.graph, view.size()
    if rule.count:
        count = g.Max((last - first + length - 1) // length + 1, rule.count)
        step = (last - first).to(np.float64) / g.Max(count - 1, 1).to(np.float64)
        centres = g.Range(0, count, 1).to(np.float64) * step + first.to(np.float64)
        return g.Round(centres).to(np.int64) - length // 2
    hop = rule.hop(length)
    starts = g.Range(0, g.Max(total - length + (hop if rule.tail else 1), 1), hop)
    kept = (starts < last) & (starts + length > first)
    if rule.floor is not None:
        levels = g.ReduceMean(view[0][0], [0], keepdims=0).to(np.float64)
        sums = g.Pad(g.CumSum(levels, 0), [1, 0])
        stops = g.Min(starts + length, total)
        means = (sums[stops] - sums[starts]) / (stops - starts).to(np.float64)
        kept = kept & (means > np.array(rule.floor, np.float64))
    chosen, if_none = g.Compress(starts, kept), g.Max(g.Min(first, total - length), [0])
    return g.Concat(chosen, if_none, axis=0).cut(0, g.Max(chosen.size(), 1))
