"""Writing a language model in the ARPA format."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moses_ff.files import StrPath, open_output
from moses_ff.lm.kneser_ney import Model
from moses_ff.progress import progress

_BLOCK_ROWS = 1 << 15


def write_arpa(path: StrPath, vocabulary: Sequence[str], model: Model) -> None:
    spellings = np.array([word.encode() for word in vocabulary], dtype=object)
    total = int(model.sizes.sum())
    with open_output(path) as stream, progress("Writing the model", "n-grams", total) as advance:
        stream.write(b"\\data\\\n")
        for order, size in enumerate(model.sizes, 1):
            stream.write(b"ngram %d=%d\n" % (order, size))
        for order in range(1, len(model.sizes) + 1):
            stream.write(b"\n\\%d-grams:\n" % order)
            backoff = b"\t%.7g" * (order < len(model.sizes))
            line = b"%.7g\t" + b" ".join([b"%s"] * order) + backoff + b"\n"
            for columns in _blocks(model, order, spellings):
                rows = len(columns[0])
                stream.write(line * rows % tuple(np.column_stack(columns).ravel().tolist()))
                advance(rows)
        stream.write(b"\n\\end\\\n")


def _blocks(model: Model, order: int, spellings: NDArray[Any]) -> Iterator[list[NDArray[Any]]]:
    """The columns of some lines."""
    if order == 1:
        yield [model.unigrams, spellings, model.backoffs[0]]
        return
    for all_ends, probabilities in model.ngrams(order):
        for start in range(0, len(all_ends), _BLOCK_ROWS):
            ends = all_ends[start : start + _BLOCK_ROWS]
            words = [spellings[model.text[ends - back]] for back in reversed(range(order))]
            backoffs = [each[ends] for each in model.backoffs[order - 1 : order]]
            yield [probabilities[start : start + _BLOCK_ROWS], *words, *backoffs]
