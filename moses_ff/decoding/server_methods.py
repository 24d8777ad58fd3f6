"""The requests and answers of Moses' server.

Its chart decoder gives only `text` and `sg`. The rest is as its phrase-based one gives it.
"""

import threading
from collections.abc import Iterator, Mapping
from itertools import compress, groupby
from typing import Any, TypeVar
from xmlrpc.client import Fault

from moses_ff import _engine
from moses_ff.decoding import sections
from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.formats import NBestFormat, RuleFormat
from moses_ff.decoding.ini import Line
from moses_ff.decoding.translation import NBest, Translation
from moses_ff.decoding.weights import parse_weights
from moses_ff.errors import InputError
from moses_ff.files import as_bytes
from moses_ff.text.words import split_words

Value = TypeVar("Value")
Struct = dict[str, Any]

MOST_WORDS, MOST_GRAPH_WORDS = 10_000, 100
MOST_LISTED_WORDS = 1_000_000  # the words times the n-best size
MOST_EFFORT = 10_000  # the n-best size and pop limit that a request may ask for

_PARSE_FAULT = -503  # the code of Moses' faults
_SEARCH_KEYS: dict[str, tuple[str, type]] = {
    "cube-pruning-pop-limit": ("pop_limit", int),
    "stack": ("stack_size", int),
    "beam-threshold": ("beam_threshold", float),
    "xml-input": ("xml_input", str),
}


class Methods:
    def __init__(self, decoder: Decoder, threads: int) -> None:
        self._decoder, self._changing = decoder, threading.Lock()
        self._cores = threading.Semaphore(threads)
        self._lists, self._rules = NBestFormat(decoder), RuleFormat(decoder)

    def translate(self, request: Struct) -> Struct:
        """Translate the tokenised `text` of a struct."""
        try:
            with self._cores:
                return self._answer(request)
        except InputError as error:
            raise Fault(_PARSE_FAULT, str(error)) from None

    def close_session(self, _request: object) -> str:
        """Nothing is kept for a session."""
        return "Session closed"

    def _answer(self, request: Struct) -> Struct:
        if not isinstance(request, dict) or "text" not in request:
            raise InputError("Missing source text")
        text, size = _value(request, "text", str), _value(request, "nbest", int)
        has_graph = _is_on(request, "sg")
        most = MOST_GRAPH_WORDS if has_graph else min(MOST_WORDS, MOST_LISTED_WORDS // (size or 1))
        if len(split_words(text)) > most:
            raise InputError(f"such a request may have at most {most:,} words")
        best = self._decoder_for(request).nbest(
            text,
            size or 1,
            distinct=_is_on(request, "nbest-distinct"),
            graph=_engine.GraphExtent.USEFUL if has_graph else _engine.GraphExtent.NONE,
        )
        answer: Struct = _described(best[0], "text", request) if best else {"text": ""}
        if has_graph:
            answer["sg"] = "".join(f"{line}\n" for line in self._rules.graph_lines(best))
        if size:
            answer["nbest"] = list(self._entries(best, request))
        return answer

    def _decoder_for(self, request: Struct) -> Decoder:
        """As in Moses, new weights stay, and the other settings are for one request."""
        with self._changing:
            decoder = self._decoder
            if weights := _value(request, "weights", str):
                line = Line(None, weights, "weights", is_flag=True)
                decoder = decoder.with_weights(parse_weights([line], decoder.features, {}))
            self._decoder = decoder = decoder.with_tagged_weights(request["text"])
        search: Struct = {
            name: _value(request, key, kind)
            for key, (name, kind) in _SEARCH_KEYS.items()
            if key in request
        }
        return (
            decoder.with_search(**search)
            if search.items() - vars(decoder.search).items()
            else decoder
        )

    def _entries(self, best: NBest, request: Struct) -> Iterator[Struct]:
        shown = [feature for feature in self._decoder.features if feature.tuneable]
        tables = [table.feature.name for table in self._decoder.config.tables]
        for rank, (each, scores) in enumerate(zip(best, self._lists.scores(best), strict=True)):
            entry = _described(each, "hyp", request) | {"totalScore": each.score}
            if _is_on(request, "add-score-breakdown"):
                own = best.sparse_scores[rank] if best.sparse_scores else {}
                sparse = {f"{tables[table]}_{key}": value for (table, key), value in own.items()}
                entry["fvals"] = scores
                entry["scores"] = {
                    f.name: [list(compress(each.features[f.name], f.tuneable_scores)), sparse]
                    for f in shown
                }
            yield entry


def _described(translation: Translation, key: str, request: Struct) -> Struct:
    text = as_bytes(translation.text).decode(errors="replace")  # a table need not be UTF-8
    answer: Struct = {key: text and f"{text} "}
    if _is_on(request, "align"):
        answer["align"] = list(_phrases(translation))
    if _is_on(request, "word-align"):
        answer["word-align"] = [
            {"source-word": i, "target-word": j} for i, j in translation.alignment
        ]
    return answer


def _phrases(translation: Translation) -> Iterator[Struct]:
    """A phrase is a run of words from one rule. Positions count from 0, and ends are included."""
    # Moses' list begins with its empty first hypothesis.
    yield dict.fromkeys(("tgt-start", "tgt-end", "src-start", "src-end"), -1)
    start = 0
    for rule, run in groupby(translation.derivation.words_by_rule(), key=lambda each: each[0]):
        words = list(run)
        sources = [i for _, _, linked in words for i in linked] or [rule.span[0], rule.span[1] - 1]
        yield {
            "tgt-start": start,
            "tgt-end": start + len(words) - 1,
            "src-start": min(sources) - 1,
            "src-end": max(sources) - 1,
        }
        start += len(words)


def _value(request: Mapping[str, Any], key: str, kind: type[Value]) -> Value:
    value = request.get(key, kind())
    if not isinstance(value, kind):
        raise InputError(f"{key} must be of the type {kind.__name__}")
    if isinstance(value, int) and not 0 <= value <= MOST_EFFORT:
        raise InputError(f"{key} must be from 0 to {MOST_EFFORT:,}")
    return value


def _is_on(request: Mapping[str, Any], key: str) -> bool:
    return sections.parse_switch(str(request.get(key, False)), Line(None, "", key))
