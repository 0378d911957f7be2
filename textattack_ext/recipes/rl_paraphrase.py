"""A Constraint-Enforcing Reward for Adversarial Attacks on Text Classifiers."""

from collections.abc import Sequence
from typing import Any

from textattack.models.wrappers import ModelWrapper
from textattack.shared import logger

from textattack_ext import components
from textattack_ext.config import BUNDLED_POLICY, DEFAULT_QUERY_BUDGET, MODES, PAPER_POLICY
from textattack_ext.errors import InputError, require_choice
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.recipes.base import SharedOptions, SharedRecipe, surrogate_goal
from textattack_ext.victims.surrogates import SurrogateSource

_PAPER_MAX_TOKENS = 48


class RlParaphrase(SharedRecipe):
    """A T5 policy writes candidates, the gates sift them, and the victim sees the rest in order."""

    @classmethod
    def build(
        cls,
        model_wrapper: ModelWrapper,
        *,
        mode: str | None = None,
        policy: str | Paraphraser | None = None,
        decoder: str = "beam",
        candidates: int = 48,
        rounds: int = 1,
        feedback: bool | None = None,
        surrogates: str | Sequence[SurrogateSource] | None = None,
        classes: Sequence[str] | None = None,
        keep_all: bool = False,
        guard: bool | None = None,
        precision: str | None = None,
        **shared: Any,
    ) -> components.CheckedAttack:
        options = SharedOptions(**shared)
        mode, as_published = mode or options.preset, options.preset == "paper"
        require_choice("mode", mode, MODES)
        if mode == "paper" and (rounds != 1 or feedback):
            raise InputError(
                "mode='paper' has one round, in the decoder's order; leave out rounds and feedback."
            )
        feedback = mode != "paper" if feedback is None else feedback

        paraphrase = components.SentenceParaphrase(
            policy or (PAPER_POLICY if as_published else BUNDLED_POLICY),
            decoder=decoder,
            candidates=candidates,
            max_tokens=_PAPER_MAX_TOKENS if as_published else None,
            precision=precision,
        )
        logger.info(paraphrase.note)
        search = components.GenerativeSearch(rounds=rounds, keep_all=keep_all, feedback=feedback)
        goal = (
            surrogate_goal(model_wrapper, surrogates, classes, options.preset, mode)
            if feedback
            else components.VictimGoal(model_wrapper, query_budget=DEFAULT_QUERY_BUDGET)
        )
        guarded = mode != "paper" if guard is None else guard
        own = [components.RewriteGuard()] if guarded else []
        return cls.assemble(goal, paraphrase, search, options, own)
