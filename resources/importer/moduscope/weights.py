"""Loads a flat state dict into a model by the rule that Moduscope itself follows."""

from __future__ import annotations

import contextlib
import dataclasses
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from moduscope.messages import ExportError, abridged
from moduscope.source import Json, Source

if TYPE_CHECKING:
    from torch import Tensor


@dataclasses.dataclass
class Weights:
    """A flat state dict, the name of the file that it was made from, and what to leave out."""

    path: Path
    name: str
    skip: Sequence[str]

    def read(self) -> Json:
        import torch

        try:
            state: Json = torch.load(self.path, map_location="cpu", weights_only=True)
        except Exception as error:
            # Its message, and so the traceback, would show a temporary path that means nothing.
            raise ExportError(f"the weights cannot be read ({type(error).__name__})") from None
        return state


def prefixes(keys: Iterable[str]) -> list[str]:
    """Each chain of `module.` and `model.` that begins a key, shortest first."""
    found = {""}
    for key in keys:
        chain = ""
        while link := re.match(r"(module|model)\.", key[len(chain) :]):
            chain += link[0]
            found.add(chain)
    return sorted(found, key=lambda chain: (len(chain), chain))


def is_skipped(name: str, patterns: Sequence[str]) -> bool:
    """Whether a pattern, with the wildcards of selectors, names the tensor or a module above it."""
    wildcards = {"**.": r"(.*\.)?", "**": ".*", "*": "[^.]*", "?": "[^.]"}
    for pattern in patterns:
        parts = re.findall(r"\*\*\.?|.", pattern.strip("."))
        if re.match("".join(wildcards.get(p, re.escape(p)) for p in parts) + r"(\.|$)", name):
            return True
    return False


def without_wrappers(key: str) -> str:
    return re.sub(r"(?<![^.])_(orig_mod|checkpoint_wrapped_module|fsdp_wrapped_module)\.", "", key)


@dataclasses.dataclass
class Match:
    """How the keys of a file fit a model."""

    strip: str
    add: str
    # By the model's name, the file's.
    found: dict[str, str] = dataclasses.field(default_factory=dict)
    missing: list[str] = dataclasses.field(default_factory=list)
    unexpected: list[str] = dataclasses.field(default_factory=list)
    skipped: list[str] = dataclasses.field(default_factory=list)
    # The model's tensors that were skipped.
    kept: list[str] = dataclasses.field(default_factory=list)
    # By key, the shapes in the file and in the model, where they differ.
    sizes: dict[str, tuple[list[int], list[int]]] = dataclasses.field(default_factory=dict)

    def faults(self) -> str:
        misshapen = [f"{key} ({a} for the model's {b})" for key, (a, b) in self.sizes.items()]
        faults = {"missing": self.missing, "unexpected": self.unexpected, "wrong shape": misshapen}
        return "; ".join(f"{fault}: {abridged(keys)}" for fault, keys in faults.items() if keys)

    def complaint(self) -> str:
        return f"the weights do not fit the model; {self.faults()}"


def match(
    source: Source,
    weights: Mapping[str, Tensor],
    skip: Sequence[str] = (),
    within: Sequence[str] = (),
) -> Match:
    """With `within`, the model is below one of those prefixes, and the rest is skipped."""
    import torch

    live = source.model.state_dict(keep_vars=True)
    bare = {key: without_wrappers(key) for key in weights}

    def parametrized(name: str) -> str:
        """PyTorch also loads the keys of the old weight_norm into its parametrization."""
        old = re.fullmatch(r"(.*\.)?([^.]+)_([gv])", name)
        new = old and f"{old[1] or ''}parametrizations.{old[2]}.original{'gv'.index(old[3])}"
        return new if new and new in live and name not in live else name

    def targets(chains: tuple[str, str]) -> dict[str, str | None]:
        strip, add = chains
        names = {
            key: source.rename(add + bare[key].removeprefix(strip))
            for key in weights
            if not within or bare[key].startswith(strip)
        }
        return {key: (name := names.get(key)) and parametrized(name) for key in weights}

    strips = within or prefixes(bare.values())
    candidates = [(strip, add) for add in prefixes(live) for strip in strips]
    fit = Match(*max(candidates, key=lambda chains: len(live.keys() & targets(chains).values())))
    for key, name in targets((fit.strip, fit.add)).items():
        if name is None or is_skipped(name, skip) or is_skipped(key, skip):
            fit.skipped.append(key)
        elif name in live and name not in fit.found:
            fit.found[name] = key
        else:
            fit.unexpected.append(key)
    loaded = {id(live[name]) for name in fit.found}
    optional = ("_extra_state", "num_batches_tracked")
    for name in live:
        if id(live[name]) not in loaded and not name.endswith(optional):
            (fit.kept if is_skipped(name, skip) else fit.missing).append(name)
    fit.sizes = {
        key: (list(weights[key].shape), list(live[name].shape))
        for name, key in fit.found.items()
        if not name.endswith(optional)
        and not torch.nn.parameter.is_lazy(live[name])
        and weights[key].shape != live[name].shape
    }
    return fit


def find_cure(fit_with: Callable[[Json], Match], sizes: Json) -> Json:
    """Other values for a constructor's `sizes` with which the weights fit. Empty if none is found.

    Each gets a value that no other has, so that a wrong shape shows whose it is.
    """
    marks = {name: 24 * (5 + 2 * index) for index, name in enumerate(sizes)}
    needed = {name: marks[name] for name, value in sizes.items() if value is None}
    for tried in (needed, marks):
        # Neither attempt need be a model that can be built.
        with contextlib.suppress(Exception):
            wanted = {
                own: stored
                for shapes in fit_with(tried).sizes.values()
                for stored, own in zip(*shapes, strict=True)
                if stored != own
            }
            values = {name: wanted.get(size) for name, size in (sizes | tried).items()}
            cure = {name: v for name, v in values.items() if v not in (None, sizes[name])}
            if cure and not fit_with(cure).faults():
                return cure
    return {}


def load_weights(source: Source, weights: Mapping[str, Tensor], fit: Match) -> None:
    if fit.kept:
        source.warnings.append(
            f"Skipped, and so left as the model made them: {abridged(fit.kept)}."
        )
        source.note_random(fit.kept)
    source.model.load_state_dict({n: weights[key] for n, key in fit.found.items()}, strict=False)

    if steps := source.metadata.get("preprocessing"):
        steps["normalisation_assumed"] = True
    source.metadata["checkpoint_names"] = {n: key for n, key in fit.found.items() if n != key}
    if any(without_wrappers(key) != key for key in weights):
        source.notes.append("Removed wrappers such as '_orig_mod.' from the names of the weights.")
    if fit.strip:
        source.notes.append(f"Removed the prefix '{fit.strip}' from the names of the weights.")
    if fit.add:
        source.notes.append(f"Added the prefix '{fit.add}' to the names of the weights.")
    if fit.skipped:
        source.notes.append(
            f"Skipped weights that this model does not use: {abridged(fit.skipped)}."
        )
