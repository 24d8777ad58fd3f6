"""Each published variant as a small system, with its vectors computed from the definitions."""

from functools import cache
from typing import NamedTuple

import numpy as np
import oracles
from systems import SENTENCES, first_pairs, write_ini, write_random_parses

from moses_ff import VectorModel, decorate, extract
from moses_ff.files import read_lines

SEMANTIC = "SemanticNonterminal"


class Variant(NamedTuple):
    method: str
    lines: list[str]
    meanings: list[tuple[str, bool, float]]  # of each line: its side, if a distance, and its glue


VARIANTS = {
    "source": Variant("mean", [f"{SEMANTIC} glue=0.25"], [("source", False, 0.25)]),
    "median": Variant(
        "median", [f"{SEMANTIC} similarity=euclidean glue=0.5"], [("source", True, 0.5)]
    ),
    "linear": Variant(
        "mean", [f"{SEMANTIC} side=target projection=linear"], [("linear", False, 0)]
    ),
    "target-distance": Variant(
        "median", [f"{SEMANTIC} side=target similarity=euclidean"], [("nonlinear", True, 0)]
    ),
    "both": Variant(
        "mean",
        [f"{SEMANTIC} side=source glue=-1", f"{SEMANTIC} side=target"],
        [("source", False, -1), ("nonlinear", False, 0)],
    ),
    "two-pass": Variant("mean", ["SemanticTwoPass glue=0.25"], [("two-pass", False, 0.25)]),
    "two-pass-distance": Variant(
        "median", ["SemanticTwoPass similarity=euclidean"], [("two-pass", True, 0)]
    ),
    "syntax": Variant("syntax", [SEMANTIC], [("syntax", False, 0)]),
    "count": Variant("", ["SubstitutionCount"], [("count", False, 0)]),
}


class Variants:
    def __init__(self, sample, folder):
        self._sample, self._folder = sample, folder
        corpus, self.parses_file = first_pairs(folder, 80), folder / "parses.conllu"
        sentences = [*read_lines(corpus[0]), *SENTENCES, "ein xyzzy"]
        self._parses = write_random_parses(self.parses_file, sentences)
        extract(*corpus, self._table(""), glue_grammar=folder / "glue-grammar")
        for method in "mean", "median", "syntax":
            parses = self.parses_file if method == "syntax" else None
            decorate(
                self._table(""),
                *corpus,
                self.model(method),
                self._table(method),
                method=method,
                parses=parses,
            )
        self.plain_ini = write_ini(folder / "plain.ini", self._table(""))
        self._fillers = oracles.fillers_by_rule(oracles.read_corpus(*corpus))
        self._model = VectorModel(sample.model)
        self._encoders = [oracles.Encoder(self._model, side) for side in ("source", "target")]
        self.gap_vector = cache(self._gap_vector)

    def model(self, method):
        return self._folder / "syntax.model" if method == "syntax" else self._sample.model

    def ini(self, name, keys=""):
        method, lines, meanings = VARIANTS[name]
        keys += f" path={self.model(method)}" if method else ""
        keys += f" parses={self.parses_file}" if method == "syntax" else ""
        return write_ini(
            self._folder / f"{name}-{len(keys)}.ini",
            self._table(method),
            features=[f"{line} name=Sem{i} {keys}" for i, line in enumerate(lines)],
            weights=[f"Sem{i}= {-0.3 if each[1] else 0.7}" for i, each in enumerate(meanings)],
        )

    def filler_vector(self, side, sentence, span, translation):
        words, inside = tuple(sentence.split()), range(span[0] - 1, span[1] - 1)
        if side == "syntax":
            return oracles.head_tags(self._parses[words], inside)
        if side == "two-pass":
            return self._encoders[1].phrase(translation)
        vector = self._encoders[0].phrase([words[i] for i in inside])
        if side == "source":
            return vector
        return oracles.projected(self._model, vector, linear=side == "linear")

    def _gap_vector(self, method, rule, gap, side):
        fillers = self._fillers[rule][gap]
        if method == "syntax":
            shares = [oracles.head_tags(self._parses[words], span) for *_, words, span in fillers]
            return np.mean(shares, axis=0)
        language = int(side != "source")
        phrases, encode = [each[language] for each in fillers], self._encoders[language].phrase
        if method == "median":
            return oracles.geometric_median([encode(phrase) for phrase in sorted(set(phrases))])
        return np.mean([encode(phrase) for phrase in phrases], axis=0)

    def _table(self, method):
        return self._folder / f"rules-{method}.{'pack' if method == 'median' else 'txt'}"
