"""The long-lived helper of `model/import/python.cpp`. Both ways, each line is one JSON object.

A request names the packages to import and the words of a job. The packages are imported here, once.
The job runs in a forked copy, so that nothing of one model's code is left for the next. It sends
its stages, and then either its remarks or an error. `ended` follows, even if it has crashed.

Jobs for a tokenizer run no model's code, and must answer at each key that is typed. So they go to a
second helper, which does them itself and keeps the tokenizer. It also reads tables.
"""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from moduscope.building import build, survey
from moduscope.hugging_face import download
from moduscope.messages import describe
from moduscope.processing import serve
from moduscope.program import convert
from moduscope.source import Json
from moduscope.tables import unpack_table
from moduscope.tokenising import use_tokenizer


def run_job(words: list[str], send: Callable[[Json], None]) -> None:
    try:
        match words:
            case ["--tokenizer", request]:
                use_tokenizer(json.loads(Path(request).read_bytes()), send)
            case ["--table", path, folder, form]:
                unpack_table(Path(path), Path(folder), form == "data", send)
            case ["--build", request]:
                build(json.loads(Path(request).read_bytes()), send)
            case ["--survey", request]:
                survey(json.loads(Path(request).read_bytes()), send)
            case ["--onnx", request]:
                from moduscope.onnx_export import export_onnx  # it needs torch to be imported

                export_onnx(json.loads(Path(request).read_bytes()), send)
            case ["--download", repository]:
                download(repository, send)
            case _:
                convert(words, send)
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        send({"error": describe(error), "answers": getattr(error, "answers", {})})


def main() -> None:
    # Descriptors, not sys.stdout, because native code and child processes print too.
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.dont_write_bytecode = True
    if sys.argv[1:] == ["--process"]:
        serve(channel)
        return
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # A script that parses its command line on import stops at this option, and so does not start
    # training with its defaults.
    sys.argv[1:] = ["--imported-by-moduscope"]

    def send(message: Json) -> None:
        channel.write(json.dumps(message).encode() + b"\n")
        channel.flush()

    for request in map(json.loads, requests):
        os.ftruncate(2, 0)
        importlib.invalidate_caches()
        for package in request["imports"]:
            with contextlib.suppress(Exception):  # the job meets it again, and reports it
                importlib.import_module(package)
        # In hexadecimal, since paths need not be UTF-8.
        folder, *words = (os.fsdecode(bytes.fromhex(word)) for word in request["words"])
        status = 0
        if not request["forks"]:
            run_job(words, send)
        elif job := os.fork():
            status = os.waitstatus_to_exitcode(os.waitpid(job, 0)[1])
        else:
            try:
                os.chdir(folder)
                run_job(words, send)
                sys.stdout.flush()
            finally:
                os._exit(0)
        send({"ended": f"signal {-status}" if status < 0 else f"exit status {status}"})
