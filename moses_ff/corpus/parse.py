"""Dependency parses of tokenised text, from spaCy, as CoNLL-U."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, tee
from typing import Any

from moses_ff.arguments import path_list
from moses_ff.errors import InputError
from moses_ff.files import StrPath, require_files, require_output, write_lines
from moses_ff.progress import progress
from moses_ff.text.escaping import unescape
from moses_ff.text.words import read_sentences

_UNUSED_COMPONENTS = ("ner", "lemmatizer", "senter")
_BATCH_SIZE = 64


def parse(texts: Sequence[StrPath], output: StrPath, *, model: str) -> None:
    """Parse each distinct sentence of `texts` with the spaCy pipeline `model`, a name or a folder.

    Words stay as they are, escapes included, since a parse is found by its sentence's text.
    """
    texts = path_list(texts)
    require_files(*texts)
    require_output(output, texts)
    pipeline = load_pipeline(model)
    from spacy.tokens import Doc

    sentences, again = tee(_distinct(chain.from_iterable(map(read_sentences, texts))))
    unparsed = (Doc(pipeline.vocab, list(map(unescape, words))) for words in again)
    parsed = pipeline.pipe(unparsed, batch_size=_BATCH_SIZE)
    with progress("Parsing", "sentences") as advance:

        def lines() -> Iterator[str]:
            for words, tokens in zip(sentences, parsed, strict=True):
                if len(tokens) != len(words) or not all(token.pos_ for token in tokens):
                    raise InputError(f"the spaCy pipeline {model} does not tag each word as it is")
                yield from map(_line, words, tokens)
                yield ""
                advance(1)

        write_lines(output, lines())


def load_pipeline(model: str) -> Any:
    try:
        import spacy
    except ImportError:
        raise InputError('parsing needs spaCy: install moses-ff with the extra "parse"') from None
    try:
        pipeline = spacy.load(model, exclude=_UNUSED_COMPONENTS)
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"cannot load {model} (try: python -m spacy download): {error}") from None
    if not any("token.head" in pipeline.get_pipe_meta(n).assigns for n in pipeline.pipe_names):
        raise InputError(f"the spaCy pipeline {model} has no dependency parser")
    return pipeline


def _distinct(sentences: Iterable[list[str]]) -> Iterator[list[str]]:
    seen = {""}
    for words in sentences:
        if (text := " ".join(words)) not in seen:
            seen.add(text)
            yield words


def _line(word: str, token: Any) -> str:
    is_root = token.head.i == token.i
    tag = "X" if token.pos_ == "SPACE" else token.pos_  # the one tag of spaCy's that UD lacks
    head, relation = (0, "root") if is_root else (token.head.i + 1, token.dep_)
    return f"{token.i + 1}\t{word}\t_\t{tag}\t{token.tag_ or '_'}\t_\t{head}\t{relation}\t_\t_"
