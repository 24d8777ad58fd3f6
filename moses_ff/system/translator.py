"""Translating lines of raw text, with a decoder and the way that its text is read."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import accumulate, islice

from moses_ff.arguments import require_list
from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.derivation import Derivation, join_derivations
from moses_ff.decoding.translation import NBest, Translation
from moses_ff.system.line_reading import Line, Reader, Sentence

_ALTERNATIVES = 100  # to look through when the best translation misplaces a tag or a code


class Translator:
    """Any number of threads may use it."""

    def __init__(self, decoder: Decoder, read_line: Reader) -> None:
        self.decoder = decoder.with_search(xml_input="pass-through")
        self.read_line = read_line

    def translate(self, sentence: str) -> str:
        return self.nbest(sentence, 1)[0].text

    def translate_batch(self, sentences: Iterable[str], *, threads: int | None = None) -> list[str]:
        return list(self.translate_stream(sentences, threads=threads))

    def translate_stream(
        self, sentences: Iterable[str], *, threads: int | None = None
    ) -> Iterator[str]:
        """One translation for each sentence, in order, as soon as it is ready."""
        require_list(sentences, "sentences")
        return self._stream(sentences, threads)

    def _stream(self, sentences: Iterable[str], threads: int | None) -> Iterator[str]:
        lines: deque[Line] = deque()

        def encoded() -> Iterator[str]:
            for line in map(self.read_line, sentences):
                lines.append(line)
                yield from (sentence.encoded for sentence in line.sentences)

        with closing(self.decoder.nbest_batch(encoded(), 1, threads=threads)) as found:
            for first in found:
                line = lines.popleft()
                lists = [first, *islice(found, len(line.sentences) - 1)]
                best = map(self._soundest, line.sentences, lists)
                yield line.join([each[0].text for each in best])

    def nbest(self, sentence: str, size: int, *, distinct: bool = True) -> list[Translation]:
        """The best translations. Their derivations and alignments count the decoder's tokens."""
        line = self.read_line(sentence)
        lists = [
            self._soundest(each, self.decoder.nbest(each.encoded, size, distinct=distinct), size)
            for each in line.sentences
        ]
        return [_joined(line, parts) for parts in _best_combinations(lists, size)]

    def _soundest(self, sentence: Sentence, found: NBest, size: int = 1) -> list[Translation]:
        """As text, the best of the translations that need the least mending."""
        restored = [(sentence.restore(each), each) for each in found]
        if restored[0][0].faults and size < _ALTERNATIVES:
            restored = []
            for each in self.decoder.nbest(sentence.encoded, _ALTERNATIVES):
                restored.append((sentence.restore(each), each))
                if sum(not text.faults for text, _ in restored) == size:
                    break
        fewest = min(text.faults for text, _ in restored)
        sound = (replace(each, text=text.text) for text, each in restored if text.faults == fewest)
        return list(islice(sound, size))


def _best_combinations(lists: Sequence[list[Translation]], size: int) -> list[list[Translation]]:
    """With one translation from each list."""
    best: list[tuple[float, list[Translation]]] = [(0.0, [])]
    for translations in lists:
        # The pair (i, j) has at least (i + 1)(j + 1) - 1 better ones.
        longer = (
            (score + each.score, [*parts, each])
            for i, (score, parts) in enumerate(best)
            for each in translations[: size // (i + 1)]
        )
        best = heapq.nlargest(size, longer, key=lambda each: each[0])
    return [parts for _, parts in best]


def _joined(line: Line, parts: list[Translation]) -> Translation:
    text = line.join([part.text for part in parts])
    if len(parts) == 1:
        return replace(parts[0], text=text)
    features = {
        name: tuple(map(sum, zip(*(part.features[name] for part in parts), strict=True)))
        for name in parts[0].features
    }
    return Translation(text, sum(p.score for p in parts), features, partial(_derivation, parts))


def _derivation(parts: Sequence[Translation]) -> Derivation:
    lengths = (part.derivation.span[1] - 2 for part in parts)
    return join_derivations(
        list(map(_shifted, (p.derivation for p in parts), accumulate(lengths, initial=0)))
    )


def _shifted(root: Derivation, words: int) -> Derivation:
    moved: dict[Derivation, Derivation] = {}
    for rule in reversed(list(root.walk())):
        span = rule.span[0] + words, rule.span[1] + words
        moved[rule] = replace(rule, span=span, children=tuple(map(moved.pop, rule.children)))
    return moved[root]
