"""From tokenised text to a language model file."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np

from moses_ff.arguments import path_list
from moses_ff.errors import InputError
from moses_ff.files import StrPath, atomic_path, name_of, require_files, require_output
from moses_ff.lm.arpa import write_arpa
from moses_ff.lm.kenlm import write_binary
from moses_ff.lm.kneser_ney import Model
from moses_ff.lm.needs import BINARY_BYTES, SHARD_BYTES, estimating_needs
from moses_ff.lm.ngrams import END, number_words, shard_ranges
from moses_ff.machine.memory import memory_left, require_memory, within_budget
from moses_ff.machine.scratch import Spill, require_disk, scratch_folder
from moses_ff.progress import log
from moses_ff.text.words import read_sentences

MIN_ORDER, DEFAULT_ORDER, MAX_ORDER = 2, 4, 6

_SHARD_SIZES = (1 << 10, 1 << 21)  # the least and the most words
_SPILL_BYTES = 5  # for each word and order
_ARPA_BYTES = 30  # for each n-gram


def estimate_lm(
    texts: StrPath | Iterable[StrPath], output: StrPath, *, order: int = DEFAULT_ORDER
) -> None:
    """Estimate an interpolated modified Kneser-Ney model from tokenised files.

    `output` gets KenLM's binary format if its name ends in `.bin`, and otherwise ARPA. An empty
    line is a sentence of no words, and `<unk>` in the text counts as the unknown word.
    """
    if not MIN_ORDER <= order <= MAX_ORDER:
        raise InputError(f"the order must be from {MIN_ORDER} to {MAX_ORDER}, not {order}")
    texts = path_list(texts)
    require_files(*texts)
    require_output(output, texts)

    vocabulary, text = number_words(chain.from_iterable(map(read_sentences, texts)))
    if not (text > END).any():
        names = ", ".join(map(name_of, texts)) or "no file"
        raise InputError(f"{names}: no words to estimate a language model from")
    require_memory(len(text) * 4 * order, "a language model of this text")
    word_counts = np.bincount(text, minlength=len(vocabulary))
    size = int(np.clip(memory_left() / 4 / SHARD_BYTES / order, *_SHARD_SIZES))

    is_binary = Path(output).suffix == ".bin"
    with (
        within_budget(estimating_needs, text, order, binary=is_binary),
        scratch_folder(output) as folder,
    ):
        require_disk((folder, len(text) * order * _SPILL_BYTES))
        model = Model(
            text, word_counts, order, shard_ranges(word_counts, size), Spill(folder, "ngrams")
        )
        ngrams, found_order = int(model.sizes.sum()), len(model.sizes)
        if found_order < order:
            log.warning("The sentences are too short for order %d; using %d", order, found_order)
        if is_binary:
            require_disk((folder, ngrams * _ARPA_BYTES), (output, ngrams * BINARY_BYTES))
            write_arpa(folder / "model.arpa", vocabulary, model)
            del model, text
            require_memory(ngrams * BINARY_BYTES, "KenLM's binary format", "write ARPA")
            with atomic_path(output) as partial:
                write_binary(folder / "model.arpa", partial)
        else:
            write_arpa(output, vocabulary, model)
    log.info("Wrote %s n-grams, up to order %d", f"{ngrams:,}", found_order)
