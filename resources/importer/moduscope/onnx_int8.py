"""Puts what the int8 step has made into the form that ONNX runtimes know."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx_ir as ir
import torch
from onnxscript import opset18


@torch.library.custom_op("moduscope::round_to_bytes", mutates_args=())
def round_to_bytes(x: torch.Tensor, step: float, zero: int) -> torch.Tensor:
    return torch.fake_quantize_per_tensor_affine(x, step, zero, 0, 255)


round_to_bytes.register_fake(lambda x, _step, _zero: torch.empty_like(x))


def rounding_in_onnx(x: Any, step: float, zero: int) -> Any:  # noqa: ANN401
    grid = [
        opset18.Constant(value=ir.tensor(np.array(*pair))) for pair in ((step, "f4"), (zero, "u1"))
    ]
    return opset18.DequantizeLinear(opset18.QuantizeLinear(x, *grid), *grid)


def replace_roundings(program: torch.export.ExportedProgram) -> dict[Any, Callable[..., Any]]:
    """The exporter cannot trace PyTorch's own. Gives the translation of what takes their place."""
    own = torch.ops.moduscope.round_to_bytes.default
    for node in program.graph.nodes:
        rounds = node.target == torch.ops.aten.fake_quantize_per_tensor_affine.default
        if rounds and node.args[3:] == (0, 255):
            node.target, node.args = own, node.args[:3]
    program.graph_module.recompile()
    return {own: rounding_in_onnx}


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


def keep_int8(model: ir.Model) -> None:
    """A weight becomes a cast and a product, which an optimiser would fold into floats.

    ONNX Runtime would then round those again, to a range that overflows without VNNI.
    """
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
        scale = scale.flatten()
        operands = [
            stored,
            add_constant(graph, product, "scale", scale),
            add_constant(graph, product, "zero", np.zeros(scale.shape, np.int8)),
        ]
        node = ir.node("DequantizeLinear", operands, {"axis": axis})
        ir.convenience.replace_nodes_and_values(
            graph, product, [product], [node], product.outputs, node.outputs
        )


def fold_batch_norms(model: ir.Model) -> None:
    """Into the scales before them: a runtime uses integers only where none is in the way."""
    graph = model.graph
    for weight in [node for node in graph if node.op_type == "DequantizeLinear"]:
        layer = only_reader(weight.outputs[0], "Conv")
        norm = layer and only_reader(layer.outputs[0], "BatchNormalization")
        if not layer or not norm:
            continue
        operands = [*weight.inputs[:2], *norm.inputs[1:], *filter(None, layer.inputs[2:])]
        arrays = [array for array in map(constant_in, operands) if array is not None]
        if len(arrays) < len(operands):
            continue
        integers, scale, gain, shift, mean, variance, *bias = arrays
        factor = gain / np.sqrt(variance + norm.attributes.get_float("epsilon", 1e-5))
        # A scale must be positive.
        signs = np.sign(factor).astype(np.int8).reshape(-1, *[1] * (integers.ndim - 1))
        scale = np.where(factor == 0, scale, scale * abs(factor))
        weight.replace_input_with(0, add_constant(graph, layer, "integers", integers * signs))
        weight.replace_input_with(1, add_constant(graph, layer, "scale", scale))
        layer.resize_inputs(3)
        layer.replace_input_with(
            2, add_constant(graph, layer, "bias", (sum(bias) - mean) * factor + shift)
        )
        norm.outputs[0].replace_all_uses_with(layer.outputs[0], replace_graph_outputs=True)
        graph.remove(norm, safe=True)
