"""From tokenised text to a rescorer's file."""

import hashlib
import json
from pathlib import Path

import numpy as np

from moses_ff.corpus.aligned import AlignedCorpus, read_aligned_corpus
from moses_ff.corpus.size import CorpusSize
from moses_ff.errors import InputError
from moses_ff.files import StrPath
from moses_ff.machine.memory import within_budget
from moses_ff.machine.parallel import thread_count
from moses_ff.models.model_file import Section, require_model_output, write_model
from moses_ff.models.rescorer.pairs import Pairs, Rows
from moses_ff.models.rescorer.pieces import Pieces, in_pieces
from moses_ff.models.rescorer.settings import (
    KIND,
    MOST_WORDS,
    RescorerSettings,
    require_pytorch,
    rescorer_needs,
)

_LEAST_PAIRS = 20
_LONGEST = 250  # pieces, of a side to train on
_MOST_HELD_OUT, _HELD_OUT_SHARE = 300, 0.05
_USUAL_LENGTHS = 99.9  # per cent of the sources
_OVERREACH = 1.5  # times those, it still judges well


def train_rescorer(
    source: StrPath,
    target: StrPath,
    output: StrPath,
    *,
    settings: RescorerSettings | None = None,
    checkpoint: StrPath | None = None,
    threads: int | None = None,
) -> None:
    """Train on tokenised text, on a GPU if PyTorch finds one.

    A run that was stopped goes on from `checkpoint`, which by default is a hidden file beside
    `output`. It is removed at the end.
    """
    settings = settings or RescorerSettings()
    require_pytorch()
    require_model_output(output, [source, target])
    checkpoint = Path(checkpoint or Path(output).with_name(f".{Path(output).name}.checkpoint"))
    corpus = read_aligned_corpus(source, target, None)
    size = CorpusSize.of(corpus)
    with within_budget(rescorer_needs, size):
        from moses_ff.models.rescorer.checkpoint import Checkpoint
        from moses_ff.models.rescorer.training import Training

        pieces, training, held_out = examples(corpus, settings)
        del corpus
        seconds = 60 * settings.minutes_for(min(size.words, MOST_WORDS))
        run = Training(pieces.pairs, training, held_out, settings, seconds)
        saved = Checkpoint(checkpoint, _job_key(pieces.pairs, settings))
        weights = run.finish(thread_count(threads), saved.load(), saved.save)

    usual = np.percentile(pieces.pairs.source.lengths[training], _USUAL_LENGTHS)
    sections: dict[str, Section] = {
        **weights,
        "pieces": pieces.texts,
        "predicted": pieces.pairs.predicted,
        "longest_source": int(min(_LONGEST, _OVERREACH * usual + 1)),
        **{key: vars(settings)[key] for key in ("width", "encoder_layers", "decoder_layers")},
    }
    write_model(output, KIND, sections, vars(settings) | run.summary)
    checkpoint.unlink(missing_ok=True)


def examples(corpus: AlignedCorpus, settings: RescorerSettings) -> tuple[Pieces, Rows, Rows]:
    """With the pairs to train on, and others whose sources are not among those."""
    random, size = np.random.default_rng(settings.seed), CorpusSize.of(corpus)
    if size.words > MOST_WORDS:
        corpus = corpus.sample(int(size.sentences * MOST_WORDS / size.words), random)
    pieces = in_pieces(corpus, settings.pieces)
    source, target = pieces.pairs.source, pieces.pairs.target
    rows = np.flatnonzero(np.maximum(source.lengths, target.lengths) <= _LONGEST)
    keys = np.add.reduceat(
        random.integers(2**40, size=pieces.pairs.vocabulary_size)[source.pieces], source.starts
    )[rows]
    distinct, first = np.unique(keys, return_index=True)
    if len(distinct) < _LEAST_PAIRS:
        raise InputError(
            f"a rescorer needs at least {_LEAST_PAIRS} different pairs of up to {_LONGEST} pieces"
        )
    count = min(_MOST_HELD_OUT, int(_HELD_OUT_SHARE * len(distinct)))
    chosen = random.choice(first, count, replace=False)
    return pieces, rows[~np.isin(keys, keys[chosen])], rows[chosen]


def _job_key(pairs: Pairs, settings: RescorerSettings) -> str:
    digest = hashlib.sha256(json.dumps(vars(settings)).encode())
    for side in pairs.source, pairs.target:
        digest.update(side.pieces.tobytes() + side.lengths.tobytes())
    return digest.hexdigest()
