"""What timm's training script and its folders on the Hub record about a model.

It comes from a file, so only settings that cannot name code or another file reach timm.
"""

from __future__ import annotations

from collections.abc import Mapping

from moduscope.source import Json, parse_value

PREPROCESSING: Json = {
    **dict.fromkeys(("input_size", "mean", "std"), list | tuple),
    **dict.fromkeys(("crop_mode", "interpolation"), str),
    "crop_pct": int | float,
}
RENAMED = {"gp": "global_pool", "global_pool": "global_pool", "bn_eps": "bn_eps"}


def parse(texts: Mapping[str, str]) -> Json:
    values = {name: parse_value(text) for name, text in texts.items()}
    known = {name: value for name, value in values.items() if value not in (None, "", "~")}
    # Where timm's own records leave the preprocessing open, timm took the model's default.
    return known | {"is_complete": "pretrained_cfg" in texts or "crop_pct" in texts}


def is_plain(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(is_plain, value))
    return value.isidentifier() if isinstance(value, str) else isinstance(value, int | float)


def known_name(name: str) -> str:
    """Without a tag that this version of timm lacks."""
    import timm

    return name if ":" in name or name in timm.list_pretrained() else name.partition(".")[0]


def arguments(settings: Json) -> Json:
    given = settings.get("model_args", {}) | settings.get("model_kwargs", {})
    given |= {new: settings[old] for old, new in RENAMED.items() if old in settings}
    args = {
        name: value
        for name, value in given.items()
        if is_plain(value) and not name.startswith(("pretrained", "checkpoint", "cache"))
    }
    config = settings.get("pretrained_cfg", {}) | settings
    if isinstance(side := config.get("input_size", config.get("img_size")), int):
        config["input_size"] = (settings.get("in_chans", 3), side, side)
    overlay = {
        key: config[key]
        for key, kind in PREPROCESSING.items()
        if isinstance(config.get(key), kind) and is_plain(config[key])
    }
    if len(overlay.get("input_size", ())) != 3:
        overlay.pop("input_size", None)
    return args | ({"pretrained_cfg_overlay": overlay} if overlay else {})


def class_names(settings: Json) -> list[str]:
    names = settings.get("label_names", [])
    if isinstance(names, dict):
        names = [names[key] for key in sorted(names, key=int)]
    return list(map(str, names))
