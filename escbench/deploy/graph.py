"""Write an ONNX graph as ordinary Python expressions, and splice traced models into it."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import compose, helper, numpy_helper

OPSET = 18  # ONNX Runtime has read it since version 1.14
_IR_VERSION = 8


def _operator(name: str) -> Callable[["Value", Any], "Value"]:
    return lambda value, other: value.graph.node(name, value, other)


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor in a graph. Division of integers rounds towards zero."""

    graph: "Graph"
    name: str

    __add__, __sub__, __mul__ = _operator("Add"), _operator("Sub"), _operator("Mul")
    __truediv__, __floordiv__ = _operator("Div"), _operator("Div")
    __lt__, __gt__, __and__ = _operator("Less"), _operator("Greater"), _operator("And")
    __or__, __getitem__ = _operator("Or"), _operator("Gather")

    def to(self, dtype: type) -> "Value":
        return self.graph.Cast(self, to=_element_type(dtype))

    def size(self) -> "Value":
        """The length of the last axis."""
        return self.graph.Shape(self)[-1]

    def cut(self, start: Any, stop: Any) -> "Value":
        """`self[..., start:stop]`"""
        ends = (self.graph.Reshape(each, [1]) for each in (start, stop))
        return self.graph.Slice(self, *ends, [-1])

    def padded_to(self, size: Any) -> "Value":
        """A waveform with zeros after it, if it is shorter than `size`."""
        missing = self.graph.Max(self.graph.Sub(size, self.size()), 0)
        return self.graph.Pad(self, missing * [0, 1])


class Graph:
    """`graph.Max(a, b)` adds that operator. Python's ints become int64, and its floats float32."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._numbers = itertools.count()

    def __getattr__(self, operator: str) -> Callable[..., Value]:
        return functools.partial(self.node, operator)

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> Value:
        names = [self._value_of(each).name for each in inputs]
        output = self._new_value()
        self._nodes.append(helper.make_node(operator, names, [output.name], **attributes))
        return output

    def stack(
        self, count: Value, body: Callable[[Value], Value], dtype: type = np.float32
    ) -> Value:
        """`stack([body(i) for i in range(count)])`, as a loop. `body` gives values of `dtype`."""
        outer, self._nodes = self._nodes, []
        index, go_on = self._new_value(), self._new_value()
        outputs = self.Identity(go_on), self.Identity(body(index))
        loop = helper.make_graph(
            self._nodes,
            index.name,
            [_declared(index, np.int64, []), _declared(go_on, bool, [])],
            [_declared(outputs[0], bool, []), _declared(outputs[1], dtype)],
        )
        self._nodes = outer
        return self.Loop(count, np.array(True), body=loop)

    def call(self, model: onnx.ModelProto, *inputs: Value) -> list[Value]:
        """The outputs of a whole model, whose nodes and weights are copied in."""
        part = compose.add_prefix_graph(model.graph, f"{next(self._numbers)}/")
        for formal, actual in zip(part.input, inputs, strict=True):
            self._nodes.append(helper.make_node("Identity", [actual.name], [formal.name]))
        # ONNX Runtime only lays a weight out for speed if it is in the loop that uses it.
        for weight in part.initializer:
            self._nodes.append(helper.make_node("Constant", [], [weight.name], value=weight))
        self._nodes += part.node
        return [Value(self, each.name) for each in part.output]

    def model(self, compute: Callable[[Value], Value], classes: int) -> onnx.ModelProto:
        """The model from `waveform` [samples] to `probabilities` [classes]."""
        waveform, probabilities = Value(self, "waveform"), Value(self, "probabilities")
        result = compute(waveform)
        self._nodes.append(helper.make_node("Identity", [result.name], [probabilities.name]))
        graph = helper.make_graph(
            self._nodes,
            "escbench",
            [_declared(waveform, np.float32, ["samples"])],
            [_declared(probabilities, np.float32, [classes])],
        )
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(
            graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="escbench"
        )

    def _new_value(self) -> Value:
        return Value(self, f"v{next(self._numbers)}")

    def _value_of(self, operand: Any) -> Value:
        if isinstance(operand, Value):
            return operand
        array = np.asarray(operand, np.float32 if type(operand) is float else None)
        return self.Constant(value=numpy_helper.from_array(array))


def _declared(value: Value, dtype: type, shape: list[Any] | None = None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(value.name, _element_type(dtype), shape)


def _element_type(dtype: type) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
