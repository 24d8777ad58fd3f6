"""Moses' output formats, as its scripts read them."""

from collections.abc import Iterator, Sequence

import numpy as np

from moses_ff.decoding.config import Config
from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.derivation import GAPS, Derivation
from moses_ff.decoding.translation import NBest, Translation


def weight_lines(config: Config) -> Iterator[str]:
    for feature in config.features:
        values = " ".join(f"{weight:f}" for weight in config.weights[feature.name])
        yield f"{feature.name}= {values}" if feature.tuneable else f"{feature.name} UNTUNEABLE"


class NBestFormat:
    def __init__(self, decoder: Decoder, *, fixed_decimals: bool, alignments: bool) -> None:
        number = "%.3f" if fixed_decimals else "%g"
        shown = [feature for feature in decoder.features if feature.tuneable]
        scores = "".join(f" {f.name.replace('%', '%%')}={f' {number}' * f.size}" for f in shown)
        self._template = f"%d ||| %s ||| {scores} ||| {number}"
        self._columns = [
            column
            for span in (decoder.columns[feature.name] for feature in shown)
            for column in range(span.start, span.stop)
        ]
        self._alignments = alignments

    def lines(self, sentence: int, nbest: NBest) -> list[str]:
        rows = np.column_stack([nbest.features[:, self._columns], nbest.scores]).tolist()
        lines = [
            self._template % (sentence, text and f"{text} ", *row)
            for text, row in zip(nbest.texts, rows, strict=True)
        ]
        if not self._alignments:
            return lines
        return [
            f"{line} ||| {alignment_line(each)}" for line, each in zip(lines, nbest, strict=True)
        ]


def alignment_line(translation: Translation) -> str:
    """Moses counts <s> as word 0, and links both sentence markers."""
    root = translation.derivation
    ends = (root.span[1] - 1, sum(1 for _ in root.target_words()) + 1)
    return _links([(0, 0), *((i + 1, j + 1) for i, j in translation.alignment), ends])


def trace_lines(sentence: int, translation: Translation, decoder: Decoder) -> Iterator[str]:
    """A line for each rule, parents first, with its own scores and then those of its subtree."""
    columns = [decoder.columns[feature.name] for feature in decoder.config.declared]
    weights = np.concatenate([decoder.weights[feature.name] for feature in decoder.features])

    def core(scores: Sequence[float]) -> str:
        return f"core=({','.join(f'{score:g}' for each in columns for score in scores[each])}) "

    nodes = list(translation.derivation.walk())
    totals: dict[Derivation, list[float]] = {}
    for node in reversed(nodes):
        totals[node] = np.sum([node.scores, *map(totals.__getitem__, node.children)], 0).tolist()
    for node in nodes:
        gap_links = _links([link for link in node.links if node.source[link[0]] in GAPS])
        word_links = _links([link for link in node.links if node.source[link[0]] not in GAPS])
        target = "".join(f"{_bare(symbol)} " for symbol in node.target)
        yield (
            f"Trans Opt {sentence} {_range(*node.span)}: {_covered(node)}: {node.label} ->"
            f"{node.label}  -> {target}:{gap_links}: term={word_links}: nonterm={gap_links}"
            f": c={node.future_score:g} {core(node.scores)} {weights @ totals[node]:g}"
            f"{core(totals[node])}"
        )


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
