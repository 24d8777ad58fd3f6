"""The rescorer's peer: the same Transformer, trained forwards only, translating by itself.

Each combination of settings is trained for all the minutes, and the best on the dev set translates
the test set. All text is tokenised.
"""

import argparse
import logging
from itertools import product

import numpy as np
import torch
from sacrebleu import corpus_bleu

from moses_ff import RescorerSettings, _engine
from moses_ff.corpus.aligned import read_aligned_corpus
from moses_ff.files import read_lines, write_lines
from moses_ff.machine.parallel import thread_count
from moses_ff.models.rescorer.pairs import END, FIRST_PIECE, FORWARD, Sentences
from moses_ff.models.rescorer.train import examples
from moses_ff.models.rescorer.training import Training
from moses_ff.text.words import read_sentences

LENGTH_POWERS = 0.6, 1.0, 1.4, 1.8
BEAM = 5

_SENTENCES_A_BATCH = 128


class ForwardTraining(Training):
    directions = (FORWARD,)


@torch.no_grad()
def beam_search(run: Training, sources: Sentences) -> list[list[tuple[float, list[int]]]]:
    """For each source, finished translations with their log probabilities."""
    found: list[list[tuple[float, list[int]]]] = [[] for _ in sources.lengths]
    order = np.argsort(sources.lengths)
    for rows in np.split(order, range(_SENTENCES_A_BATCH, len(order), _SENTENCES_A_BATCH)):
        states, mask = run.network.encode(torch.from_numpy(sources.padded(rows)).to(run.device))
        prefixes = torch.full((len(rows), BEAM, 1), FORWARD, device=run.device)
        scores = torch.full((len(rows), BEAM), -torch.inf, device=run.device)
        scores[:, 0] = 0
        for left in reversed(range(2 * int(sources.lengths[rows].max()) + 10)):
            last = run.network.decode((states, mask), prefixes.flatten(0, 1))[:, -1]
            longer = scores[..., None] + run.network.logits(last).log_softmax(-1).unflatten(
                0, scores.shape
            )
            ends = longer[..., END].clone()
            longer[..., :FIRST_PIECE] = -torch.inf
            scores, chosen = longer.flatten(1).topk(BEAM)
            finishing = (ends >= scores[:, -1:]) | (not left)
            finished = ends[finishing].tolist(), prefixes[finishing][:, 1:].tolist()
            for (i, _), *each in zip(finishing.nonzero().tolist(), *finished, strict=True):
                found[rows[i]].append(tuple(each))
            parents = (chosen // longer.shape[-1])[..., None]
            pieces = (chosen % longer.shape[-1])[..., None]
            prefixes = torch.cat([prefixes.take_along_dim(parents, 1), pieces], -1)
            going = np.flatnonzero([len(found[row]) < BEAM for row in rows])
            rows, states, mask = rows[going], states[going], mask[going]
            prefixes, scores = prefixes[going], scores[going]
            if not len(rows):
                break
    return found


def best_texts(
    lists: list[list[tuple[float, list[int]]]], texts: list[str], length_power: float
) -> list[str]:
    """By log probability over a power of the length."""
    best = (max(each, key=lambda t: t[0] / (len(t[1]) + 1) ** length_power) for each in lists)
    joined = ("".join(texts[piece - FIRST_PIECE] for piece in pieces) for _, pieces in best)
    return [text.replace("▁", " ").strip() for text in joined]


def read_pieces(path: str, texts: list[str]) -> Sentences:
    pieces = _engine.Pieces("".join(f"{text}\n" for text in texts).encode())
    return Sentences.of([pieces.split(words) for words in read_sentences(path)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "source", "target", "dev_source", "dev_reference", "test_source", "output":
        parser.add_argument(name)
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--threads", type=int, default=thread_count(None))
    parser.add_argument("--width", type=int, nargs="+", default=[RescorerSettings.width])
    parser.add_argument("--pieces", type=int, nargs="+", default=[2000, 4000, 8000])
    parser.add_argument("--dropout", type=float, nargs="+", default=[0.1, 0.3])
    given = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    torch.set_num_threads(given.threads)
    corpus = read_aligned_corpus(given.source, given.target, None)
    references, best = [list(read_lines(given.dev_reference))], -1.0
    for width, size, dropout in product(given.width, given.pieces, given.dropout):
        settings = RescorerSettings(passes=1000, width=width, pieces=size, dropout=dropout)
        pieces, rows, held_out = examples(corpus, settings)
        run = ForwardTraining(pieces.pairs, rows, held_out, settings, 60 * given.minutes)
        run.finish(given.threads, None, lambda _: None)
        lists = beam_search(run, read_pieces(given.dev_source, pieces.texts))
        outputs = {power: best_texts(lists, pieces.texts, power) for power in LENGTH_POWERS}
        bleu, power = max(
            (corpus_bleu(texts, references, tokenize="none", force=True).score, power)
            for power, texts in outputs.items()
        )
        print(f"{settings}, length to the power {power}: dev BLEU {bleu:.2f}", flush=True)
        if bleu > best:
            best, lists = bleu, beam_search(run, read_pieces(given.test_source, pieces.texts))
            write_lines(given.output, best_texts(lists, pieces.texts, power))


if __name__ == "__main__":
    main()
