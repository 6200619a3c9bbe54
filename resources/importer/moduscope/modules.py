"""What a graph does not record about a model's modules."""

from __future__ import annotations

import contextlib
import linecache
import traceback
from collections.abc import Iterator
from typing import TYPE_CHECKING

from moduscope.source import Json

if TYPE_CHECKING:
    from torch import nn


def calling_line() -> str:
    """The innermost line on the stack that is in a method of one of the model's own classes."""
    from torch import nn

    for frame, line in traceback.walk_stack(None):
        is_own = not frame.f_globals.get("__name__", "").startswith("torch.")
        if (
            is_own
            and frame.f_code.co_name != "__call__"
            and isinstance(frame.f_locals.get("self"), nn.Module)
        ):
            file = frame.f_code.co_filename
            return f"{file}:{line}  {linecache.getline(file, line).strip()}".rstrip()
    return ""


@contextlib.contextmanager
def noting_modules(model: nn.Module) -> Iterator[Json]:
    """By path, each module's class, its hyperparameters, and where it is first called meanwhile."""
    notes: Json = {}
    with contextlib.ExitStack() as hooks:
        for path, module in model.named_modules(remove_duplicate=False):
            note = notes[path] = {"class": f"{type(module).__module__}.{type(module).__qualname__}"}

            def on_call(_module: nn.Module, _inputs: object, note: Json = note) -> None:
                if "called_at" not in note and (line := calling_line()):
                    note["called_at"] = line

            hooks.enter_context(module.register_forward_pre_hook(on_call))
        yield notes
    # Afterwards, when lazy modules have their sizes.
    for path, module in model.named_modules(remove_duplicate=False):
        if path in notes and (details := module.extra_repr()):
            notes[path]["details"] = details
