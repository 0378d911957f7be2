"""How fluent and how varied a set of candidates is, and a few that stand for all of them."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, zip_longest

import numpy as np

from textattack_ext.errors import InputError, require_count

# An encoder gives a vector a text, and a language model a perplexity.
TextModel = Callable[[Sequence[str]], np.ndarray]

FEWEST_REPRESENTATIVES, MOST_REPRESENTATIVES = 6, 12
# The paper states none of these three.
_DIMENSIONS, _SMALLEST_CLUSTER, _SAMPLES_PER_CLUSTER = 5, 3, 2
# Unit vectors this close differ only by the rounding of their batches.
_SAME_POINT_DISTANCE = 1e-4
_WORD = re.compile(r"\w+(?:['’]\w+)*")


@dataclass(frozen=True)
class CandidateDescription:
    count: int
    # None where no text has a token to score.
    median_perplexity: float | None
    distinct_bigrams: int
    clusters: int


def describe_candidates(
    texts: Sequence[str], encoder: TextModel, language_model: TextModel
) -> CandidateDescription:
    """Repeated texts add to the count and weigh in the median, but add no diversity."""
    texts = _checked(texts)
    perplexities = (
        [value for value in language_model(texts) if not np.isnan(value)] if texts else []
    )
    return CandidateDescription(
        count=len(texts),
        median_perplexity=float(np.median(perplexities)) if perplexities else None,
        distinct_bigrams=distinct_bigrams(texts),
        clusters=count_clusters(texts, encoder),
    )


def distinct_bigrams(texts: Sequence[str]) -> int:
    """Different pairs of neighbouring words, ignoring case and punctuation."""
    words = (_WORD.findall(text.casefold()) for text in _checked(texts))
    return len(set(chain.from_iterable(map(pairwise, words))))


def count_clusters(texts: Sequence[str], encoder: TextModel) -> int:
    """The paper's diversity score: HDBSCAN's clusters, plus one for each text outside them."""
    return len(_clusters(list(dict.fromkeys(_checked(texts))), encoder))


def representatives(texts: Sequence[str], encoder: TextModel, seed: int = 0) -> list[str]:
    """The paper's Algorithm 1: 6 to 12 distinct texts across the clusters, in their given order."""
    require_count("seed", seed, minimum=0)
    distinct = list(dict.fromkeys(_checked(texts)))
    if len(distinct) <= FEWEST_REPRESENTATIVES:
        return distinct
    generator = random.Random(seed)
    clusters = [generator.sample(members, len(members)) for members in _clusters(distinct, encoder)]
    # Where there are too many clusters the smallest go without, by lot among equals.
    generator.shuffle(clusters)
    clusters.sort(key=len, reverse=True)
    in_turns = [text for turn in zip_longest(*clusters) for text in turn if text is not None]
    wanted = _SAMPLES_PER_CLUSTER * len(clusters)
    chosen = set(in_turns[: min(max(wanted, FEWEST_REPRESENTATIVES), MOST_REPRESENTATIVES)])
    return [text for text in distinct if text in chosen]


def _checked(texts: Sequence[str]) -> list[str]:
    listed = list(texts)
    if isinstance(texts, str) or not all(isinstance(text, str) for text in listed):
        raise InputError("Candidates must be a list of strings. Join the fields of a pair first.")
    return listed


def _clusters(distinct: list[str], encoder: TextModel) -> list[list[str]]:
    if len(distinct) < 2:
        return [[text] for text in distinct]
    members = defaultdict(list)
    labels = _cluster_labels(np.asarray(encoder(distinct), dtype=float))
    for text, label in zip(distinct, labels, strict=True):
        members[label].append(text)
    return list(members.values())


def _cluster_labels(vectors: np.ndarray) -> list[int]:
    """A label for each vector. One that no cluster takes has a label of its own."""
    # scikit-learn is slow to import, and reading votes has no use for it.
    from sklearn.cluster import HDBSCAN
    from sklearn.decomposition import PCA
    from sklearn.metrics import pairwise_distances

    # HDBSCAN would call copies of one vector noise, and so count each as diversity.
    first_copy = (pairwise_distances(vectors) < _SAME_POINT_DISTANCE).argmax(axis=1)
    kept, point_of = np.unique(first_copy, return_inverse=True)
    points = vectors[kept]
    if len(points) < _SMALLEST_CLUSTER:
        return point_of.tolist()
    reduced = PCA(min(_DIMENSIONS, *points.shape), svd_solver="full").fit_transform(points)
    labels = HDBSCAN(min_cluster_size=_SMALLEST_CLUSTER, copy=True).fit_predict(reduced)
    return np.where(labels < 0, len(points) + np.arange(len(points)), labels)[point_of].tolist()
