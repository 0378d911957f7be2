"""Option values as people type them."""

import ast
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from textattack_ext.errors import InputError

DEFAULT_TIMEOUT = 300.0
_CONSTANTS = {"true": True, "false": False, "none": None}


def as_names(name: str, value: Any) -> tuple[str, ...]:
    parts = value.split(",") if isinstance(value, str) else value
    if not isinstance(parts, list | tuple) or not all(
        isinstance(p, str | int | Path) for p in parts
    ):
        raise InputError(f"{name} must be a list of names, not {value!r}.")
    return tuple(str(part).strip() for part in parts if str(part).strip())


def as_label_map(value: Any) -> dict[str, str]:
    if isinstance(value, Mapping):
        return {str(old): str(new) for old, new in value.items()}
    pairs = [part.split("=") for part in as_names("label_map", value)]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError(f"--label-map takes pairs such as 0=positive,1=negative, not {value!r}.")
    return {old.strip(): new.strip() for old, new in pairs}


def as_seconds(timeout: Any) -> float:
    """The time limit on one call to a victim. None is the default, and 0 is no limit."""
    if timeout is None:
        return DEFAULT_TIMEOUT
    if not isinstance(timeout, int | float) or not 0 <= timeout < 1e8:
        raise InputError(f"--timeout takes seconds, or 0 for no limit, not {timeout!r}.")
    return timeout


def as_settings(assignments: Sequence[str]) -> dict[str, Any]:
    """`name=value` pairs. A value that is no Python literal is a string."""
    settings = {}
    for assignment in assignments:
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set takes name=value, not {assignment!r}.")
        try:
            settings[name.replace("-", "_")] = ast.literal_eval(value)
        except (ValueError, SyntaxError):
            settings[name.replace("-", "_")] = _CONSTANTS.get(value.lower(), value)
    return settings
