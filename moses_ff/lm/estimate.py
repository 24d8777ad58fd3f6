"""From tokenised text to a language model file."""

import tempfile
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from moses_ff.corpus.text import read_sentences
from moses_ff.errors import InputError
from moses_ff.files import StrPath, atomic_path, name_of, require_files, require_output
from moses_ff.lm.arpa import write_arpa
from moses_ff.lm.kenlm import write_binary
from moses_ff.lm.kneser_ney import smooth
from moses_ff.lm.ngrams import END, count_ngrams, number_words
from moses_ff.parallel import interruptibly
from moses_ff.progress import log

MIN_ORDER, DEFAULT_ORDER, MAX_ORDER = 2, 4, 6


def estimate_lm(texts: Sequence[StrPath], output: StrPath, *, order: int = DEFAULT_ORDER) -> None:
    """Estimate an interpolated modified Kneser-Ney model from tokenised files, in memory.

    `output` gets KenLM's binary format if its name ends in `.bin`, and otherwise ARPA. An empty
    line is a sentence of no words, and `<unk>` in the text counts as the unknown word.
    """
    if not MIN_ORDER <= order <= MAX_ORDER:
        raise InputError(f"the order must be from {MIN_ORDER} to {MAX_ORDER}, not {order}")
    require_files(*texts)
    require_output(output, texts)

    vocabulary, text = number_words(chain.from_iterable(map(read_sentences, texts)))
    if not (text > END).any():
        names = ", ".join(map(name_of, texts)) or "no file"
        raise InputError(f"{names}: no words to estimate a language model from")
    tables = interruptibly(lambda: count_ngrams(text, len(vocabulary), order))
    if len(tables) < order:
        log.warning("The sentences are too short for order %d; using %d", order, len(tables))
    weights = smooth(tables)

    if Path(output).suffix == ".bin":
        with tempfile.TemporaryDirectory(prefix="moses-ff-") as folder:
            arpa = Path(folder, "model.arpa")
            write_arpa(arpa, vocabulary, tables, weights)
            with atomic_path(output) as partial:
                write_binary(arpa, partial)
    else:
        write_arpa(output, vocabulary, tables, weights)
    log.info("Wrote %s n-grams, up to order %d", f"{sum(map(len, tables)):,}", len(tables))
