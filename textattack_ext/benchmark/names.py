"""Attack names with their `^` options, parsed without `eval`."""

import ast
import re
from collections.abc import Sequence
from typing import Any

from textattack_ext.errors import InputError
from textattack_ext.plugin.registry import BASELINES

_PIECE = re.compile(r"""(?:'[^']*'|"[^"]*"|[^,])+""")
_OPTION = re.compile(r"\s*\w+\s*=")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")


def expand_attacks(attacks: str | Sequence[str]) -> tuple[str, ...]:
    """Split at the commas between attacks, not those between options, and expand `table8`."""
    names: list[str] = []
    for piece in _PIECE.findall(
        attacks if isinstance(attacks, str) else ",".join(map(str, attacks))
    ):
        if names and "^" in names[-1] and (_OPTION.match(piece) or _inside_brackets(names[-1])):
            names[-1] += f",{piece}"
        elif piece.strip():
            names += list(BASELINES) if piece.strip() == "table8" else [piece]
    if not names:
        raise InputError("--attacks names no attack.")
    for name in names:
        split_options(name)
    return tuple(dict.fromkeys(name.strip() for name in names))


def split_options(attack: str) -> tuple[str, dict[str, Any]]:
    name, _, written = attack.strip().partition("^")
    if name.endswith(".py") and written.isidentifier():
        return f"{name}:{written}", {}  # TextAttack's own way to name a function in a file
    try:
        call = ast.parse(f"options({written})", mode="eval").body
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
            raise ValueError
        if call.args or not all(keyword.arg for keyword in call.keywords):
            raise ValueError
        return name, {
            str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords
        }
    except (SyntaxError, ValueError, TypeError):
        raise InputError(
            f"Cannot read the options of {attack!r}. Write plain values with text in quotes, "
            "as in \"rl-paraphrase^decoder='sampling',candidates=16\"."
        ) from None


def _inside_brackets(written: str) -> bool:
    bare = _QUOTED.sub("", written)
    return sum(map(bare.count, "([{")) > sum(map(bare.count, ")]}"))
