"""Errors that a user can fix, which the commands print as one line."""

from collections.abc import Collection


class InputError(ValueError):
    """A file, option or model cannot be used. The message names the cause and the fix."""


class VictimError(InputError):
    """The victim raised, hung, or gave an answer that cannot be read."""


class UnusableAnswer(VictimError):
    """A chat model answered one text with something else than was asked, such as no class."""


def require_share(option: str, value: object) -> None:
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InputError(f"{option} must be a number from 0 to 1, not {value!r}.")


def require_choice(option: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{option}={value!r} is not one of: {', '.join(choices)}.")


def require_count(option: str, value: object, minimum: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or value < minimum:
        raise InputError(f"{option} must be a whole number of at least {minimum}, not {value!r}.")


def describe(error: BaseException) -> str:
    """One line for a record or a message."""
    message = " ".join(str(error).split())[:400]
    return message if isinstance(error, InputError) else f"{type(error).__name__}: {message}"


def first_line(error: BaseException) -> str:
    """The start of a library's message, to quote as the cause of an `InputError`."""
    return str(error).strip().partition("\n")[0][:160]
