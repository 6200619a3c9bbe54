"""Needs only torch, safetensors and pytest, so that it runs on a bare GPU server."""

import os

import pytest
import torch
from nets import Forward, Recurrent, tied, twins
from support import assert_close, capture, cli, refused, save, tensor_file
from torch import nn

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")


def baked_device():
    function = lambda m, x: m.fc(x) + torch.arange(4, device=x.device) * m.plain.to(x.device)  # noqa: E731
    return Forward(function, fc=nn.Linear(4, 4), plain=torch.rand(4)), torch.randn(2, 4)


def recurrent():
    return Recurrent().eval(), torch.randint(50, (2, 5))


def test_missing_gpu_is_an_error_and_auto_falls_back():
    model, x = twins()
    arguments = "eval", save(model, "scripted"), "--data", tensor_file(x=x, labels=torch.ones(2))
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    assert "'cuda' is not available" in refused(*arguments, "--device", "cuda", env=hidden)
    assert cli(*arguments)["device"] == ("cuda:0" if torch.cuda.is_available() else "cpu")


@needs_cuda
@pytest.mark.parametrize("fmt", ["pt2", "traced"])
@pytest.mark.parametrize("make", [twins, tied, baked_device, recurrent])
def test_outputs_on_cuda(fmt, make):
    model, x = make()
    assert_close(capture(save(model, fmt, x), x, device="cuda")["output"], model(x))


@needs_cuda
def test_evaluation_on_cuda_equals_the_cpu(fmt):
    model, example = twins()
    x = 9 * torch.randn(50, 3, 8, 8) * torch.randn(50, 3, 1, 1)
    data = tensor_file(x=x, labels=torch.randint(5, (50,)))
    arguments = "eval", save(model, fmt, example), "--data", data, "--batch-size", 16
    on_gpu = cli(*arguments, "--device", "cuda")
    assert on_gpu["device"] == "cuda:0"
    assert on_gpu["confusion"] == cli(*arguments, "--device", "cpu")["confusion"]
