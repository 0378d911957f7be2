"""What goes to a chat model, and what comes back."""

import json
import math
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Messages = list[dict[str, str]]
# An unclosed block is a reply that was cut off while the model was still thinking.
THINKING = re.compile(r"\A.*</think>|<think>.*", re.DOTALL)


def messages(system: str | None, user: str) -> Messages:
    roles = {"system": system, "user": user}
    return [{"role": role, "content": text} for role, text in roles.items() if text is not None]


def as_data(**fields: Any) -> str:
    """JSON, out of whose strings no text can break, even with a chat template's own markers."""
    quoted = json.dumps(fields, ensure_ascii=False)
    return re.sub(
        r"<(?=[|｜]|/?s>|\w+_of_turn>)|\[(?=/?INST\])", lambda m: f"\\u{ord(m[0]):04x}", quoted
    )


class Token(NamedTuple):
    text: str
    probability: float
    # The other likeliest tokens at its place, with their probabilities.
    alternatives: dict[str, float]


@dataclass(frozen=True)
class Reply:
    text: str
    # Empty where the server gives no log-probabilities.
    tokens: list[Token] = field(default_factory=list)
    cut_off: bool = False
    # What the server said, if it rejected the request for its content.
    rejection: str | None = None

    @classmethod
    def parse(cls, body: str) -> "Reply":
        """Raises `ValueError` for anything but a chat completion."""
        try:
            if body.lstrip().startswith("data:"):  # `transformers serve` streams unasked
                events = re.findall(r"^data:\s*(\{.*)$", body, re.MULTILINE)
                choices = [choice for event in events for choice in json.loads(event)["choices"]]
                text = "".join(choice["delta"].get("content") or "" for choice in choices)
            else:
                choices = json.loads(body)["choices"][:1]
                text = choices[0]["message"].get("content") or ""
            scored = [t for c in choices for t in (c.get("logprobs") or {}).get("content") or ()]
            cut_off = choices[-1].get("finish_reason") == "length"
            return cls(THINKING.sub("", text).strip(), list(map(_token, scored)), cut_off)
        except (LookupError, TypeError, AttributeError) as error:
            raise ValueError("not a chat completion") from error


def _token(entry: dict[str, Any]) -> Token:
    def probability(option: dict[str, Any]) -> float:
        # JSON has no minus infinity, so some servers write null.
        logprob = option["logprob"]
        return 0.0 if logprob is None or math.isnan(logprob) else math.exp(min(logprob, 0))

    others = {other["token"]: probability(other) for other in entry.get("top_logprobs") or ()}
    others.pop(entry["token"], None)
    return Token(entry["token"], probability(entry), others)
