"""A program as an ONNX graph.

Inside the graph a vector is a tensor of shape (width, rows), or (width, 1) if it is the same for
all rows. With the rows last, picking some columns copies whole runs of memory.
"""

import itertools
import json
from collections.abc import Sequence

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import TensorProto, helper, numpy_helper

from .formulas import Operation, Vector, in_order, loop_body, narrowed
from .program import Program

# Those of ONNX 1.8, from 2020. Only operators that ONNX Runtime has for doubles are used.
_OPSET = 13
_IR_VERSION = 7
_COMPARISONS = ("Greater", "Equal")


def to_onnx(program: Program, name: str, dtype: str) -> bytes:
    """The file's content. `dtype` is that of the inputs and outputs; the arithmetic is double."""
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    builder = _Builder()
    for vector in in_order(program.result):
        if not vector.is_in_loop:
            builder.translate(vector)
    rows_first = builder.node("Transpose", builder.names[program.result], perm=[1, 0])
    builder.nodes.append(helper.make_node("Cast", [rows_first], ["outputs"], to=element))
    graph = helper.make_graph(
        builder.nodes,
        name,
        [helper.make_tensor_value_info("inputs", element, ["rows", len(program.inputs)])],
        [helper.make_tensor_value_info("outputs", element, ["rows", len(program.outputs)])],
        builder.constants,
    )
    model = helper.make_model(
        graph,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="ga_elm",
        doc_string=" ".join(program.notes),
    )
    described = {"inputs": json.dumps(program.inputs), "outputs": json.dumps(program.outputs)}
    helper.set_model_props(model, described)
    content: bytes = model.SerializeToString()
    return content


class _Builder:
    """Collects the graph's nodes. A total translates the vectors of its own loop."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.names: dict[Vector, str] = {}
        self._counter = ""
        self._numbers = itertools.count()

    def translate(self, vector: Vector) -> None:
        """Add the nodes of a vector whose operands have been translated."""
        if vector.operation is Operation.TOTAL:
            self.names[vector] = self._total(vector)
        else:
            self.names[vector] = self._nodes_of(vector)

    def node(self, operator: str, *inputs: str, **attributes: int | Sequence[int]) -> str:
        output = self._new_name()
        node = helper.make_node(operator, inputs, [output])
        node.attribute.extend(itertools.starmap(helper.make_attribute, attributes.items()))
        self.nodes.append(node)
        return output

    def _nodes_of(self, vector: Vector) -> str:
        operands = [self.names[operand] for operand in vector.operands]
        match vector.operation:
            case Operation.INPUTS:
                doubles = self.node("Cast", "inputs", to=TensorProto.DOUBLE)
                return self.node("Transpose", doubles, perm=[1, 0])
            case Operation.CONSTANT:
                return self._constant(np.asarray(vector.numbers)[:, None], np.float64)
            case Operation.COUNTER:
                self._counter = self._new_name()
                return self._counter
            case Operation.TAKE:
                positions = self.node("Cast", operands[1], to=TensorProto.INT64)
                flat = self.node("Reshape", positions, self._constant([vector.width]))
                return self.node("Gather", operands[0], flat, axis=0)
            case Operation.LOOK_UP:
                return self._look_up(vector, operands[0])
            case Operation.JOIN:
                return self.node("Concat", *operands, axis=0)
            case Operation.PRODUCT:
                shape = self._constant([vector.operands[0].width, vector.width])
                matrix = self.node("Reshape", operands[1], shape)
                # ONNX Runtime 1.20 fuses a Transpose and a MatMul into an operator without doubles.
                return self.node("Gemm", matrix, operands[0], transA=1)
            case Operation.SUM:
                return self.node("ReduceSum", operands[0], self._constant([0]))
            case Operation.LARGEST:
                return self.node("ReduceMax", operands[0], axes=[0])
        return self._entrywise(vector.function, operands)

    def _entrywise(self, function: str, operands: list[str]) -> str:
        if function == "Where":
            operands[0] = self.node("Cast", operands[0], to=TensorProto.BOOL)
        result = self.node(function, *operands)
        if function in _COMPARISONS:
            return self.node("Cast", result, to=TensorProto.DOUBLE)
        return result

    def _look_up(self, vector: Vector, positions: str) -> str:
        table = narrowed(np.asarray(vector.numbers))
        whole = self.node("Cast", positions, to=TensorProto.INT64)
        found = self.node("Gather", self._constant(table, table.dtype), whole, axis=0)
        doubles = self.node("Cast", found, to=TensorProto.DOUBLE)  # (positions, rows, width)
        if vector.operands[0].width == 1:
            summed = self.node("Squeeze", doubles, self._constant([0]))
        else:
            summed = self.node("ReduceSum", doubles, self._constant([0]), keepdims=0)
        return self.node("Transpose", summed, perm=[1, 0])

    def _total(self, vector: Vector) -> str:
        """A Scan over the counter's values, whose state is the total so far."""
        (term,) = vector.operands
        outer_nodes = self.nodes
        self.nodes = []
        for part in loop_body(vector):
            self.translate(part)
        before = self._new_name()
        after = self.node("Add", before, self.names[term])
        body = helper.make_graph(
            self.nodes,
            self._new_name(),
            [_doubles(before, [vector.width, "rows"]), _doubles(self._counter, [1, 1])],
            [_doubles(after, [vector.width, "rows"])],
        )
        self.nodes = outer_nodes
        rows = self.node("Gather", self.node("Shape", "inputs"), self._constant([0]))
        shape = self.node("Concat", self._constant([vector.width]), rows, axis=0)
        zeros = self.node("Expand", self._constant([[0]], np.float64), shape)
        counts = self._constant(np.arange(vector.count).reshape(-1, 1, 1), np.float64)
        result = self._new_name()
        scan = helper.make_node("Scan", [zeros, counts], [result], body=body, num_scan_inputs=1)
        self.nodes.append(scan)
        return result

    def _constant(self, numbers: ArrayLike, dtype: DTypeLike = np.int64) -> str:
        name = self._new_name()
        self.constants.append(numpy_helper.from_array(np.asarray(numbers, dtype), name))
        return name

    def _new_name(self) -> str:
        return f"v{next(self._numbers)}"


def _doubles(name: str, shape: list[int | str]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.DOUBLE, shape)
