"""A Constraint-Enforcing Reward for Adversarial Attacks on Text Classifiers."""

from typing import Any

from textattack.models.wrappers import ModelWrapper
from textattack.shared import logger

from textattack_ext import components
from textattack_ext.components.swapping.feedback import MIN_TRUST
from textattack_ext.config import BUNDLED_POLICY, DEFAULT_QUERY_BUDGET, MODES, PAPER_POLICY
from textattack_ext.errors import InputError, require_choice
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.recipes.base import SharedOptions, SharedRecipe, Surrogates

# By preset: the policy, and the most tokens that it may write.
_POLICIES = {"default": (BUNDLED_POLICY, None), "paper": (PAPER_POLICY, 48)}


class RlParaphrase(SharedRecipe):
    """A policy rewords the text, the gates sift its wordings, and the victim decides."""

    @classmethod
    def build(
        cls,
        model_wrapper: ModelWrapper,
        *,
        mode: str | None = None,
        policy: str | Paraphraser | None = None,
        decoder: str | None = None,
        candidates: int | None = None,
        prompt: str | None = None,
        rounds: int = 1,
        feedback: bool | None = None,
        min_trust: float = MIN_TRUST,
        surrogates: Surrogates | None = None,
        keep_all: bool = False,
        guard: bool = False,
        precision: str | None = None,
        **shared: Any,
    ) -> components.CheckedAttack:
        options = SharedOptions(**shared)
        require_choice("mode", mode := mode or options.preset, MODES)
        if mode == "paper" and (rounds != 1 or feedback):
            raise InputError(
                "mode='paper' has one round, in the decoder's order; leave out rounds and feedback."
            )
        feedback = mode == "default" if feedback is None else feedback
        preset_policy, max_tokens = _POLICIES[options.preset]

        search = components.GenerativeSearch(
            rounds=rounds, keep_all=keep_all, feedback=feedback, min_trust=min_trust
        )
        paraphrase = components.SentenceParaphrase(
            policy or preset_policy,
            # Each branch is one edit, which only a search with feedback combines.
            decoder=decoder or (None if feedback else "beam"),
            candidates=candidates,
            prompt=prompt,
            max_tokens=max_tokens,
            precision=precision,
        )
        logger.info(paraphrase.note)
        goal = (
            options.surrogate_goal(model_wrapper, surrogates, mode)
            if feedback
            else options.victim_goal(model_wrapper, query_budget=DEFAULT_QUERY_BUDGET)
        )
        guards = [components.RewriteGuard()] if guard else []
        return cls.assemble(goal, paraphrase, search, options, guards)
