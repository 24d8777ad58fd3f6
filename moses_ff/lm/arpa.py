"""Writing a language model in the ARPA format."""

from collections.abc import Sequence

import numpy as np

from moses_ff.files import StrPath, open_output
from moses_ff.lm.kneser_ney import Weights
from moses_ff.lm.ngrams import Integers, Ngrams
from moses_ff.progress import progress

_BLOCK_ROWS = 1 << 15


def write_arpa(
    path: StrPath, vocabulary: Sequence[str], tables: Sequence[Ngrams], weights: Sequence[Weights]
) -> None:
    spellings = np.array([word.encode() for word in vocabulary], dtype=object)
    total = sum(map(len, tables))
    with open_output(path) as stream, progress("Writing the model", "n-grams", total) as advance:
        stream.write(b"\\data\\\n")
        for order, table in enumerate(tables, 1):
            stream.write(b"ngram %d=%d\n" % (order, len(table)))
        for order, (table, weight) in enumerate(zip(tables, weights, strict=True), 1):
            stream.write(b"\n\\%d-grams:\n" % order)
            backoffs = [] if weight.backoff is None else [weight.backoff]
            line = b"%.7g\t" + b" ".join([b"%s"] * order) + b"\t%.7g" * len(backoffs) + b"\n"
            for start in range(0, len(table), _BLOCK_ROWS):
                rows = np.arange(start, min(start + _BLOCK_ROWS, len(table)))
                words = [spellings[column] for column in _word_columns(tables[:order], rows)]
                columns = [weight.probability[rows], *words, *(each[rows] for each in backoffs)]
                stream.write(line * len(rows) % tuple(np.column_stack(columns).ravel().tolist()))
                advance(len(rows))
        stream.write(b"\n\\end\\\n")


def _word_columns(tables: Sequence[Ngrams], rows: Integers) -> list[Integers]:
    """The first, second and later words of these rows of the last table."""
    columns = []
    for table in reversed(tables):
        columns.append(table.last_word[rows])
        rows = table.context[rows]
    return columns[::-1]
