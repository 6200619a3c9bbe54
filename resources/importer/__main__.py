"""Moduscope runs this folder, which puts it on `sys.path` whatever the interpreter's settings."""

import sys

from moduscope.program import main

sys.exit(main())
