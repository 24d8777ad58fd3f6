"""The pruning classifier: an SVM for each kind of entry, on one scale. Its file is JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from moses_ff.errors import InputError
from moses_ff.files import StrPath, read_blocks, write_lines
from moses_ff.progress import log
from moses_ff.pruning.columns import Columns, Floats
from moses_ff.pruning.examples import KINDS, Examples
from moses_ff.pruning.features import GROUPS, feature_matrix
from moses_ff.pruning.svm import Svm, train_svm

_FORMAT = "moses-ff pruning classifier"
_VERSION = 1
_LEAST_EXAMPLES = 20
_HELD_OUT_EVERY = 4


@dataclass(frozen=True)
class Classifier:
    groups: Sequence[str]
    machines: Mapping[str, Svm]  # by kind; an entry is worth keeping if its decision is above 0
    accuracies: Mapping[str, float]  # on held-out examples

    def decide(self, columns: Columns) -> Floats:
        features = feature_matrix(columns, self.groups)
        decisions = np.zeros(len(features), np.float32)
        for number, kind in enumerate(KINDS):
            if not (rows := (columns["gaps"] > 0) == number).any():
                continue
            machine = self.machines.get(kind)
            if machine is None or len(machine.mean) != features.shape[1]:
                raise InputError("the classifier was trained on another kind of table")
            decisions[rows] = machine.decide(features[rows])
        return decisions

    def write(self, path: StrPath) -> None:
        machines = {
            kind: {name: array.tolist() for name, array in vars(machine).items()}
            for kind, machine in self.machines.items()
        }
        contents = {"format": _FORMAT, "version": _VERSION, **vars(self), "machines": machines}
        write_lines(path, [json.dumps(contents)])

    @classmethod
    def read(cls, path: StrPath) -> "Classifier":
        try:
            stored = json.loads(b"".join(read_blocks(path)))
            if (stored["format"], stored["version"]) == (_FORMAT, _VERSION):
                machines = {kind: _machine(each) for kind, each in stored["machines"].items()}
                if stored["groups"] and set(stored["groups"]) <= GROUPS.keys():
                    return cls(stored["groups"], machines, dict(stored["accuracies"]))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            pass
        raise InputError(f"{path} is damaged, or is not a {_FORMAT} of version {_VERSION}")


def _machine(stored: Mapping[str, Any]) -> Svm:
    machine = Svm(**{name: np.array(values, np.float32) for name, values in stored.items()})
    centres, width = machine.centres.shape
    shapes = [each.shape for each in (machine.mean, machine.scale, machine.weights)]
    if shapes != [(width,), (width,), (centres + 1,)]:
        raise ValueError("the arrays do not fit together")
    return machine


def train_classifier(
    examples: Mapping[str, Examples],
    groups: Sequence[str],
    coverage: float | None,
    seed: int,
    threads: int | None,
) -> Classifier:
    """Given a `coverage`, it keeps the entries that that share of all uses would fall on.

    Otherwise it keeps those on the positive side of each SVM.
    """
    from sklearn.linear_model import LogisticRegression

    random = np.random.default_rng(seed)
    machines, accuracies, odds, uses = {}, {}, [], []
    for kind, each in _plentiful(examples).items():
        counts = len(each.positives), len(each.negatives)
        order = random.permutation(sum(counts))
        features, labels = (
            np.concatenate([each.positives, each.negatives])[order],
            order < counts[0],
        )
        held_out = np.zeros_like(labels)
        for side in labels, ~labels:
            held_out[np.flatnonzero(side)[::_HELD_OUT_EVERY]] = True
        machine = train_svm(features[~held_out], labels[~held_out], random, threads)
        decisions = machine.decide(features[held_out])
        accuracies[kind] = float(((decisions > 0) == labels[held_out]).mean())
        log.info("Held-out accuracy for %s entries: %.1f%%", kind, 100 * accuracies[kind])
        if coverage is not None:  # Platt's scaling, to the log-odds that an entry is used
            fit = LogisticRegression().fit(decisions[:, None], labels[held_out])
            machine = machine.scaled(fit.coef_.item(), fit.intercept_.item() + each.log_odds)
            odds.append(machine.decide(each.positives))
            uses.append(each.uses)
        machines[kind] = machine
    if coverage is not None:
        cut = np.quantile(np.repeat(np.concatenate(odds), np.concatenate(uses)), 1 - coverage)
        machines = {kind: machine.scaled(1, -float(cut)) for kind, machine in machines.items()}
    stand_in = next(iter(machines.values()))
    return Classifier(groups, {kind: machines.get(kind, stand_in) for kind in examples}, accuracies)


def _plentiful(examples: Mapping[str, Examples]) -> dict[str, Examples]:
    enough = {
        kind: each
        for kind, each in examples.items()
        if min(len(each.positives), len(each.negatives)) >= _LEAST_EXAMPLES
    }
    if not enough:
        raise InputError(
            "the dev set gives too few examples of entries that are used and unused; give more"
            " text and the moses.ini that uses this table, or choose another --method"
        )
    for kind in examples.keys() - enough.keys():
        log.warning("The dev set uses too few %s entries, so the other kind's SVM rates them", kind)
    return enough
