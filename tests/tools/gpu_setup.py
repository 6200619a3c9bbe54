"""Checks that this Python can run the comparisons on CUDA, and prints where its LibTorch is."""

import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    packages = ["torch", "numpy", "pytest", "safetensors"]
    if missing := [name for name in packages if importlib.util.find_spec(name) is None]:
        sys.exit(f"{sys.executable} lacks {', '.join(missing)}. MODUSCOPE_PYTHON picks another.")
    import torch

    # Otherwise every comparison would be skipped, and the run would pass.
    if not torch.cuda.is_available():
        sys.exit(f"PyTorch {torch.__version__} of {sys.executable} sees no CUDA GPU.")
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}", file=sys.stderr)
    print(Path(torch.__file__).parent)
