"""Moses' output formats, as its scripts read them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, count, repeat

import numpy as np

from moses_ff import _engine
from moses_ff.decoding.config import Config
from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.derivation import GAPS, Derivation
from moses_ff.decoding.feature_specs import FeatureSpec
from moses_ff.decoding.translation import NBest, Translation


def weight_lines(config: Config) -> Iterator[str]:
    for feature in _shown(config.features):
        weights = zip(config.weights[feature.name], feature.tuneable_scores, strict=True)
        values = " ".join(
            f"{weight:f}" if is_on else "UNTUNEABLECOMPONENT" for weight, is_on in weights
        )
        yield f"{feature.name}= {values}" if feature.tuneable else f"{feature.name} UNTUNEABLE"


class NBestFormat:
    def __init__(
        self,
        decoder: Decoder,
        *,
        fixed_decimals: bool = False,
        alignments: bool = False,
        labels: bool = True,
    ) -> None:
        self._number, self._alignments = "%.3f" if fixed_decimals else "%g", alignments
        self._tables = [table.feature for table in decoder.config.tables]
        self._columns: list[int] = []
        self._dense: dict[str, str] = {}  # a template for each feature that is shown
        for feature in (each for each in decoder.features if each.tuneable):
            first = decoder.columns[feature.name].start
            columns = list(compress(count(first), feature.tuneable_scores))
            label = f" {_literal(feature.name)}=" if labels and columns else ""
            self._dense[feature.name] = label + f" {self._number}" * len(columns)
            self._columns += columns

    def scores(self, nbest: NBest) -> list[str]:
        templates = list(map(self._template, nbest.sparse_scores)) or repeat(self._template({}))
        rows = nbest.features[:, self._columns].tolist()
        return [template % tuple(row) for template, row in zip(templates, rows, strict=False)]

    def lines(self, nbest: NBest) -> list[str]:
        template = f"{nbest.sentence_id} ||| %s ||| %s ||| {self._number}"
        entries = zip(nbest.texts, self.scores(nbest), nbest.scores.tolist(), strict=True)
        lines = [template % (text and f"{text} ", scores, total) for text, scores, total in entries]
        if not self._alignments:
            return lines
        return [
            f"{line} ||| {alignment_line(each)}" for line, each in zip(lines, nbest, strict=True)
        ]

    def _template(self, sparse: Mapping[tuple[int, str], float]) -> str:
        """A table's sparse scores follow its others."""
        parts = self._dense.copy()
        for (index, key), value in sparse.items():
            if (name := self._tables[index].name) in parts:
                parts[name] += _literal(f" {name}_{key}= {self._number % value}")
        return "".join(parts.values())


def alignment_line(translation: Translation) -> str:
    """Moses counts <s> as word 0, and links both sentence markers."""
    root = translation.derivation
    ends = (root.span[1] - 1, sum(1 for _ in root.target_words()) + 1)
    return _links([(0, 0), *((i + 1, j + 1) for i, j in translation.alignment), ends])


class RuleFormat:
    """Moses' way to print rules and hypotheses, with all their scores."""

    def __init__(self, decoder: Decoder) -> None:
        spans = (decoder.columns[feature.name] for feature in _shown(decoder.config.declared))
        self._columns = [column for span in spans for column in range(span.start, span.stop)]
        self._core = f"core=({','.join(['%g'] * len(self._columns))}) "
        self._weights = np.concatenate([decoder.weights[each.name] for each in decoder.features])

    def trace_lines(self, nbest: NBest) -> Iterator[str]:
        """For the best translation's rules, parents first: their scores, and their subtrees'."""
        nodes = list(nbest[0].derivation.walk())
        totals: dict[Derivation, list[float]] = {}
        for node in reversed(nodes):
            totals[node] = np.sum(
                [node.scores, *map(totals.__getitem__, node.children)], 0
            ).tolist()
        for node in nodes:
            yield (
                f"Trans Opt {nbest.sentence_id} {_range(*node.span)}: {_covered(node)}:"
                f" {node.label} ->{self._rule(node)} {self._weights @ totals[node]:g}"
                f"{self._scores(totals[node])}"
            )

    def graph_lines(self, nbest: NBest, *, labels: bool = False) -> Iterator[str]:
        """For each hypothesis: its number, any that it lost to, its rule, span and children."""
        first = 0
        for shift, graph in nbest.graphs.items():
            rules = [f"{f' {r.label} =>' * labels} {self._rule(r)}" for r in graph.rules]
            edges, totals = graph.edges.reshape(-1, graph.EDGE_SIZE), graph.totals
            scores = graph.scores.reshape(-1, len(self._weights))[:, self._columns]
            rows = zip(edges.tolist(), totals.tolist(), scores.tolist(), strict=True)
            for number, ((rule, best, begin, end, *gaps), total, values) in enumerate(rows, first):
                winner = f"->{first + best}" if first + best != number else ""
                children = "".join([f" {first + gap}" for gap in gaps if gap >= 0])
                yield (
                    f"{nbest.sentence_id} {number}{winner}{rules[rule]}"
                    f" {_range(begin + shift, end + shift)}{children} [total={total:g}]"
                    f" {self._core % tuple(values)}"
                )
            first += len(edges)

    def _rule(self, rule: Derivation | _engine.Step) -> str:
        source, links = rule.source, rule.links
        gap_links = _links([link for link in links if source[link[0]] in GAPS])
        word_links = _links([link for link in links if source[link[0]] not in GAPS])
        target = "".join(f"{_bare(symbol)} " for symbol in rule.target)
        return (
            f"{rule.label}  -> {target}:{gap_links}: term={word_links}: nonterm={gap_links}"
            f": c={rule.future_score:g} {self._scores(rule.scores)}"
        )

    def _scores(self, scores: Sequence[float]) -> str:
        return self._core % tuple(scores[column] for column in self._columns)


def _shown(features: Sequence[FeatureSpec]) -> list[FeatureSpec]:
    return [feature for feature in features if feature.kind != "sparse"]


def _literal(text: str) -> str:
    return text.replace("%", "%%")


def _covered(node: Derivation) -> str:
    begins = node.source_positions()
    spans = zip(node.source, begins, [*begins[1:], node.span[1]], strict=True)
    return " ".join(reversed([f"{_range(i, j)}={_bare(symbol)}  " for symbol, i, j in spans]))


def _bare(symbol: str) -> str:
    return symbol[-2] if symbol in GAPS else symbol


def _range(begin: int, end: int) -> str:
    return f"[{begin}..{end - 1}]"


def _links(links: Sequence[tuple[int, int]]) -> str:
    return "".join(f"{source}-{target} " for source, target in sorted(links))
