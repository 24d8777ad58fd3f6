"""An RBF support vector machine, cut down to few enough centres to score a whole table."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from moses_ff.machine.memory import MB, memory_left
from moses_ff.machine.parallel import interruptibly, ordered_map, thread_count
from moses_ff.pruning.columns import Floats

_COSTS = (1, 4)
_WIDTHS = (0.25, 1)  # times 1 / features
_FOLDS = 5
_MOST_FOR_SEARCH = 3000
_CENTRES = 256
_CACHE_MEGABYTES = (1, 100)  # the least and the most; it changes no result
_SEARCH_BYTES = 40 * MB  # a thread
_RIDGE = 1e-4
_ROWS_AT_ONCE = 1024  # so that their kernel stays in the processor's cache


@dataclass(frozen=True)
class Svm:
    """Nyström's approximation: a weighted sum of kernels at some of the support vectors."""

    mean: Floats
    scale: Floats  # of each feature; it includes the kernel's width
    centres: Floats
    weights: Floats  # then the bias

    def decide(self, features: Floats) -> Floats:
        points = (features - self.mean) * self.scale
        decisions = np.empty(len(points), np.float32)
        step = max(1, _ROWS_AT_ONCE * _CENTRES // max(_CENTRES, len(self.centres)))
        for start in range(0, len(points), step):
            rows = slice(start, start + step)
            decisions[rows] = _kernel(points[rows], self.centres) @ self.weights[:-1]
        return decisions + np.float32(self.weights[-1])

    def scaled(self, factor: float, shift: float) -> "Svm":
        weights = self.weights * np.float32(factor)
        weights[-1] += shift
        return replace(self, weights=weights)


def train_svm(
    features: Floats, labels: NDArray[np.bool_], random: np.random.Generator, threads: int | None
) -> Svm:
    """The examples must be in a random order."""
    from sklearn.model_selection import cross_val_score
    from sklearn.svm import SVC

    mean, deviation = features.mean(axis=0), features.std(axis=0)
    scale = np.divide(1, deviation, out=np.zeros_like(mean), where=deviation > 1e-6)
    points = (features - mean) * scale
    few = slice(_MOST_FOR_SEARCH)
    cache = np.clip(memory_left() / MB / 3, *_CACHE_MEGABYTES).item()
    machines = [
        SVC(C=c, gamma=width / len(mean), cache_size=cache) for c, width in product(_COSTS, _WIDTHS)
    ]

    def quality(machine: SVC) -> float:
        scores = cross_val_score(machine, points[few], labels[few], cv=_FOLDS, scoring="roc_auc")
        return float(scores.mean())

    threads = thread_count(threads, _SEARCH_BYTES)
    best = machines[int(np.argmax(list(ordered_map(quality, machines, threads))))]
    interruptibly(lambda: best.fit(points, labels))

    root = np.float32(np.sqrt(best.gamma))
    vectors = (best.support_vectors_ * root).astype(np.float32)
    weights = np.append(best.dual_coef_, best.intercept_).astype(np.float32)
    exact = Svm(mean, scale * root, vectors, weights)
    if len(vectors) <= _CENTRES:
        return exact
    centres = random.permutation(vectors)[:_CENTRES]
    normal, aims = _RIDGE * np.eye(_CENTRES + 1), np.zeros(_CENTRES + 1)
    for start in range(0, len(points), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        kernel = _kernel(points[rows] * root, centres)
        design = np.column_stack([kernel, np.ones(len(kernel))])
        normal += design.T @ design
        aims += design.T @ exact.decide(features[rows])
    fitted = np.linalg.solve(normal, aims)
    return Svm(mean, scale * root, centres, fitted.astype(np.float32))


def _kernel(points: Floats, centres: Floats) -> Floats:
    exponents = points @ (2 * centres.T)
    exponents -= (centres * centres).sum(axis=1)
    exponents -= (points * points).sum(axis=1, keepdims=True)
    np.maximum(exponents, -60, out=exponents)  # denormals are slow
    return np.asarray(np.exp(exponents, out=exponents))
