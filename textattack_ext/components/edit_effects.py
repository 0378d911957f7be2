"""What each edit does to the victim, estimated from all of its answers about one text.

A Bayesian linear model: edits' effects on the log-odds add up, and edits that share a feature,
such as their word or a surrogate's gain from them, have correlated effects. A surrogate that has
predicted the victim well thus gains weight, and one that has not loses it.
"""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from scipy.stats import norm

# In units of a typical effect: the weight expected of the surrogates together, and its spread.
_TRUST, _DOUBT = 0.7, 0.4
# What the sum misses, as a variance for each edit in a query.
_NOISE = 0.1
# Until the victim has answered, a typical effect is this share of its margin.
_FIRST_SCALE = 0.1
# In log-odds. A surrogate that moves less than this is not worth scaling up.
_FAINT = 0.02

# The standard deviation that each feature lends to an edit's effect.
Features = Mapping[Hashable, float]


class EditEffects:
    def __init__(
        self,
        features: Sequence[Features],
        surrogate_gains: np.ndarray,
        prior_mean: np.ndarray,
        margin: float,
    ) -> None:
        """`surrogate_gains` has a row for each edit and a column for each surrogate.

        `prior_mean` is in typical effects, and adds to the surrogates' mean gain. `margin` is the
        victim's log-odds before any edit.
        """
        columns = {key: at for at, key in enumerate(dict.fromkeys(k for f in features for k in f))}
        loadings = np.zeros((len(features), len(columns)))
        for row, spreads in enumerate(features):
            loadings[row, [columns[key] for key in spreads]] = list(spreads.values())
        gains = _comparable(surrogate_gains)
        self._covariance = loadings @ loadings.T + _DOUBT**2 * gains @ gains.T
        self._prior_covariance = self._covariance.copy()
        # The mean is kept in two parts, since the victim's scale is learned along with it.
        self._guessed = prior_mean + _TRUST * gains.sum(axis=1) / max(1, gains.shape[1])
        self._measured = np.zeros(len(features))
        self._squared_scales = [(_FIRST_SCALE * max(margin, 0.1)) ** 2]

    def observe(self, edits: Sequence[int], gain: float) -> None:
        """Learn that these edits together lowered the true class's log-odds by `gain`."""
        edits = list(edits)
        shared = self._covariance[:, edits].sum(axis=1)
        step = shared / (shared[edits].sum() + _NOISE * len(edits))
        self._measured += step * (gain - self._measured[edits].sum())
        self._guessed -= step * self._guessed[edits].sum()
        self._covariance -= np.outer(step, shared)
        self._squared_scales.append(gain**2 / self._prior_covariance[np.ix_(edits, edits)].sum())

    def observe_side(self, edits: Sequence[int], bound: float, *, above: bool) -> None:
        """Learn only on which side of `bound` their gain lay, by matching a truncated normal."""
        edits, sign = list(edits), 1 if above else -1
        shared = self._covariance[:, edits].sum(axis=1)
        spread = np.sqrt(shared[edits].sum() + _NOISE * len(edits))
        distance = sign * (self.expected[edits].sum() - bound) / (self.scale * spread)
        pull = np.exp(norm.logpdf(distance) - norm.logcdf(distance))
        self._guessed += sign * pull * shared / spread
        self._covariance -= pull * (pull + distance) * np.outer(shared, shared) / spread**2

    def draw(self, exploration: float) -> np.ndarray:
        """Effects that stray from the expected ones by this many standard deviations."""
        noise = np.random.standard_normal(len(self._measured))
        return self.expected + exploration * self.uncertainty * noise

    @property
    def scale(self) -> float:
        return float(np.sqrt(np.mean(self._squared_scales)))

    @property
    def expected(self) -> np.ndarray:
        return self._measured + self.scale * self._guessed

    @property
    def uncertainty(self) -> np.ndarray:
        return self.scale * np.sqrt(self._covariance.diagonal().clip(min=0))


def _comparable(gains: np.ndarray) -> np.ndarray:
    """Surrogates differ in steepness, and one flip must not drown out the other edits."""
    damped = np.sign(gains) * np.sqrt(np.abs(gains))
    sizes = np.abs(gains).sum(axis=0) / np.count_nonzero(gains, axis=0).clip(min=1)
    return damped / np.sqrt(sizes.clip(min=_FAINT))
