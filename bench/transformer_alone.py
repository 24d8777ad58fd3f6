"""The rescorer's peer: the same Transformer, trained forwards only, translating by itself."""

import numpy as np
import torch

from moses_ff.models.rescorer.pairs import END, FIRST_PIECE, FORWARD, Sentences
from moses_ff.models.rescorer.training import Training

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
