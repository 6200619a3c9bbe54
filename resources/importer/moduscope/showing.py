"""Opens the window on a live model."""

from __future__ import annotations

import collections
import inspect
import os
import shutil
import subprocess
import sysconfig
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence, Sized
from pathlib import Path
from typing import TYPE_CHECKING, Any

from moduscope.exporting import isolated
from moduscope.live import save, unwrapped
from moduscope.messages import ExportError, describe

if TYPE_CHECKING:
    from torch import Tensor, nn

MOST_BYTES = 2 << 30
IGNORED_LABEL = -100


def named(batch: object, inputs: Sequence[str]) -> dict[str, Tensor]:
    """The model's inputs and `labels`, out of a tensor, a tuple that ends in labels, or a dict."""
    from torch import Tensor

    if isinstance(batch, Mapping):
        tensors = {key: value for key, value in batch.items() if isinstance(value, Tensor)}
        label = next((key for key in ("labels", "label", "target", "y") if key in tensors), None)
        labels = {"labels": tensors.pop(label)} if label else {}
        own = {key: value for key, value in tensors.items() if key in inputs}
        if not own and len(tensors) != 1:
            raise ExportError(
                f"its batches have {', '.join(tensors)}, and none of {', '.join(inputs)}"
            )
        return (own or tensors) | labels
    parts: list[Any] = list(batch) if isinstance(batch, list | tuple) else [batch]
    if isinstance(parts[0], Mapping):
        return named({**parts[0], **dict(zip(["labels"], parts[1:], strict=False))}, inputs)
    return dict(zip([*inputs, "labels"], parts, strict=False))


def joined(batches: list[Tensor], filler: int | None) -> Tensor:
    """Texts are padded to the longest batch."""
    import torch

    if filler is not None and batches[0].ndim == 2 and not batches[0].is_floating_point():
        length = max(batch.shape[1] for batch in batches)
        pad = torch.nn.functional.pad
        batches = [pad(batch, (0, length - batch.shape[1]), value=filler) for batch in batches]
    return torch.cat(batches)


def gather(data: Iterable[Any], inputs: Sequence[str], pad_id: int) -> dict[str, Tensor]:
    """All that the data gives, in its own order, or else as much as fits of a random one."""
    import torch
    from torch.utils.data import DataLoader, Dataset, IterableDataset

    if isinstance(data, IterableDataset):
        data = DataLoader(data, batch_size=32)
    elif isinstance(data, Dataset) and isinstance(data, Sized):
        first = named(next(iter(DataLoader(data))), inputs)
        is_large = len(data) * sum(tensor.nbytes for tensor in first.values()) > MOST_BYTES
        data = DataLoader(data, batch_size=32, shuffle=is_large)
    columns, size, count = collections.defaultdict(list), 0, 0
    for batch in data:
        if size > MOST_BYTES:
            warnings.warn(f"The window gets only {count} samples of the data.", stacklevel=3)
            break
        for name, tensor in named(batch, inputs).items():
            columns[name].append(torch.as_tensor(tensor).detach().to("cpu", copy=True))
            size += columns[name][-1].nbytes
        count += len(next(iter(columns.values()))[-1])
    if not columns:
        raise ExportError("it has no samples")
    fillers = {"labels": IGNORED_LABEL, "input_ids": pad_id}
    is_text = "attention_mask" in columns
    return {
        n: joined(columns.pop(n), fillers.get(n, 0) if is_text else None) for n in list(columns)
    }


def class_names_of(data: object) -> Iterable[str] | None:
    """Those of torchvision's data sets, also within a loader or a subset."""
    while data is not None and not hasattr(data, "classes"):
        data = getattr(data, "dataset", None)
    return getattr(data, "classes", None)


def show(
    model: nn.Module,
    example: Tensor | Sequence[Any] | Mapping[str, Any],
    data: Iterable[Any] | str | os.PathLike[str] | None = None,
    **settings: Any,  # noqa: ANN401
) -> subprocess.Popen[bytes]:
    """Opens the window on a copy of `model`, and returns its process without waiting for it.

    `data` is a Dataset, a DataLoader or the path of anything that the window opens. `example` and
    the settings are those of `save`.
    """
    import torch

    places = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    if not (program := shutil.which("moduscope", path=places)):
        raise ExportError("the program moduscope is not on the PATH; install its wheel with pipx")
    folder = Path(tempfile.mkdtemp(prefix="moduscope-"))
    inner = unwrapped(model)
    command = [program, "--temporary", str(folder / f"{type(inner).__name__}.pt2")]
    try:
        save(model, example, command[-1], **{"class_names": class_names_of(data), **settings})
        if isinstance(data, str | os.PathLike):
            command += ["--data", str(Path(data).absolute())]
        elif data is not None:
            count = len(example) if isinstance(example, list | tuple) else 1
            positional = [*inspect.signature(inner.forward).parameters][:count]
            pad_id = getattr(getattr(inner, "config", None), "pad_token_id", None) or 0
            with isolated():
                tensors = gather(
                    data, [*example] if isinstance(example, Mapping) else positional, pad_id
                )
            torch.save(tensors, folder / "data.pt")
            command += ["--data", str(folder / "data.pt")]
        # In a session of its own, so that interrupting the script or the notebook leaves it open.
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    except BaseException as error:
        shutil.rmtree(folder)
        if not isinstance(error, Exception):
            raise
        raise ExportError(f"the model cannot be shown: {describe(error)}") from error
