"""The rescorer's peer: the same Transformer, trained forwards only, translating by itself.

Each combination of settings is trained for all the minutes, and the best on the dev set translates
the test set.
"""

import argparse
import logging
import re
import tempfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import torch
from sacrebleu import BLEU

from moses_ff import RescorerSettings, _engine
from moses_ff.corpus.aligned import read_aligned_corpus
from moses_ff.files import read_lines, write_lines
from moses_ff.machine.parallel import thread_count
from moses_ff.models.rescorer.pairs import END, FIRST_PIECE, FORWARD, Rows, Sentences
from moses_ff.models.rescorer.pieces import Pieces
from moses_ff.models.rescorer.train import examples
from moses_ff.models.rescorer.training import Training
from moses_ff.text.escaping import escape, unescape

LENGTH_POWERS = 0.2, 0.6, 1.0, 1.4, 1.8
BEAM = 5

_SENTENCES_A_BATCH = 128
_JOINER = "■"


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


def split_punctuation(text: str) -> str:
    """Reversibly, as neural toolkits do: a joiner stands for the lack of a space."""
    text = re.sub(r"(?<=\S)([^\w\s])", rf" {_JOINER}\1", text)
    text = re.sub(rf"([^\w\s{_JOINER}])(?=\w)", rf"\1{_JOINER} ", text)
    return " ".join(map(escape, text.split()))


def join_punctuation(text: str) -> str:
    return re.sub(f" ?{_JOINER} ?", "", unescape(text))


@dataclass(frozen=True)
class Task:
    pieces: Pieces
    rows: Rows
    held_out: Rows
    dev: Sentences
    references: list[str]
    test: Sentences
    is_raw: bool


def read_task(files: list[str], size: int, is_raw: bool) -> Task:
    source, target, dev_source, dev_reference, test_source = files

    def tokenised(path: str) -> list[str]:
        return [split_punctuation(line) if is_raw else line for line in read_lines(path)]

    with tempfile.TemporaryDirectory() as folder:
        sides = Path(folder, "source"), Path(folder, "target")
        for side, path in zip(sides, (source, target), strict=True):
            write_lines(side, tokenised(path))
        corpus = read_aligned_corpus(*sides, None)
    pieces, rows, held_out = examples(corpus, RescorerSettings(pieces=size))
    splitter = _engine.Pieces("".join(f"{text}\n" for text in pieces.texts).encode())
    dev, test = (
        Sentences.of([splitter.split(line.split()) for line in tokenised(path)])
        for path in (dev_source, test_source)
    )
    return Task(pieces, rows, held_out, dev, list(read_lines(dev_reference)), test, is_raw)


def trial(
    task: Task, settings: RescorerSettings, minutes: float, threads: int
) -> tuple[float, list[str]]:
    """The dev BLEU with the best length penalty, and the test set's translations with it."""
    run = ForwardTraining(task.pieces.pairs, task.rows, task.held_out, settings, 60 * minutes)
    run.finish(threads, None, lambda _: None)

    def translations(lists: list[list[tuple[float, list[int]]]], power: float) -> list[str]:
        texts = best_texts(lists, task.pieces.texts, power)
        return list(map(join_punctuation, texts)) if task.is_raw else texts

    lists = beam_search(run, task.dev)
    metric = BLEU(
        tokenize="13a" if task.is_raw else "none", force=True, references=[task.references]
    )
    bleu, power = max(
        (metric.corpus_score(translations(lists, p), None).score, p) for p in LENGTH_POWERS
    )
    return bleu, translations(beam_search(run, task.test), power)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = "source", "target", "dev_source", "dev_reference", "test_source"
    for name in *names, "output":
        parser.add_argument(name)
    parser.add_argument("--raw", action="store_true", help="the text is not tokenised")
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--passes", type=float, default=1000, help="if there is time for so many")
    parser.add_argument("--threads", type=int, default=thread_count(None))
    parser.add_argument("--width", type=int, nargs="+", default=[RescorerSettings.width])
    parser.add_argument("--pieces", type=int, nargs="+", default=[2000, 8000])
    parser.add_argument("--dropout", type=float, nargs="+", default=[0.1, 0.3])
    given = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    torch.set_num_threads(given.threads)
    best = -1.0
    for size in given.pieces:
        task = read_task([vars(given)[name] for name in names], size, given.raw)
        for width, dropout in product(given.width, given.dropout):
            settings = RescorerSettings(None, given.passes, width, pieces=size, dropout=dropout)
            bleu, translations = trial(task, settings, given.minutes, given.threads)
            print(f"{settings}: dev BLEU {bleu:.2f}", flush=True)
            if bleu > best:
                best = bleu
                write_lines(given.output, translations)


if __name__ == "__main__":
    main()
