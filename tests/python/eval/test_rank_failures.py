"""Ranks that fail, die, lag or never start."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from data_support import Reader, save_reader, write_tokenizer
from rank_support import LOOPBACK, failure, result_of, scores
from support import CLI, cli, free_port, save
from torch import nn


def test_a_failure_reaches_every_rank(ranks):
    model, *data = scores()
    processes = [ranks.start(r, 3, "gone.pt" if r == 1 else model, *data) for r in range(3)]
    errors = list(map(failure, processes))
    assert all("gone.pt: no such file" in error for error in errors)
    assert "rank 1 failed" in errors[0]


@pytest.mark.slow
def test_ranks_with_other_samples_are_refused(ranks):
    model, _, data = scores()
    np.savez("other.npz", x=np.zeros((9, 7), "float32"), labels=np.zeros(9, int))
    ranks.start(0, 2, model, "--data", "other.npz")
    assert "rank 0 has other samples" in failure(ranks.start(1, 2, model, "--data", data))


def test_ranks_with_other_contents_under_the_same_labels_are_refused(ranks):
    model = save(nn.Identity(), "scripted")
    for rank in range(2):
        np.savez(f"{rank}.npz", x=np.eye(9, 7, rank, "float32"), labels=np.zeros(9, int))
        ranks.start(rank, 2, model, "--data", f"{rank}.npz")
    assert "rank 0 has other samples" in failure(ranks.processes[1])


def test_ranks_with_another_graph_under_the_same_weights_are_refused(ranks):
    _, *data = scores()
    for rank, activation in enumerate([nn.ReLU(), nn.Tanh()]):
        ranks.start(rank, 2, save(nn.Sequential(activation), "scripted", name=rank), *data)
    assert "another model" in failure(ranks.processes[1])


def test_rank_0_listens_only_on_the_masters_address(ranks):
    def listening():
        tables = [Path("/proc/net", name) for name in ("tcp", "tcp6")]
        rows = [line.split() for t in tables if t.exists() for line in t.read_text().splitlines()]
        return [row[1] for row in rows if row[1].endswith(f":{ranks.port:04X}") and row[3] == "0A"]

    first = ranks.start(0, 2, *scores())
    while not (addresses := listening()):
        assert first.poll() is None
        time.sleep(0.05)
    assert addresses == [f"0100007F:{ranks.port:04X}"]


@pytest.mark.parametrize(
    ("absent", "message"),
    [
        pytest.param(0, "could not be reached", marks=pytest.mark.slow),
        pytest.param(1, "rank 1 did not start", marks=pytest.mark.slow),
        (2, "rank 2 did not start"),
    ],
)
def test_a_rank_that_never_starts(ranks, absent, message):
    arguments = scores()
    present = [r for r in range(3) if r != absent]
    processes = [ranks.start(r, 3, *arguments, MODUSCOPE_RANK_TIMEOUT=2) for r in present]
    errors = list(map(failure, processes))
    assert any(message in error for error in errors), errors


def held_up(ranks, slow, size=3):
    """Ranks of which one cannot tokenise its text until a line is written to `gate`."""
    write_tokenizer()
    Path("data.tsv").write_text("good\t1\nbad\t0\nthe film\t1\n")
    arguments = save_reader(Reader(2), ["no", "yes"]), "--data", "data.tsv"
    os.mkfifo("gate")
    Path("python").write_text(f'#!/bin/sh\nread -r _ <gate && exec {sys.executable} "$@"\n')
    Path("python").chmod(0o755)
    alone = cli("eval", *arguments)
    waits = {"MODUSCOPE_PYTHON": Path("python").resolve(), "XDG_CACHE_HOME": Path("new").resolve()}
    return alone, [
        ranks.start(r, size, *arguments, MODUSCOPE_RANK_TIMEOUT=4, **(waits if r == slow else {}))
        for r in range(size)
    ]


def outlasts_the_timeout(process):
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(6)


@pytest.mark.slow
def test_a_slow_rank_is_waited_for(ranks):
    alone, processes = held_up(ranks, 1)
    with Path("gate").open("w") as gate:
        outlasts_the_timeout(processes[-1])
        print(file=gate)
    assert result_of(processes)["confusion"] == alone["confusion"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("victim", "cause", "message"),
    [
        (0, signal.SIGKILL, "the connection to rank 0"),
        (0, signal.SIGSTOP, "has not answered"),
        (1, signal.SIGKILL, "rank 1 has given no sign of life"),
        (1, signal.SIGTERM, "rank 1 failed: cancelled"),
        (2, signal.SIGKILL, "rank 2 has given no sign of life"),
    ],
)
def test_a_rank_that_dies(ranks, victim, cause, message):
    _, processes = held_up(ranks, victim)
    with Path("gate").open("w"):
        outlasts_the_timeout(processes[-1])
        processes.pop(victim).send_signal(cause)
        for process in processes:
            assert message in failure(process)


@pytest.mark.slow
def test_torchrun_with_a_restart_and_two_runs_on_one_store():
    model, _, data = scores()
    Path("job").write_text(
        "#!/bin/sh\n"
        f'[ "$TORCHELASTIC_RESTART_COUNT$RANK" = 01 ] && exec {CLI} eval gone.pt --data {data}\n'
        f"{CLI} eval {model} --data {data} --predictions first.csv &&\n"
        f"{CLI} eval {model} --data {data} --predictions second.csv\n"
    )
    Path("job").chmod(0o755)
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=3", "--no-python"]
    command += [f"--master-addr={LOOPBACK}", f"--master-port={free_port()}", "--max-restarts=1"]
    done = subprocess.run([*command, "./job"], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout.count("Accuracy")) == (0, 2), done.stderr
    assert "gone.pt" in done.stderr
    cli("eval", model, "--data", data, "--predictions", "alone.csv")
    assert len({Path(f"{name}.csv").read_text() for name in ("first", "second", "alone")}) == 1
