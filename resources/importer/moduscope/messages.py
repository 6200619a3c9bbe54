"""Errors, and turning any exception into one line for the user."""

from __future__ import annotations

import difflib
import os
import sys
import sysconfig
import traceback
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

PIP_NAMES = {"PIL": "pillow", "cv2": "opencv-python", "sklearn": "scikit-learn", "yaml": "pyyaml"}


class ExportError(Exception):
    """The model cannot be written; the message says why."""

    def __init__(self, message: str, answers: Mapping[str, str] | None = None) -> None:
        """`answers` has a title for each way to mend it, which is lines of NAME=VALUE."""
        super().__init__(message)
        self.answers = dict(answers or {})


def go_offline(is_offline: bool = True) -> None:
    """For a name that comes from a file, which must not reach any server."""
    os.environ["HF_HUB_OFFLINE"] = str(int(is_offline))
    if constants := sys.modules.get("huggingface_hub.constants"):
        constants.HF_HUB_OFFLINE = is_offline  # type: ignore[attr-defined]


def abridged(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")


def unknown(message: str, name: str, known: Iterable[str]) -> ExportError:
    near = difflib.get_close_matches(name, list(known))
    return ExportError(message + (f"; did you mean {' or '.join(near)}?" if near else ""))


def is_users_file(name: str) -> bool:
    own_folder = f"{Path(__file__).parents[1]}{os.sep}"
    is_library = name.startswith(("<", own_folder, sysconfig.get_path("stdlib")))
    return not is_library and "-packages" not in name


def describe(error: BaseException) -> str:
    """One line that names the cause and, if it lies in the user's code, the place."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ModuleNotFoundError):
        cause = cause.__cause__
    package = (getattr(cause, "name", None) or "").partition(".")[0]
    if package and package not in sys.modules:
        return (
            f"{sys.executable} has no package '{package}'; install it with: "
            f"{sys.executable} -m pip install {PIP_NAMES.get(package, package)}"
        )
    text = " ".join(str(error).strip().partition("\n")[0].split())
    if isinstance(error, ExportError):
        return text
    if isinstance(error, SystemExit):
        text = (
            f"the model's code called sys.exit({error.code!r}) or read the command line; "
            "put that part under `if __name__ == '__main__':`"
        )
    elif "`trust_remote_code=True`" in str(error):
        text = "the model has its own code; if you trust it, give --arg trust_remote_code=True"
    elif "data-dependent" in text:
        text = "the model branches on the values in a tensor, which torch.export cannot record"
    elif text.startswith("Constraints violated") or "user-specified dim hint" in str(error):
        text = "the model's code depends on the size"
    else:
        text = f"{type(error).__name__}: {text[:300]}"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if is_users_file(frame.filename):
            return f"{text} ({Path(frame.filename).name}, line {frame.lineno})"
    return text
