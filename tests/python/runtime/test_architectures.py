import pytest
import torch
from architectures import CASES, build
from support import (
    TOLERANCE,
    assert_close,
    capture,
    cli,
    export,
    hooked,
    leaves,
    load,
    recipe,
    relative_error,
    save,
)


def wrong_captures(captured, calls):
    """Modules with one tensor a call, whose captures are not what their hooks saw."""
    wrong, compared = [], 0
    for name, outputs in calls.items():
        for number, tensors in enumerate(outputs):
            key = name + (f"@{number}" if number else "")
            if key in captured and len(tensors) == 1:
                compared += 1
                if relative_error(captured[key], tensors[0]) > TOLERANCE:
                    wrong.append(key)
            elif f"{key}:0" in captured and len(tensors) == 1:
                wrong.append(f"{key} (taken for a tuple)")
    return wrong, compared


@pytest.mark.parametrize(("name", "fmt"), CASES)
def test_architecture(name, fmt, record_property):
    model, make_inputs = build(name)
    path = save(model, fmt, *make_inputs(2).values())

    listed = cli("inspect", path)
    assert listed["runnable"]
    assert listed["parameters"]["total"] == sum(p.numel() for p in model.parameters())
    modules = [module["path"] for module in listed["modules"] if module["kind"] == "module"]
    assert modules == [name for name, _ in model.named_modules(remove_duplicate=False)]

    inputs = make_inputs(2)
    output, calls = hooked(model, *inputs.values())
    captured = capture(path, inputs, taps=["type:*"])
    assert_close(captured["output"], leaves(output)[0])
    record_property("error", relative_error(captured["output"], leaves(output)[0]))
    wrong, compared = wrong_captures(captured, calls)
    assert wrong == []
    assert compared >= len(calls) / 2

    # The edited export must be the edited model, in Python too, and at another batch size.
    steps = [{"op": "scale", "factor": 1.25}, {"op": "freeze", "select": "param:**.weight"}]
    if name != "lstm":
        steps.append({"op": "activation", "name": "squared-relu", "openai_gelu": True})
    edits = recipe(*steps)
    reloaded = load(export(path, *edits))
    for tensor_name, parameter in reloaded.named_parameters():
        assert parameter.requires_grad == (not tensor_name.endswith(".weight")), tensor_name
    with torch.no_grad():
        edited = leaves(reloaded(*inputs.values()))[0]
    assert relative_error(edited, captured["output"]) > 10 * TOLERANCE
    three = {key: value[[0, 1, 0]] for key, value in inputs.items()}
    assert_close(capture(path, three, *edits)["output"], edited[[0, 1, 0]])
