"""Starting `eval` as several ranks on loopback."""

import json
import os
import subprocess

import torch
from support import CLI, free_port, save, tensor_file
from torch import nn

LOOPBACK = "127.0.0.1"


def place(rank, size, port, **more):
    values = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": size, "MASTER_PORT": port, **more}
    return {**os.environ, "MASTER_ADDR": LOOPBACK, **{k: str(v) for k, v in values.items()}}


class Ranks:
    """Started by hand, so that no agent serves the store or ends the rest when one fails."""

    def __init__(self):
        self.port, self.processes = free_port(), []

    def start(self, rank, size, *arguments, **more):
        command = [CLI, "eval", *map(str, arguments), "--json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        environment = place(rank, size, self.port, **more)
        self.processes.append(subprocess.Popen(command, env=environment, **pipes))
        return self.processes[-1]


def ended(process):
    output, errors = process.communicate(timeout=120)
    return process.returncode, output, errors


def failure(process):
    status, output, errors = ended(process)
    assert (status, output, len(errors.splitlines())) == (2, "", 1), errors
    return errors


def result_of(processes):
    *others, (status, output, errors) = map(ended, processes)
    assert (others, status, errors) == ([(0, "", "")] * len(others), 0, "")
    return json.loads(output)


def scores(count=10):
    data = tensor_file(x=torch.randn(count, 7), labels=torch.randint(7, (count,)))
    return save(nn.Identity(), "scripted"), "--data", data
