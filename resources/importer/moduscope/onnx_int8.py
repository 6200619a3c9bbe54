"""Puts int8 weights into the form that ONNX runtimes know: DequantizeLinear before the layer."""

from __future__ import annotations

import numpy as np
import onnx_ir as ir


def constant_in(value: ir.Value | None) -> np.ndarray | None:
    return None if value is None or value.const_value is None else value.const_value.numpy()


def only_reader(value: ir.Value, op: str) -> ir.Node | None:
    readers = value.consumers()
    is_alone = len(readers) == 1 and not value.is_graph_output()
    return readers[0] if is_alone and readers[0].op_type == op else None


def add_constant(graph: ir.Graph, beside: ir.Node, role: str, array: np.ndarray) -> ir.Value:
    tensor = ir.tensor(array)
    value = ir.Value(
        name=f"{beside.outputs[0].name}_{role}",
        shape=tensor.shape,
        type=ir.TensorType(tensor.dtype),
        const_value=tensor,
    )
    graph.register_initializer(value)
    return value


def fold_batch_norm(graph: ir.Graph, weight: ir.Value, scale: np.ndarray) -> np.ndarray:
    """Gives the new scale. A runtime uses integers only if no BatchNorm is in the way."""
    layer = only_reader(weight, "Conv")
    norm = layer and only_reader(layer.outputs[0], "BatchNormalization")
    if not layer or not norm:
        return scale
    gain, shift, mean, variance = (constant_in(value) for value in norm.inputs[1:])
    has_bias = len(layer.inputs) > 2 and layer.inputs[2] is not None
    bias = constant_in(layer.inputs[2]) if has_bias else np.zeros_like(scale)
    if gain is None or shift is None or mean is None or variance is None or bias is None:
        return scale
    factor = gain / np.sqrt(variance + norm.attributes.get_float("epsilon", 1e-5))
    layer.resize_inputs(3)
    layer.replace_input_with(2, add_constant(graph, layer, "bias", (bias - mean) * factor + shift))
    norm.outputs[0].replace_all_uses_with(layer.outputs[0], replace_graph_outputs=True)
    graph.remove(norm, safe=True)
    return np.asarray(scale * factor)


def keep_int8(model: ir.Model) -> None:
    """The exporter writes a cast and a product, which its optimiser would fold into floats."""
    graph = model.graph
    for product in [node for node in graph if node.op_type == "Mul"]:
        cast = product.inputs[0] and product.inputs[0].producer()
        stored = cast.inputs[0] if cast and cast.op_type == "Cast" else None
        integers, scale = constant_in(stored), constant_in(product.inputs[1])
        if integers is None or scale is None or integers.dtype != np.int8:
            continue
        axis = int(np.argmax(scale.shape))
        if scale.ndim != integers.ndim or scale.size != integers.shape[axis]:
            continue
        scale = fold_batch_norm(graph, product.outputs[0], scale.flatten())
        if (scale <= 0).any():
            signs = np.sign(scale).astype(np.int8).reshape(-1, *[1] * (integers.ndim - 1))
            stored = add_constant(graph, product, "integers", integers * signs)
            scale = np.where(scale == 0, np.ones_like(scale), abs(scale))
        operands = [
            stored,
            add_constant(graph, product, "scale", scale),
            add_constant(graph, product, "zero", np.zeros(scale.shape, np.int8)),
        ]
        node = ir.node("DequantizeLinear", operands, {"axis": axis})
        ir.convenience.replace_nodes_and_values(
            graph, product, [product], [node], product.outputs, node.outputs
        )
