"""Hands a live PyTorch model to Moduscope: `moduscope.show(model, example)`, or `moduscope.save`.

Throughout, other packages are imported where they are used, so that a missing one is reported like
any other error.
"""

from moduscope.live import save
from moduscope.messages import ExportError
from moduscope.showing import show

__all__ = ["ExportError", "save", "show"]
