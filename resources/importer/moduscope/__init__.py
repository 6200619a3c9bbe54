"""Writes a PyTorch model as a .pt2 file for Moduscope: `moduscope.save(model, example, "m.pt2")`.

Throughout, other packages are imported where they are used, so that a missing one is reported like
any other error.
"""

from moduscope.live import save
from moduscope.messages import ExportError

__all__ = ["ExportError", "save"]
