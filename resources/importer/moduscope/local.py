"""Models from a class, factory or instance in the user's file."""

from __future__ import annotations

import importlib.util
import inspect
import sys
from pathlib import Path

from moduscope.live import without_wrappers
from moduscope.messages import ExportError, unknown
from moduscope.source import Json, Source


def from_file(file: Path, name: str, args: Json, has_weights: bool) -> Source:
    from torch import nn

    if not file.is_file():
        raise unknown(f"there is no file {file}", str(file), map(str, file.parent.glob("*.py")))
    file = file.absolute()
    # A file inside a package may use relative imports, which need its dotted name.
    root = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
    dotted = ".".join(file.relative_to(root).with_suffix("").parts)
    sys.path[:0] = [str(file.parent), str(root)]
    sys.path.append(str(Path.cwd()))
    spec = importlib.util.spec_from_file_location(dotted, file)
    assert spec
    assert spec.loader
    code = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(dotted, code)
    spec.loader.exec_module(code)

    if not hasattr(code, name):
        public = [key for key, value in vars(code).items() if callable(value)]
        raise unknown(f"{file.name} defines no '{name}'", name, public)
    model = getattr(code, name)
    if callable(model) and not isinstance(model, nn.Module):
        try:
            inspect.signature(model).bind(**args)
        except TypeError as error:
            raise ExportError(f"{name}: {error}; set arguments with --arg NAME=VALUE") from error
        model = model(**args)
    elif args:
        raise ExportError(f"'{name}' is not a class or function, so --arg does not apply")
    if not isinstance(model, nn.Module):
        raise ExportError(f"'{name}' gives a {type(model).__name__}, not a torch.nn.Module")
    source = Source(without_wrappers(model).cpu())
    if not has_weights:
        source.warnings.append("Without --weights, the weights are those that the code set.")
    return source
