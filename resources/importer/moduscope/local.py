"""Models from a class, factory or instance in the user's file."""

from __future__ import annotations

import importlib.util
import inspect
import sys
from pathlib import Path
from types import ModuleType

from moduscope.live import without_wrappers
from moduscope.messages import ExportError, unknown
from moduscope.source import Json, Source


def load(file: Path) -> ModuleType:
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
    return code


def member(code: ModuleType, name: str) -> object:
    if not hasattr(code, name):
        public = [key for key, value in vars(code).items() if callable(value)]
        raise unknown(f"{Path(str(code.__file__)).name} defines no '{name}'", name, public)
    return getattr(code, name)


def models_in(code: ModuleType) -> dict[str, object]:
    """Its instances and classes. A function could do anything, so it must say what it returns."""
    from torch import nn

    def is_module_class(value: object) -> bool:
        return isinstance(value, type) and issubclass(value, nn.Module)

    def is_model(value: object) -> bool:
        if getattr(value, "__module__", None) != code.__name__:
            return isinstance(value, nn.Module)
        result = getattr(value, "__annotations__", {}).get("return")
        if isinstance(result, str):
            result = nn.Module if result.endswith("nn.Module") else vars(code).get(result)
        return isinstance(value, nn.Module) or is_module_class(value) or is_module_class(result)

    return {name: value for name, value in vars(code).items() if is_model(value)}


def parameters_of(maker: object) -> dict[str, inspect.Parameter]:
    from torch import nn

    if not callable(maker) or isinstance(maker, nn.Module):
        return {}
    listed = inspect.signature(maker).parameters.items()
    return {name: p for name, p in listed if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


def accepted(maker: object, args: Json) -> Json:
    return {name: value for name, value in args.items() if name in parameters_of(maker)}


def sizes_taken(maker: object, args: Json) -> Json:
    """Its whole numbers, and None for each argument that it still needs."""
    values = {name: args.get(name, p.default) for name, p in parameters_of(maker).items()}
    return {
        name: None if value is inspect.Parameter.empty else value
        for name, value in values.items()
        if value is inspect.Parameter.empty or type(value) is int
    }


def construct(maker: object, name: str, args: Json) -> Source:
    from torch import nn

    model = maker
    if callable(maker) and not isinstance(maker, nn.Module):
        try:
            inspect.signature(maker).bind(**args)
        except TypeError as error:
            raise ExportError(f"{name}: {error}; set arguments with --arg NAME=VALUE") from error
        model = maker(**args)
    elif args:
        raise ExportError(f"'{name}' is not a class or function, so --arg does not apply")
    if not isinstance(model, nn.Module):
        raise ExportError(f"'{name}' gives a {type(model).__name__}, not a torch.nn.Module")
    return Source(without_wrappers(model).cpu())
