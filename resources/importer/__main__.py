"""Moduscope runs this folder, which puts it on `sys.path` whatever the interpreter's settings."""

from moduscope.server import main

main()
