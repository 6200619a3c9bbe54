"""Loads a flat state dict into a model by the rule that Moduscope itself follows."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from moduscope.messages import ExportError, abridged
from moduscope.source import Json, Source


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


def load_weights(source: Source, file: Weights) -> None:
    import torch

    weights, skip = file.read(), file.skip
    live = source.model.state_dict(keep_vars=True)
    bare = {key: re.sub(r"(?<![^.])_orig_mod\.", "", key) for key in weights}

    def parametrized(name: str) -> str:
        """PyTorch also loads the keys of the old weight_norm into its parametrization."""
        old = re.fullmatch(r"(.*\.)?([^.]+)_([gv])", name)
        new = old and f"{old[1] or ''}parametrizations.{old[2]}.original{'gv'.index(old[3])}"
        return new if new and new in live and name not in live else name

    def targets(chains: tuple[str, str]) -> dict[str, str | None]:
        strip, add = chains
        names = {key: source.rename(add + bare[key].removeprefix(strip)) for key in weights}
        return {key: name and parametrized(name) for key, name in names.items()}

    candidates = [(strip, add) for add in prefixes(live) for strip in prefixes(bare.values())]
    strip, add = max(candidates, key=lambda chains: len(live.keys() & targets(chains).values()))
    found: dict[str, str] = {}
    unexpected, skipped = [], []
    for key, name in targets((strip, add)).items():
        if name is None or is_skipped(name, skip) or is_skipped(key, skip):
            skipped.append(key)
        elif name in live and name not in found:
            found[name] = key
        else:
            unexpected.append(key)
    loaded = {id(live[name]) for name in found}
    optional = ("_extra_state", "num_batches_tracked")
    missing = [n for n in live if id(live[n]) not in loaded and not n.endswith(optional)]
    misshapen = [
        f"{key} ({list(weights[key].shape)} for the model's {list(live[name].shape)})"
        for name, key in found.items()
        if not name.endswith(optional)
        and not torch.nn.parameter.is_lazy(live[name])
        and weights[key].shape != live[name].shape
    ]
    if kept := [name for name in missing if is_skipped(name, skip)]:
        source.warnings.append(f"Skipped, and so left as the model made them: {abridged(kept)}.")
        missing = [name for name in missing if name not in kept]
        source.note_random(kept)
    faults = {"missing": missing, "unexpected": unexpected, "wrong shape": misshapen}
    if listed := [f"{fault}: {abridged(keys)}" for fault, keys in faults.items() if keys]:
        raise ExportError(
            f"the weights do not fit the model; {'; '.join(listed)}. --skip or --key can mend this"
        )
    source.model.load_state_dict({name: weights[key] for name, key in found.items()}, strict=False)

    if steps := source.metadata.get("preprocessing"):
        steps["normalisation_assumed"] = True
    source.metadata["checkpoint_names"] = {n: key for n, key in found.items() if n != key}
    if list(bare) != list(bare.values()):
        source.notes.append("Removed '_orig_mod.' from the names of the weights.")
    if strip:
        source.notes.append(f"Removed the prefix '{strip}' from the names of the weights.")
    if add:
        source.notes.append(f"Added the prefix '{add}' to the names of the weights.")
    if skipped:
        source.notes.append(f"Skipped weights that this model does not use: {abridged(skipped)}.")
