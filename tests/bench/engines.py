"""The forward passes of the peers."""

import importlib.util
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from workloads import Workload, build, example

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Float32 means float32, as in Moduscope.
torch.backends.cudnn.allow_tf32 = False


class Setting(NamedTuple):
    batch: int
    # Above 1, each core reads and runs batches of its own.
    streams: int


Forward = Callable[..., torch.Tensor]
Engine = Callable[[Setting], Forward]


def load(work: Workload) -> torch.nn.Module:
    model = build(work.name)
    model.load_state_dict(torch.load(work.file("pth")))
    return model.to(DEVICE)


def prepared(work: Workload) -> torch.nn.Module:
    """With BatchNorm folded, and channels-last."""
    model = load(work)
    if any(isinstance(module, torch.nn.BatchNorm2d) for module in model.modules()):
        from torch.fx.experimental.optimization import fuse

        model = fuse(model, inplace=True)
    for parameter in model.parameters():
        if parameter.ndim == 4:
            parameter.data = parameter.data.to(memory_format=torch.channels_last)
    return model


def folded(work: Workload, cores: int) -> Engine:
    model = prepared(work)

    def engine(setting: Setting) -> Forward:
        def forward(*inputs: torch.Tensor) -> torch.Tensor:
            # The count is kept for each thread.
            if torch.get_num_threads() != cores // setting.streams:
                torch.set_num_threads(cores // setting.streams)
            scores: torch.Tensor = model(*inputs)
            return scores

        torch.set_num_threads(cores // setting.streams)
        return forward

    return engine


def compiled(work: Workload) -> Forward:
    """The caller's environment turns freezing on, which folds constants and prepacks weights."""
    return torch.compile(prepared(work), dynamic=work.is_text)


def write_onnx(work: Workload) -> None:
    inputs = example(work, 2)
    free = dict.fromkeys([0, 1] if work.is_text else [0], torch.export.Dim.DYNAMIC)
    program = torch.onnx.export(
        load(work).cpu(), inputs, dynamic_shapes=[free] * len(inputs), dynamo=True, verbose=False
    )
    assert program is not None
    program.save(work.file("part"), external_data=False)
    work.file("part").rename(work.file("onnx"))


def need_onnx(work: Workload) -> None:
    if not work.file("onnx").exists():
        if importlib.util.find_spec("onnxscript") is None:
            raise ModuleNotFoundError(name="onnxscript")
        # In a process of its own, so that the exporter's memory does not count.
        subprocess.run([sys.executable, __file__, *work.words()], check=True)


def onnx_runtime(work: Workload, cores: int) -> Engine:
    import onnxruntime

    provider = f"{DEVICE.upper()}ExecutionProvider"
    if provider not in onnxruntime.get_available_providers():
        raise ModuleNotFoundError(name="onnxruntime-gpu")
    strict = {"use_tf32": "0"} if DEVICE == "cuda" else {}
    need_onnx(work)

    def engine(setting: Setting) -> Forward:
        # Its threads spin between operators, but not while images are being decoded.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cores // setting.streams
        options.add_session_config_entry("session.force_spinning_stop", "1")
        session = onnxruntime.InferenceSession(work.file("onnx"), options, [(provider, strict)])
        # Those of PyTorch would spin against them.
        torch.set_num_threads(1)

        def forward(*inputs: torch.Tensor) -> torch.Tensor:
            binding, dense = session.io_binding(), [tensor.contiguous() for tensor in inputs]
            for argument, tensor in zip(session.get_inputs(), dense, strict=True):
                dtype = "int64" if work.is_text else "float32"
                binding.bind_input(argument.name, DEVICE, 0, dtype, tensor.shape, tensor.data_ptr())
            binding.bind_output(session.get_outputs()[0].name)
            if DEVICE == "cuda":
                torch.cuda.synchronize()
            session.run_with_iobinding(binding)
            return torch.from_numpy(binding.copy_outputs_to_cpu()[0])

        return forward

    return engine


def openvino(work: Workload, cores: int, calibration: list[tuple[torch.Tensor, ...]]) -> Engine:
    """In float32, or with samples to calibrate on in NNCF's int8."""
    import openvino as ov

    need_onnx(work)
    core = ov.Core()
    model = core.read_model(work.file("onnx"))
    if not work.is_text:
        model.reshape([-1, 3, 224, 224])
    if calibration:
        import nncf

        feed = nncf.Dataset([[tensor.numpy() for tensor in inputs] for inputs in calibration])
        kind = nncf.ModelType.TRANSFORMER if work.name in ("vit_s", "distilbert") else None
        model = nncf.quantize(model, feed, subset_size=len(calibration), model_type=kind)

    def engine(setting: Setting) -> Forward:
        options = {
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": cores,
            "NUM_STREAMS": setting.streams,
        }
        program, own = core.compile_model(model, "CPU", options), threading.local()
        torch.set_num_threads(1)

        def forward(*inputs: torch.Tensor) -> torch.Tensor:
            if not hasattr(own, "request"):
                own.request = program.create_infer_request()
            arrays = [tensor.contiguous().numpy() for tensor in inputs]
            return torch.from_numpy(own.request.infer(arrays, share_inputs=True)[0])

        return forward

    return engine


def exported(path: Path, cores: int) -> Engine:
    """A .pt2 in plain PyTorch."""
    torch.set_num_threads(cores)
    model = torch.export.load(path).module()
    return lambda _: model


if __name__ == "__main__":
    write_onnx(Workload(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])))
