"""Writing an ONNX graph as a sequence of calls."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

OPSET, IR_VERSION = 17, 8  # old enough for every ONNX Runtime that Stentor allows
INPUT, OUTPUT = "x", "embedding"
KEPT_TYPES = (np.uint8, np.int8, np.int32)

Shape = Sequence[int | str]


class Builder:
    """``graph("Relu", x)`` adds a node and returns the name of its output.

    An input that is not such a name becomes a constant, of float32 or int64 unless it has one of
    `KEPT_TYPES`. An operator of ONNX Runtime's own is written as ``com.microsoft.Name``.
    """

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: dict[tuple[object, ...], TensorProto] = {}

    def __call__(self, operator: str, *inputs: ArrayLike, **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        output = f"t{len(self.nodes)}"
        domain, _, operator = operator.rpartition(".")
        node = helper.make_node(operator, names, [output], domain=domain or None, **attributes)
        self.nodes.append(node)
        return output

    def floats(self, x: str) -> str:
        return self("Cast", x, to=TensorProto.FLOAT)

    def serialise(
        self, takes: Shape, gives: Shape, metadata: Mapping[str, str], also: Sequence[str] = ()
    ) -> bytes:
        """Return the model that leads from `INPUT` to the last node, and `also` to some others."""
        self.nodes[-1].output[0] = OUTPUT
        outputs = [(OUTPUT, gives), *((name, None) for name in also)]
        graph = helper.make_graph(
            self.nodes,
            "campplus",
            [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, takes)],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, s) for name, s in outputs],
            list(self.constants.values()),
        )
        domains = sorted({node.domain for node in self.nodes})
        opsets = [helper.make_opsetid(domain, 1 if domain else OPSET) for domain in domains]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        helper.set_model_props(model, dict(metadata))
        return model.SerializeToString()

    def _constant(self, value: ArrayLike) -> str:
        array = np.asarray(value)
        if array.dtype not in KEPT_TYPES:
            array = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        key = (array.dtype, array.shape, array.tobytes())
        if key not in self.constants:
            self.constants[key] = numpy_helper.from_array(array, f"c{len(self.constants)}")
        return self.constants[key].name
