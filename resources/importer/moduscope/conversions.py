"""The tensors that transformers merges or splits as it loads them, as formulas over a file's.

A formula is a key of the file, `{"op": "cat" or "stack", "dim", "of": [formulas]}`, or
`{"op": "view", "shape", "strides", "offset", "of": [formula]}`, which reads a contiguous copy.
"""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from moduscope.messages import ExportError

if TYPE_CHECKING:
    from torch import Tensor
    from torch._ops import OpOverload
    from transformers import PreTrainedModel


def converted(
    model: PreTrainedModel, tensors: Mapping[str, Tensor]
) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The file's meta tensors as `from_pretrained` converts them, and the new ones' formulas."""
    from torch.utils._python_dispatch import TorchDispatchMode
    from transformers import conversion_mapping
    from transformers import core_model_loading as loading

    # By storage, which is kept so that its id stays its own.
    makers: dict[int, tuple[object, object]] = {
        id(s := t.untyped_storage()): (s, key) for key, t in tensors.items()
    }

    def formula(tensor: Tensor) -> object:
        view = {"shape": tensor.shape, "strides": tensor.stride()}
        maker = makers[id(tensor.untyped_storage())][1]
        return {"op": "view", **view, "offset": tensor.storage_offset(), "of": [maker]}

    class Tracer(TorchDispatchMode):
        def __torch_dispatch__(
            self,
            op: OpOverload,
            _types: object,
            args: tuple[Any, ...] = (),
            kwargs: Any = None,  # noqa: ANN401
        ) -> object:
            result, name = op(*args, **kwargs or {}), op.overloadpacket.__name__
            if op.is_view or name == "_unsafe_view":
                return result
            if name not in ("cat", "stack", "clone") or not result.is_contiguous():
                raise ExportError(f"transformers computes some weights as it loads them ({name})")
            maker = formula(args[0]) if name == "clone" else None
            dim = args[1] if args[1:] else 0
            maker = maker or {"op": name, "dim": dim, "of": list(map(formula, args[0]))}
            makers[id(result.untyped_storage())] = result.untyped_storage(), maker
            return result

    rules = conversion_mapping.get_model_conversion_mapping(model)
    renamings = [rule for rule in rules if isinstance(rule, loading.WeightRenaming)]
    converters = [rule for rule in rules if isinstance(rule, loading.WeightConverter)]
    by_pattern = {pattern: rule for rule in converters for pattern in rule.source_patterns}
    live = model.state_dict()
    result, formulas, jobs = dict(tensors), {}, {}
    for key in sorted(tensors, key=loading.dot_natural_key):
        name, pattern = loading.rename_source_key(
            key, renamings, converters, model.base_model_prefix, live
        )
        if pattern is not None and name in live:
            if name not in jobs:
                jobs[name] = copy.deepcopy(by_pattern[pattern])
            part = result.pop(key)
            jobs[name].add_tensor(name, key, pattern, lambda tensor=part: tensor)
    for name, job in jobs.items():
        with Tracer():  # type: ignore[no-untyped-call]
            made = job.convert(name, model=model, config=model.config)
        for target, value in made.items():
            result[target] = value[0] if isinstance(value, list) else value
            formulas[target] = formula(result[target])
    return result, formulas
