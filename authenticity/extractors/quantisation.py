"""Rewrites the weight products of an ONNX graph in int8.

Each token is scaled by its own largest value, so that nothing outside a part can move its result.
Before that, each channel is centred and evened out by ranges measured once on training files
(after SmoothQuant, Xiao et al. 2023). The bundle holds those ranges, so that every machine builds
the same model.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import onnx
from onnx import helper, numpy_helper

from authenticity.runtime import open_session

# Seven bits: without VNNI, x86 adds pairs of products in 16 bits, and eight would saturate.
WEIGHT_LIMIT = 63
# How much of a channel's range moves from the activations into the weights.
SMOOTHING = 0.5


def measure_ranges(model: onnx.ModelProto, inputs: Iterable[np.ndarray]) -> list[np.ndarray]:
    """The centre and reach, (2, channels), of each activation that meets a weight, in order."""
    names = list(_products(model.graph))
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = open_session(model.SerializeToString())
    seen = [
        [np.stack([a[0].mean(0), a[0].min(0), a[0].max(0)]) for a in session.run(names, {"x": x})]
        for x in inputs
    ]
    ranges = []
    for activation in zip(*seen, strict=True):
        centre, low, high = np.mean(activation, axis=0)
        ranges.append(np.stack([centre, np.maximum(high - centre, centre - low)]))
    return ranges


def quantise(model: onnx.ModelProto, ranges: Sequence[np.ndarray]) -> None:
    """`ranges` may be those of a deeper cut of the same network."""
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    products = _products(graph)
    replacements = {}
    for (name, nodes), (centre, reach) in zip(
        products.items(), ranges[: len(products)], strict=True
    ):
        matrices = [numpy_helper.to_array(weights[node.input[1]]) for node in nodes]
        replacements[nodes[0].output[0]] = _int8(graph, name, nodes, matrices, centre, reach)
        replacements |= {node.output[0]: [] for node in nodes[1:]}
    nodes = [new for node in graph.node for new in replacements.get(node.output[0], [node])]
    used = {name for node in nodes for name in node.input}
    kept = [tensor for tensor in graph.initializer if tensor.name in used]
    model.graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))


def _products(graph: onnx.GraphProto) -> dict[str, list[onnx.NodeProto]]:
    """The products with a weight, by the activation that they share."""
    weights = {tensor.name for tensor in graph.initializer if len(tensor.dims) == 2}
    products: dict[str, list[onnx.NodeProto]] = {}
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in weights:
            products.setdefault(node.input[0], []).append(node)
    return products


def _int8(
    graph: onnx.GraphProto,
    activation: str,
    products: list[onnx.NodeProto],
    matrices: list[np.ndarray],
    centre: np.ndarray,
    reach: np.ndarray,
) -> list[onnx.NodeProto]:
    nodes: list[onnx.NodeProto] = []

    def constant(value: np.ndarray | np.generic) -> str:
        name = f"int8/{len(graph.initializer)}"
        graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def apply(operator: str, *inputs: str, **attributes: object) -> str:
        name = f"{activation}/int8/{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))  # type: ignore[arg-type]
        return name

    reach = np.maximum(reach, np.median(reach) / 20)
    heaviest = np.maximum(np.abs(np.hstack(matrices)).max(axis=1), 1e-5)
    evening = reach**SMOOTHING / heaviest ** (1 - SMOOTHING)
    even = apply("Mul", apply("Sub", activation, constant(centre)), constant(1 / evening))
    largest = apply("ReduceMax", apply("Abs", even), axes=[-1])
    largest = apply("Max", largest, constant(np.float32(1e-12)))
    step, zero = np.float32(1 / 127), constant(np.uint8(128))
    tokens = apply("QuantizeLinear", apply("Div", even, largest), constant(step), zero)
    for product, matrix in zip(products, matrices, strict=True):
        evened = matrix * evening[:, None]
        scale = np.maximum(np.abs(evened).max(axis=0), 1e-12) / WEIGHT_LIMIT
        whole = apply("MatMulInteger", tokens, constant(np.rint(evened / scale).astype("i1")), zero)
        scaled = apply(
            "Mul", apply("Cast", whole, to=onnx.TensorProto.FLOAT), constant(scale * step)
        )
        offset = (centre.astype("f8") @ matrix).astype("f4")
        apply("Add", apply("Mul", scaled, largest), constant(offset))
        nodes[-1].output[0] = product.output[0]
    return nodes
