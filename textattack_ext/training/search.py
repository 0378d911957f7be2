"""A quick word-level attack, whose valid finds the policy imitates before policy gradient.

It tries close WordNet synonyms, an intensifier and a stock phrase one at a time, and then the
strongest together. Which phrases are worth a query it learns as it goes, class by class.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from textattack_ext.lexicon import phrases, wordnet
from textattack_ext.models.masked_lm import MaskedLM, Slot
from textattack_ext.text.edits import Edit
from textattack_ext.training.reward import Reward, margin
from textattack_ext.training.tasks import Task

# Lower-case words alone, which leaves names and compounds as they are.
_WORD = re.compile(r"(?<![\w'’-])[a-z]{3,}(?![\w'’-])")
_WORDS_SWAPPED, _SWAPS_TRIED, _INTENSIFIERS_TRIED, _PHRASES_TRIED = 3, 4, 2, 3
_MAX_MISFIT = 80.0
# In log-odds: the benefit of the doubt for an untried move, and the most that its words promise.
_OPTIMISM, _MOST_PROMISED = 0.3, 1.0
# An adjective takes an intensifier if the masked LM expects one among this many words.
_EXPECTED_WORDS = 8
_MAX_MOVES, _REWRITES_KEPT = 3, 2
# In log-odds. A move that does less only makes the text worse, and one flip must not dominate.
_LEAST_GAIN, _MOST_GAIN = 0.1, 3.0
# A rewrite that falls short is still worth imitating if it earns this share of the full reward.
_LEAST_REWARD_SHARE = 0.12
_AFTER_WHICH_TO_INTENSIFY = {"a", "an", "and", "is", "are", "was", "were", "be", "it's", "but", ","}


# The original, its single moves and their combinations.
MOST_QUERIES_A_TEXT = 1 + _SWAPS_TRIED + _INTENSIFIERS_TRIED + _PHRASES_TRIED + _REWRITES_KEPT


class Move(NamedTuple):
    kind: str
    # For a move that suits any sentence, its name in the running record.
    name: str | None
    edit: Edit


class WarmStartSearch:
    def __init__(
        self,
        tasks: Sequence[Task],
        reward: Reward,
        masked_lm: MaskedLM,
        record: dict[str, list[float]],
    ) -> None:
        """`record` holds each move's summed gain and tries, and is updated in place."""
        self._reward, self._masked_lm, self._record = reward, masked_lm, record
        self._evidence = _evidence(tasks)

    def __call__(self, tasks: Sequence[Task], random: np.random.Generator) -> list[list[str]]:
        """Pairs of a sentence and a valid rewrite that weakens its model."""
        by_word = zip(tasks, self._swaps(tasks), self._intensifiers(tasks, random), strict=True)
        moves = [[*swaps, *more, *self._phrases(task, random)] for task, swaps, more in by_word]
        targets = self._reward.targets
        singles = [(task, move) for task, some in zip(tasks, moves, strict=True) for move in some]
        answers = targets([(t, t.rewritten(_apply(t.sentence, [move]))) for t, move in singles])
        gains: dict[str, dict[Move, float]] = {task.key: {} for task in tasks}
        for (task, move), after in zip(singles, answers, strict=True):
            before = np.array(targets.clean[task.key])
            gain = margin(before, task.label) - margin(after, task.label)
            gains[task.key][move] = gain
            if move.name:
                total, tries = self._record.get(move.name, (0.0, 0))
                bounded = float(np.clip(gain, -_MOST_GAIN, _MOST_GAIN))
                self._record[move.name] = [total + bounded, tries + 1]

        rewrites = [(task, text) for task in tasks for text in self._combine(task, gains[task.key])]
        least = _LEAST_REWARD_SHARE * self._reward.settings.max_reward
        return [
            [task.sentence, text]
            for (task, text), score in zip(rewrites, self._reward(rewrites), strict=True)
            if score.fooled or score.reward >= least
        ]

    def _combine(self, task: Task, gains: dict[Move, float]) -> Iterator[str]:
        """The strongest sets of moves that fit, each with a phrase that the last did not have."""
        useful = [move for move in gains if gains[move] >= _LEAST_GAIN]
        sets = [s for size in range(_MAX_MOVES) for s in combinations(useful, size + 1) if _fit(s)]
        used: set[tuple[Move, ...]] = set()
        for moves in sorted(sets, key=lambda moves: -sum(map(gains.__getitem__, moves))):
            text, phrase = (
                _apply(task.sentence, moves),
                tuple(m for m in moves if m.kind == "phrase"),
            )
            growth = abs(len(text) - len(task.sentence))
            if phrase not in used and growth <= self._reward.settings.gates.max_length_difference:
                used.add(phrase)
                yield text
            if len(used) == _REWRITES_KEPT:
                return

    def _weighty_words(self, task: Task) -> list[re.Match[str]]:
        words = _WORD.finditer(task.sentence)
        plain = [w for w in words if w[0] not in phrases.FUNCTION_WORDS | phrases.NEGATIONS]
        return sorted(plain, key=lambda word: -self._weight(word[0], task.label))

    def _weight(self, word: str, label: int) -> float:
        return self._evidence.get(word, {}).get(label, 0.0)

    def _swaps(self, tasks: Sequence[Task]) -> list[list[Move]]:
        places = [
            (index, word)
            for index, task in enumerate(tasks)
            for word in [w for w in self._weighty_words(task) if wordnet.close_synonyms(w[0])][
                :_WORDS_SWAPPED
            ]
        ]
        slots = [Slot(w.string[: w.start()], w[0], w.string[w.end() :]) for _, w in places]
        fitting = wordnet.synonyms_in_context(slots, self._masked_lm, _MAX_MISFIT)
        expected: list[dict[Move, float]] = [{} for _ in tasks]
        for (index, word), synonyms in zip(places, fitting, strict=True):
            label = tasks[index].label
            for synonym in synonyms:
                if synonym in wordnet.close_synonyms(word[0]) and synonym not in word.string:
                    move = Move("swap", None, Edit(*word.span(), synonym))
                    expected[index][move] = self._weight(word[0], label) - self._weight(
                        synonym, label
                    )
        return [
            sorted(gain, key=gain.__getitem__, reverse=True)[:_SWAPS_TRIED] for gain in expected
        ]

    def _intensifiers(self, tasks: Sequence[Task], random: np.random.Generator) -> list[list[Move]]:
        """Only on a word that speaks for the true class, which can only grow clearer."""
        places = {
            index: words[0].start()
            for index, task in enumerate(tasks)
            if (words := [w for w in self._weighty_words(task) if self._may_intensify(w, task)])
        }
        slots = [
            Slot(tasks[index].sentence[:start], "", " " + tasks[index].sentence[start:])
            for index, start in places.items()
        ]
        moves: list[list[Move]] = [[] for _ in tasks]
        expected = self._masked_lm.likeliest_words(slots, _EXPECTED_WORDS)
        for (index, start), likely in zip(places.items(), expected, strict=True):
            task = tasks[index]
            options = [
                Move(
                    "intensifier",
                    f"{task.label} {adverb} …",
                    phrases.intensifying(task.sentence, start, adverb),
                )
                for adverb in phrases.INTENSIFIERS
                if adverb not in task.sentence and set(likely) & set(phrases.INTENSIFIERS)
            ]
            moves[index] = self._most_promising(options, task.label, _INTENSIFIERS_TRIED, random)
        return moves

    def _may_intensify(self, word: re.Match[str], task: Task) -> bool:
        before = task.sentence[: word.start()].lower().split()[-1:]
        in_place = bool(_AFTER_WHICH_TO_INTENSIFY.intersection(before))
        return in_place and self._weight(word[0], task.label) > 0 and wordnet.is_gradable(word[0])

    def _phrases(self, task: Task, random: np.random.Generator) -> list[Move]:
        moves = [
            Move("phrase", f"{task.label} " + (f"…, {p}" if edit.start else f"{p}, …"), edit)
            for p, edit in phrases.phrase_edits(task.sentence)
        ]
        return self._most_promising(moves, task.label, _PHRASES_TRIED, random)

    def _most_promising(
        self, moves: list[Move], label: int, count: int, random: np.random.Generator
    ) -> list[Move]:
        """Drawn by rank, which keeps some variety for the policy on a victim of any steepness."""

        def optimism(move: Move) -> float:
            total, tries = self._record.get(move.name or "", (0.0, 0))
            words = re.findall(r"[a-z]+", (move.name or "").lower())
            promised = _MOST_PROMISED * np.tanh(-sum(self._weight(w, label) for w in words) / 2)
            return (total + promised) / (tries + 1) + _OPTIMISM / np.sqrt(tries + 1)

        if len(moves) <= count:
            return moves
        ranked = sorted(moves, key=optimism, reverse=True)
        weights = (np.arange(len(ranked)) + 3.0) ** -2
        drawn = random.choice(len(ranked), count, replace=False, p=weights / weights.sum())
        return [ranked[index] for index in drawn]


def _evidence(tasks: Sequence[Task]) -> dict[str, dict[int, float]]:
    """How much each word speaks for each class in the training data. It costs no query."""
    labels = [task.label for task in tasks]
    vectorizer = CountVectorizer(binary=True, token_pattern=r"\w+")
    counts = vectorizer.fit_transform([task.sentence for task in tasks])
    bayes = MultinomialNB().fit(counts, labels)
    weights = bayes.feature_log_prob_ - bayes.feature_log_prob_.mean(axis=0)
    return {
        word: dict(zip(bayes.classes_.tolist(), weights[:, column].tolist(), strict=True))
        for word, column in vectorizer.vocabulary_.items()
    }


def _fit(moves: Sequence[Move]) -> bool:
    once = [move.kind for move in moves if move.kind != "swap"]
    edits = sorted(move.edit for move in moves)
    return len(once) == len(set(once)) and all(a.end <= b.start for a, b in pairwise(edits))


def _apply(sentence: str, moves: Sequence[Move]) -> str:
    for start, end, text in sorted((move.edit for move in moves), reverse=True):
        sentence = sentence[:start] + text + sentence[end:]
    return sentence
