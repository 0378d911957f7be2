"""`chat.toml`: where a chat model is, and how to ask it."""

import hashlib
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, field_validator

from textattack_ext.data.labels import checked_classes
from textattack_ext.errors import InputError

# These choose how the work is done, so a run may be resumed with others.
_NOT_DIGESTED = {"api_key_env", "concurrency", "max_requests", "retries", "timeout"}
_SET_BY_THE_CLIENT = {"messages", "model", "stream", "logprobs", "top_logprobs", "n"}


def names_chat_file(name: object) -> bool:
    return isinstance(name, str | Path) and str(name).lower().endswith(".toml")


def filled(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces in a value, and any others in the template, stay as they are."""
    return re.sub(r"\{(\w+)\}", lambda field: values.get(field[1], field[0]), template)


class ChatSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    base_url: str
    model: str = Field(min_length=1)
    api_key_env: str | None = None
    system: str | None = None
    prompt: str | None = None
    classes: list[str] | None = None
    temperature: float = Field(0, ge=0)
    max_tokens: int | None = Field(None, ge=1)
    # Some servers allow no more than 5.
    top_logprobs: int = Field(5, ge=0)
    # Further fields of the request, as the server names them.
    parameters: dict[str, JsonValue] = {}
    concurrency: int = Field(8, ge=1, le=256)
    max_requests: int | None = Field(None, ge=1)
    retries: int = Field(8, ge=0)
    timeout: float = Field(60, ge=0)

    @classmethod
    def read(cls, name: str | Path) -> "ChatSettings":
        """Errors quote no value, since someone may have pasted a key into the file."""
        try:
            options = tomllib.loads(Path(name).expanduser().read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read the chat file {name}: {error}") from None
        if "api_key" in options:
            raise InputError(
                f"{name}: a key belongs in no file. Put it in an environment variable, and name "
                'that with api_key_env = "MY_KEY".'
            )
        if unknown := options.keys() - cls.model_fields:
            known = ", ".join(cls.model_fields)
            raise InputError(f"{name}: there is no option {min(unknown)!r}. The options: {known}.")
        try:
            return cls(**options)
        except ValidationError as error:
            problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
        raise InputError(f"{name}, {problem['loc'][0]}: {cause}. See docs/chat.md.")

    @field_validator("base_url")
    @classmethod
    def _is_plain_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if "@" in parts.netloc or parts.query:
            raise ValueError("Leave out the user, password and query; a key goes by api_key_env")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("Give an address such as http://localhost:8000/v1")
        return url.rstrip("/").removesuffix("/chat/completions")

    @field_validator("prompt")
    @classmethod
    def _has_a_place_for_the_text(cls, prompt: str) -> str:
        if "{text}" not in prompt:
            raise ValueError("Write {text} where the text belongs")
        return prompt

    @field_validator("classes")
    @classmethod
    def _are_different_names(cls, classes: list[str]) -> list[str]:
        return list(checked_classes(classes))

    @field_validator("parameters")
    @classmethod
    def _leave_the_request_whole(cls, parameters: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if taken := parameters.keys() & _SET_BY_THE_CLIENT:
            raise ValueError(f"Leave out {min(taken)}, which is set for you")
        return parameters

    def api_key(self, name: str) -> str | None:
        if self.api_key_env is None:
            return None
        key = os.environ.get(self.api_key_env, "").strip()
        if not re.fullmatch(r"[!-~]+", key):
            state = "holds characters that no key has" if key else "is not set"
            raise InputError(
                f"{name}: the environment variable that api_key_env names {state}. "
                "Export the key in it, or leave out api_key_env if the server needs no key."
            )
        return key

    def digest(self) -> str:
        """Of what decides the model's answers."""
        stated = self.model_dump_json(exclude=_NOT_DIGESTED, exclude_defaults=True)
        return hashlib.sha256(stated.encode()).hexdigest()
