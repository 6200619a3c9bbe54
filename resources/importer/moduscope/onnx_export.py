"""Turns a .pt2 or TorchScript file into ONNX, and runs that in ONNX Runtime."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.utils import _pytree as pytree

from moduscope.messages import ExportError, describe
from moduscope.source import Json


def missing_operator(error: BaseException) -> str | None:
    """The operator that either of PyTorch's exporters has stopped at."""
    cause: BaseException | None = error
    while cause:
        for pattern in (
            r"No ONNX function found for <\w+\(op='([^']+)'",
            r"the operator '([^']+)'",
        ):
            if found := re.search(pattern, str(cause)):
                return found[1]
        cause = cause.__cause__
    return None


def save_optimised(program: torch.onnx.ONNXProgram, target: Path) -> None:
    from moduscope.onnx_int8 import fold_batch_norms, keep_int8

    keep_int8(program.model)
    program.optimize()
    fold_batch_norms(program.model)
    program.optimize()
    # Stack traces would tell where the model was made.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    program.save(target)


def from_program(source: Path, target: Path, names: list[str]) -> None:
    from moduscope.onnx_int8 import replace_roundings

    exported = torch.export.load(source)
    program = torch.onnx.export(
        exported,
        custom_translation_table=replace_roundings(exported),
        output_names=names or None,
        dynamo=True,
        optimize=False,
        verbose=False,
    )
    assert program is not None
    save_optimised(program, target)


def from_script(source: Path, target: Path, inputs: dict[str, torch.Tensor], guessed: bool) -> None:
    """A script records no sizes. Where they were guessed, only those of features are fixed."""
    import onnx_ir

    def free_axes(value: torch.Tensor) -> dict[int, str]:
        features = 1 if value.is_floating_point() and value.dim() != 3 else None
        axes = [axis for axis in range(value.dim()) if axis == 0 or (guessed and axis != features)]
        return {axis: f"size_{axis}" if axis else "batch" for axis in axes}

    script = torch.jit.load(source, map_location="cpu").eval()
    has_int8 = any(weight.dtype == torch.int8 for weight in script.parameters())
    plain = source.with_suffix(".onnx") if has_int8 else target
    torch.onnx.export(
        script,
        tuple(inputs.values()),
        plain,
        input_names=list(inputs),
        dynamic_axes={name: free_axes(value) for name, value in inputs.items()},
        dynamo=False,
        do_constant_folding=False,  # it would turn int8 weights back into floats
    )
    if has_int8:
        save_optimised(torch.onnx.ONNXProgram(onnx_ir.load(plain), None), target)


def outputs_of(path: Path, inputs: dict[str, torch.Tensor]) -> list[Any]:
    import onnxruntime

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    wanted = [each.name for each in session.get_inputs()]
    values = (
        inputs if set(wanted) <= set(inputs) else dict(zip(wanted, inputs.values(), strict=False))
    )
    return pytree.tree_leaves(session.run(None, {name: values[name].numpy() for name in wanted}))


def export_onnx(request: Json, send: Callable[[Json], None]) -> None:
    """Leaves ONNX Runtime's outputs in a file, for the caller to compare with its own."""
    import onnxruntime  # noqa: F401  # a missing package should not show only at the end
    import onnxscript  # noqa: F401

    source, target = Path(request["source"]), Path(request["target"])
    inputs = torch.load(request["inputs"], weights_only=True)
    send({"stage": "Converting to ONNX"})
    try:
        if source.suffix == ".pt2":
            from_program(source, target, request["outputs"])
        else:
            from_script(source, target, inputs, request["guessed"])
    except Exception as error:
        if operator := missing_operator(error):
            raise ExportError(f"ONNX has nothing for the operator {operator}") from error
        # The exporter's own message is advice on reporting it.
        raise ExportError(
            f"PyTorch's exporter failed: {describe(error.__cause__ or error)}"
        ) from error
    send({"stage": "Running it in ONNX Runtime"})
    try:
        outputs = outputs_of(target, inputs)
    except Exception as error:
        raise ExportError(f"ONNX Runtime cannot run the new file: {error}") from error
    torch.save(
        {str(index): torch.tensor(value) for index, value in enumerate(outputs)}, request["results"]
    )
    send({"notes": [], "warnings": []})
