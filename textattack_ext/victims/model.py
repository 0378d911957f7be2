"""A victim, surrogate or judge of any origin, as a function from texts to probabilities."""

import copy
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, get_args

import numpy as np
import transformers
from scipy.special import expit, softmax

from textattack_ext.data import Text
from textattack_ext.errors import InputError, UnusableAnswer, VictimError, describe, require_choice
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.prompted import PromptedClassifier
from textattack_ext.models.runtime.devices import place
from textattack_ext.models.runtime.scheduler import run_on_main_thread, wait_for_all
from textattack_ext.options import as_seconds
from textattack_ext.results.records import Answers
from textattack_ext.victims.answers import (
    CONTRACT,
    REGRESSION,
    SIGMOID,
    Answer,
    AnswerReader,
    parse,
)
from textattack_ext.victims.chat import ChatAnswer, ChatClassifier
from textattack_ext.victims.fitted import FittedOnFile

# After so many calls in a row have run out of time, nobody would wait for the rest of the run.
_TIMEOUTS_IN_A_ROW = 5
_STOCK_WRAPPER = "textattack.models.wrappers.huggingface_model_wrapper.HuggingFaceModelWrapper"


class LoadedModel:
    """`source` is a function, a TextAttack wrapper, or a scikit-learn or transformers pipeline.

    The stock Hugging Face wrapper pads every text to 512 tokens, so exactly that class is
    replaced. Any other, a subclass included, is called as it is.
    """

    def __init__(self, source: Any, name: str | None = None) -> None:
        self.source = source
        self.network: Any = getattr(source, "model", None)
        self.name: str | None = name or getattr(self.network, "name_or_path", None)
        self.reader = AnswerReader()
        self.chat = source if isinstance(source, ChatClassifier) else None
        self.timeout = self.chat.client.timeout if self.chat else as_seconds(None)
        self._timeouts, self._has_answered = 0, False
        self._function: Callable[..., Any] = source
        self.own_classes = _own_classes(source) or _own_classes(self.network)
        # For a transformers model, also one that the user's own code calls.
        self.classifier: Classifier | None = None
        tokenizer = getattr(source, "tokenizer", None)
        is_transformer = isinstance(self.network, transformers.PreTrainedModel)
        if type(source) is Classifier:
            self.classifier = source
        elif is_transformer and isinstance(tokenizer, transformers.PreTrainedTokenizerBase):
            self.classifier = Classifier(self.network, tokenizer)

        if f"{type(source).__module__}.{type(source).__name__}" == _STOCK_WRAPPER:
            if self.classifier is None or self.classifier.model.can_generate():
                raise InputError("The victim must be a sequence classifier, not a text generator.")
            self._function = self.classifier
            place(self.network)
        elif _is_pipeline(source):
            self._function = self._ask_pipeline
        elif hasattr(source, "predict") and hasattr(source, "classes_"):
            self._function = self._ask_scikit_learn
        elif not (callable(source) or self.chat):
            hint = f" {REGRESSION}" if hasattr(source, "predict") else ""
            raise InputError(
                f"{name or 'The model'} is a {type(source).__name__}, not a fitted classifier "
                f"or a function.{hint}"
            )

        problem = self.classifier and self.classifier.problem
        # A user's own wrapper round a regression model may well apply a threshold.
        if problem == "regression" and self._gives_probabilities:
            raise InputError(f"{self.name or 'The victim'} is a regression model. {REGRESSION}")
        if problem == "multi_label" or _fitted_on_tags(source):
            self.reader.kind = "tags"
        elif self._is_built_in:
            self.reader.kind = "probabilities"
        # Older configs do not say whether a single output is a logit. --answers settles it.
        config = self.classifier.model.config if self.classifier else None
        self.may_be_regression = bool(
            config and self._gives_probabilities and config.num_labels == 1
        ) and not getattr(config, "problem_type", None)

    def configure(self, *, answers: Any = None, timeout: float | None = None) -> None:
        """Apply the user's options. None leaves one as it is."""
        if timeout is not None:
            self.timeout = as_seconds(timeout)
            if self.chat:
                self.chat.client.timeout = self.timeout
        if answers is None:
            return
        require_choice("answers", answers, get_args(Answers))
        if self.chat and answers in ("logits", "tags"):
            raise InputError(f"A chat model gives probabilities or labels, and no {answers}.")
        self.may_be_regression = False
        if answers == "logits":
            multi_label = self.classifier and self.classifier.problem == "multi_label"
            if self._gives_probabilities:
                answers = "tags" if multi_label else "probabilities"
            elif multi_label:
                raise InputError(f"The victim's config says that it is multi-label. {SIGMOID}")
        if isinstance(self._function, Classifier):
            # It converts the network's logits itself.
            self._function = copy.copy(self._function)
            self._function.problem = "multi_label" if answers == "tags" else "single_label"
        self.reader.kind = answers

    @property
    def deterministic(self) -> bool:
        """Whether it is known to give one text the same answer each time."""
        if self._gives_probabilities:
            return not getattr(self.network, "training", False)
        return self._function == self._ask_scikit_learn

    @property
    def is_local(self) -> bool:
        """Whether it is known to run in this process, so that a query costs only time."""
        return self._gives_probabilities or self._function == self._ask_scikit_learn

    @property
    def _gives_probabilities(self) -> bool:
        """Whether the network's logits have been converted before they arrive here."""
        return self._is_built_in or _is_pipeline(self.source)

    @property
    def _is_built_in(self) -> bool:
        return type(self._function) in (Classifier, PromptedClassifier, FittedOnFile)

    def __call__(self, texts: Sequence[Text], *, mixed: bool = False) -> np.ndarray:
        return self.reader(self.ask(texts, mixed=mixed))

    def ask(self, texts: Sequence[Text], *, mixed: bool = False) -> list[Answer]:
        """The model's own answers. `mixed` allows a GPU lower precision."""
        if self.chat:
            wait_for_all(futures := self._submit(texts))
            return [self._chat_answer(future) for future in futures]
        try:
            if self._is_built_in:
                return parse(self._function(texts, mixed=mixed), len(texts))
            return run_on_main_thread(lambda: self._ask_users_code(list(texts)))
        except VictimError:
            raise
        except Exception as error:
            hint = "" if self._has_answered or self._is_built_in else f" {CONTRACT}"
            raise VictimError(f"The victim failed: {describe(error).rstrip('.')}.{hint}") from error

    def ask_each(self, texts: Sequence[Text], tries: int = 1) -> Iterator[Answer | VictimError]:
        """Each text's answer or failure. A chat model gets `tries` to name a class.

        One text a call: a failed batch would have to be sent again, and so be seen twice.
        """
        futures = self._submit(texts, tries) if self.chat else []
        try:
            for at, text in enumerate(texts):
                try:
                    yield self._chat_answer(futures[at]) if futures else self.ask([text])[0]
                except VictimError as error:
                    yield error
        finally:
            for future in futures:
                future.cancel()

    def where_answered(self, texts: Sequence[Text]) -> np.ndarray:
        """As a call, but with a row of NaN where a chat model names no class."""
        if self.chat is None:
            return self(texts)
        wait_for_all(futures := self._submit(texts))
        rows = np.full((len(texts), len(self.chat.classes)), np.nan)
        for at, future in enumerate(futures):
            if not isinstance(future.exception(), UnusableAnswer):
                (rows[at],) = self.reader([self._chat_answer(future)])
        return rows

    def _submit(self, texts: Sequence[Text], tries: int = 1) -> list[Future[ChatAnswer]]:
        assert self.chat
        logprobs = self.reader.kind != "labels"
        return [self.chat.submit(text, logprobs=logprobs, tries=tries) for text in texts]

    def _chat_answer(self, future: Future[ChatAnswer]) -> Answer:
        probabilities, scored = future.result()
        self.reader.kind = self.reader.kind or ("probabilities" if scored else "labels")
        return probabilities

    def _ask_users_code(self, texts: list[Text]) -> list[Answer]:
        if self._timeouts >= _TIMEOUTS_IN_A_ROW:
            raise VictimError(f"Not asked: {self._timeouts} calls in a row ran past --timeout.")
        try:
            with _time_limit(self.timeout):
                answers = parse(self._function(texts), len(texts))
        except _TimeIsUp:
            self._timeouts += 1
            raise VictimError(
                f"The victim gave no answer in {self.timeout:g} seconds. --timeout sets the limit."
            ) from None
        except SystemExit as error:
            raise VictimError(f"The victim tried to end the program: {error!r}") from None
        self._timeouts, self._has_answered = 0, True
        return answers

    def _ask_scikit_learn(self, texts: list[Text]) -> Any:
        if hasattr(self.source, "predict_proba"):
            return self.source.predict_proba(texts)
        if not hasattr(self.source, "decision_function"):
            return self.source.predict(texts)
        margins = np.asarray(self.source.decision_function(texts))
        if margins.ndim == 1:
            return np.stack([expit(-margins), expit(margins)], axis=1)
        return expit(margins) if self.reader.kind == "tags" else softmax(margins, axis=1)

    def _ask_pipeline(self, texts: list[Text]) -> Any:
        inputs = [t if isinstance(t, str) else {"text": t[0], "text_pair": t[1]} for t in texts]
        options = {"function_to_apply": "sigmoid"} if self.reader.kind == "tags" else {}
        answers = self.source(inputs, top_k=None, truncation=True, **options)
        rows = [{entry["label"]: entry["score"] for entry in answer} for answer in answers]
        labels = self.network.config.id2label
        return [[row[labels[index]] for index in range(len(labels))] for row in rows]


def _is_pipeline(source: Any) -> bool:
    # By name, since importing transformers' pipelines takes seconds.
    return type(source).__name__ == "TextClassificationPipeline"


def _fitted_on_tags(model: Any) -> bool:
    """Whether scikit-learn's one-vs-rest classifier, alone or in a pipeline, is multi-label."""
    model = getattr(model, "best_estimator_", model)
    return getattr(getattr(model, "_final_estimator", model), "multilabel_", None) is True


def _own_classes(model: Any) -> tuple[str, ...] | None:
    """The class names that a transformers or scikit-learn model holds, if any."""
    if type(model) in (Classifier, PromptedClassifier, FittedOnFile, ChatClassifier):
        return model.classes
    if len(labels := getattr(getattr(model, "config", None), "id2label", None) or ()) > 1:
        return tuple(str(labels[index]) for index in range(len(labels)))
    names = getattr(model, "classes_", None)
    return None if names is None else tuple(map(str, names))


class _TimeIsUp(BaseException):
    """Passes the `except Exception` of a victim that retries."""


def _interrupt(*_: object) -> None:
    raise _TimeIsUp


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """An alarm leaves the user's code on the thread that set it up. Only a main thread has one."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not (seconds and on_main_thread and hasattr(signal, "setitimer")):
        yield
        return
    handler = signal.signal(signal.SIGALRM, _interrupt)
    # It repeats, in case a bare `except` swallows the first.
    timer = signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)
