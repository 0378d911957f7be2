"""What a run sent to a chat endpoint."""

from dataclasses import dataclass


@dataclass(kw_only=True)
class RequestCounts:
    """For one chat file in one role, over every command that worked on the run."""

    file: str
    # victim, surrogate, transfer model, policy or judge.
    role: str
    # Every request that the server got, retries included.
    sent: int = 0
    # Those that it answered with a completion.
    answered: int = 0
    # Queries without a usable answer, such as one that names no class or rejects the text.
    unusable: int = 0
    # Why the last command stopped asking, if it did.
    stopped: str | None = None

    def describe(self) -> str:
        return (
            f"Requests to {self.file} as {self.role}: {self.sent:,} sent, {self.answered:,} "
            f"answered, {self.sent - self.answered:,} refused or failed. "
            f"Unusable answers: {self.unusable:,}."
        )
