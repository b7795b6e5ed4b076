"""Build an ONNX graph by calling its operators, and run it on the CPU."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime
from onnx import TensorProto, helper, numpy_helper

_OWN_OPERATORS = {"FastGelu", "MatMulIntegerToFloat", "MultiHeadAttention"}  # onnxruntime's, outside the standard
_LARGE = 4096  # values; such a constant is handed over as it is, and not copied into the graph's bytes

Run = Callable[[Mapping[str, np.ndarray]], Sequence[Any]]


class Graph:
    """`graph("Add", x, bias)` adds a node and returns the name of its output. An array is a constant."""

    def __init__(self, *inputs: str) -> None:
        self._inputs = inputs
        self._nodes: list[Any] = []
        self._constants: dict[str, np.ndarray] = {}

    def __call__(self, operator: str, *inputs: str | np.ndarray | Sequence[int], **attributes: Any) -> str:
        output = f"n{len(self._nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        domain = "com.microsoft" if operator in _OWN_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def compiled(self, *outputs: str) -> Run:
        """Inputs and outputs are float32. The function may be called from several threads."""
        large = {
            name: onnxruntime.OrtValue.ortvalue_from_numpy(v) for name, v in self._constants.items() if v.size > _LARGE
        }
        tensors = [
            _elsewhere(name, value) if name in large else numpy_helper.from_array(value, name)
            for name, value in self._constants.items()
        ]
        ends = (
            [helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in each]
            for each in (self._inputs, outputs)
        )
        graph = helper.make_graph(self._nodes, "judge", next(ends), next(ends), tensors)
        versions = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
        options = onnxruntime.SessionOptions()
        options.add_external_initializers(list(large), list(large.values()))
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or 0)
        options.log_severity_level = 3
        model = helper.make_model(graph, ir_version=11, opset_imports=versions).SerializeToString()
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        return lambda inputs: session.run(None, dict(inputs))

    def _constant(self, value: np.ndarray | Sequence[int]) -> str:
        name = f"c{len(self._constants)}"
        self._constants[name] = np.asarray(value, order="C")
        return name


def _elsewhere(name: str, value: np.ndarray) -> Any:
    kind = helper.np_dtype_to_tensor_dtype(value.dtype)
    tensor = TensorProto(name=name, data_type=kind, dims=value.shape, data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="memory")
    return tensor
