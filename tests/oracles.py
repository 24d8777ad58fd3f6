"""Slow, plain computations from the definitions, to check the native code against."""

import base64
import io
import re
from collections import Counter, defaultdict
from itertools import combinations, pairwise, product

import numpy as np
from scipy.optimize import minimize
from subword_nmt.apply_bpe import BPE

from moses_ff import Limits
from moses_ff.files import read_lines

GAP = "[X][X]"
TAGS = ["ADJ", "ADP", "ADV", "AUX", "CCONJ"]  # the first of the universal ones


def read_corpus(source, target, alignment):
    return [
        (f.split(), e.split(), {tuple(map(int, link.split("-"))) for link in links.split()})
        for f, e, links in zip(*map(read_lines, (source, target, alignment)), strict=True)
    ]


def phrase_pairs(source, target, links, max_span):
    def spans(words):
        return [
            range(i, j)
            for i in range(len(words))
            for j in range(i + 1, min(len(words), i + max_span) + 1)
        ]

    return [
        (f, e)
        for f, e in product(spans(source), spans(target))
        if any(i in f for i, _ in links) and all((i in f) == (j in e) for i, j in links)
    ]


def occurrences(corpus, limits=None, *, spans=False):
    """Yield (rule, fractional count, fillers). A rule's target gaps are numbers in source order.

    A filler is its source words, its target words, and its sentence and range in the source.
    With `spans`, the rule's two sentences and its ranges in them stand in for the fillers.
    """
    limits = limits or Limits()
    for source, target, links in corpus:
        pairs = phrase_pairs(source, target, links, limits.max_span)
        for f, e in pairs:
            inside = [
                (g, h)
                for g, h in pairs
                if set(g) <= set(f) and set(h) < set(e)
                if len(g) >= limits.min_hole_source and len(h) >= limits.min_hole_target
            ]
            found = [
                gaps
                for count in range(limits.max_nonterminals + 1)
                for gaps in combinations(inside, count)
                if _is_allowed(f, e, gaps, links, limits)
            ]
            for gaps in found:
                rule = (
                    _side(source, f, [g for g, _ in gaps], lambda _: GAP),
                    _side(target, e, [h for _, h in gaps], int),
                )
                fillers = [
                    (tuple(source[i] for i in g), tuple(target[j] for j in h), tuple(source), g)
                    for g, h in gaps
                ]
                yield rule, 1 / len(found), [(source, f), (target, e)] if spans else fillers


def _is_allowed(f, e, gaps, links, limits):
    for side in (0, 1):
        covered = [i for gap in gaps for i in gap[side]]
        if len(covered) > len(set(covered)):
            return False
    source_words = set(f).difference(*(g for g, _ in gaps))
    target_words = set(e).difference(*(h for _, h in gaps))
    touching = sum(a[0].stop == b[0].start for a, b in pairwise(gaps))
    at_edges = sum((g.start == f.start) + (g.stop == f.stop) for g, _ in gaps)
    is_anchored = any(i in source_words for i, _ in links) or not (source_words or target_words)
    return (
        len(source_words) + len(gaps) <= limits.max_symbols_source
        and len(target_words) + len(gaps) <= limits.max_symbols_target
        and (not gaps or min(len(source_words), len(target_words)) >= limits.min_words)
        and (limits.adjacent_source_gaps or not touching)
        and (limits.allow_unaligned or is_anchored)
        and touching + at_edges <= limits.max_scope
    )


def _side(words, span, gaps, spell):
    starts = {gap.start: number for number, gap in enumerate(gaps)}
    return tuple(
        spell(starts[i]) if i in starts else words[i]
        for i in span
        if i in starts or not any(i in gap for gap in gaps)
    )


def joint_counts(corpus, limits=None):
    counts = Counter()
    for rule, count, _ in occurrences(corpus, limits):
        counts[rule] += count
    return counts


def read_table(path):
    """Each rule, spelled as in `occurrences`, with its line's fields."""
    table = {}
    for line in read_lines(path):
        fields = [field.strip() for field in line.split("|||")]
        source, target = fields[0].split()[:-1], fields[1].split()[:-1]
        for link in fields[3].split():
            i, j = map(int, link.split("-"))
            if source[i] == GAP:
                target[j] = source[:i].count(GAP)
        assert (tuple(source), tuple(target)) not in table
        table[tuple(source), tuple(target)] = fields
    return table


def stored_vectors(properties, dimension):
    """By gap and side, as docs/formats.md describes the property."""
    encoded = re.search(r"\{\{SemanticVectors \S+ ([\w+/]+)", properties)[1]
    rows = np.frombuffer(base64.b64decode(encoded + "=="), np.int8).reshape(-1, 2, 1 + dimension)
    scale = rows[..., :1].astype(np.uint8).astype(int)
    return rows[..., 1:] / 127 * 2.0 ** (scale // 8 - 24) * (1 + scale % 8 / 8)


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


class Encoder:
    """One side of a vector model, in NumPy."""

    def __init__(self, model, side):
        def section(name):
            return model.file.section(f"{side}/{name}")

        def matrix(name, columns):
            return np.frombuffer(section(name), "<f4").reshape(-1, columns).astype(float)

        d = model.dimension
        tokens = section("tokens").decode().split("\n")[:-1]
        self.vectors = dict(zip(tokens, matrix("vectors", d), strict=True))
        self.subwords = BPE(io.StringIO("#version: 0.2\n" + section("merges").decode()))
        self.encoder, self.decoder = matrix("encoder", d), matrix("decoder", 2 * d)
        self.known = {}

    def word(self, word):
        pieces = [word] if word in self.vectors else self.subwords.segment_tokens([word])
        known = [self.vectors[piece] for piece in pieces if piece in self.vectors]
        total = sum(known) if known else self.vectors["<unk>"]
        return total / np.linalg.norm(total)

    def merge(self, left, right):
        children = np.concatenate([left, right])
        parent = np.tanh(children @ self.encoder[1:] + self.encoder[0])
        parent /= np.linalg.norm(parent)
        miss = children - np.tanh(parent @ self.decoder[1:] + self.decoder[0])
        return miss @ miss / 2, parent

    def phrase(self, words):
        if tuple(words) not in self.known:
            nodes = [self.word(word) for word in words]
            while len(nodes) > 1:
                merges = [self.merge(*pair) for pair in pairwise(nodes)]
                best = int(np.argmin([error for error, _ in merges]))
                nodes[best : best + 2] = [merges[best][1]]
            self.known[tuple(words)] = nodes[0]
        return self.known[tuple(words)]


def fillers_by_rule(corpus, limits=None):
    """For each rule with gaps and each gap, what filled it in each extraction."""
    seen = defaultdict(list)
    for rule, _, fillers in occurrences(corpus, limits):
        if fillers:
            seen[rule].append(fillers)
    return {rule: list(zip(*extractions, strict=True)) for rule, extractions in seen.items()}


def mean_vectors(corpus, model, limits=None):
    """For each rule with gaps, the mean filler by gap and side."""
    sides = Encoder(model, "source"), Encoder(model, "target")
    return {
        rule: np.array(
            [
                [np.mean([sides[s].phrase(f[s]) for f in gap], axis=0) for s in (0, 1)]
                for gap in gaps
            ]
        )
        for rule, gaps in fillers_by_rule(corpus, limits).items()
    }


def geometric_median(points):
    """By a general optimiser. Between two points every place is one, and we take the middle."""
    points = np.array(points)
    if len(points) <= 2:
        return points.mean(axis=0)

    def distances(place):
        lengths = np.sqrt(((place - points) ** 2).sum(axis=1) + 1e-12)
        return lengths.sum(), ((place - points) / lengths[:, None]).sum(axis=0)

    return minimize(distances, points.mean(axis=0), jac=True, tol=1e-9).x


def projected(model, vector, *, linear):
    def layer(name, inputs):
        matrix = np.frombuffer(model.file.section(f"projection/{name}"), "<f4")
        return np.append(1, inputs) @ matrix.reshape(1 + len(inputs), -1)

    if linear:
        return layer("linear", vector)
    return np.tanh(layer("output", np.tanh(layer("hidden", vector))))


def head_tags(parse, span):
    heads = [parse[i][0] for i in span if parse[i][1] not in span]
    return np.array([heads.count(tag) / len(heads) for tag in TAGS])
