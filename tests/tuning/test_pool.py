from itertools import combinations, pairwise

import numpy as np
import pytest
from sacrebleu.metrics import BLEU

from moses_ff._tuning import Pool
from moses_ff.tuning import expected, mert, mira
from moses_ff.tuning.space import WeightSpace


def sacrebleu(outputs, references_by_sentence):
    references = list(zip(*references_by_sentence, strict=True))
    return BLEU(tokenize="none").corpus_score(outputs, references).score


def sentence(random, longest=12):
    return " ".join(random.choice(["a", "b", "ç", "a-longer-word"], random.integers(longest)))


def space_from(start, usual=0):
    zeros = np.zeros(len(start))
    return WeightSpace({}, np.array(start), zeros == 0, zeros, zeros + usual, scalable=True)


def filled_pool(references, lists):
    pool = Pool(references, lists[0][1].shape[1])
    for number, (texts, features) in enumerate(lists):
        pool.add(number, texts, features)
    return pool


@pytest.mark.parametrize("seed", range(60))
def test_bleu_equals_sacrebleu(seed):
    random = np.random.default_rng(seed)
    longest = (4, 7, 15)[seed % 3]  # the short ones have empty lines and orders with no match
    outputs = [sentence(random, longest) for _ in range(4)]
    references = [[sentence(random, longest) for _ in range(1 + seed // 20)] for _ in outputs]
    pool = filled_pool(references, [([text], np.zeros((1, 1))) for text in outputs])
    assert pool.decoded_bleu() == pytest.approx(sacrebleu(outputs, references), abs=1e-9)


def test_a_translation_is_kept_once_for_each_set_of_features():
    pool = Pool([["a b"]], 1)
    pool.add(0, ["a b", "a"], np.array([[1.0], [1.0]]))
    copy = pool.copy()
    pool.add(0, ["a", "a b"], np.array([[1.0], [2.0]]))
    assert (len(copy), len(pool)) == (2, 3)


@pytest.mark.parametrize("seed", range(20))
def test_line_search_equals_brute_force(seed):
    random = np.random.default_rng(seed)
    references = [[sentence(random)] for _ in range(4)]
    # Small integers give parallel lines, equal lines, and several lines through one point.
    lists = [
        ([sentence(random) for _ in range(12)], random.integers(-3, 4, (12, 3))) for _ in references
    ]
    weights, direction = random.integers(-2, 3, 3), random.integers(-4, 5, 3)

    def bleu_at(step):
        scores = [rows @ weights + step * (rows @ direction) for _, rows in lists]
        best = [texts[each.argmax()] for (texts, _), each in zip(lists, scores, strict=True)]
        return sacrebleu(best, references)

    crossings = {
        -((a - b) @ weights) / ((a - b) @ direction)
        for _, rows in lists
        for a, b in combinations(rows, 2)
        if (a - b) @ direction
    }
    ends = sorted({-1, 1, *(step for step in crossings if abs(step) < 1)})
    step, bleu = filled_pool(references, lists).best_step(weights, direction)
    assert bleu == pytest.approx(max(bleu_at((a + b) / 2) for a, b in pairwise(ends)))
    assert bleu == pytest.approx(bleu_at(step))


@pytest.mark.parametrize(
    ("optimizer", "unit"),
    [
        (mert, 1),
        (mert, 0.002),
        (mert, 500),
        (mira, 1),
        (expected, 1),
        (expected, 0.002),
        (expected, 500),
    ],
)
def test_a_useful_new_feature_gets_weight(optimizer, unit):
    random = np.random.default_rng(1)
    words = list("abcdefgh")
    lists = []
    for _ in range(50):
        right = random.permutation(9)
        texts = [" ".join(words[:n] + ["x"] * (8 - n)) for n in right]
        lists.append((texts, np.column_stack([random.normal(size=9), unit * right, np.ones(9)])))
    pool = filled_pool([[" ".join(words)]] * len(lists), lists)
    space = space_from([1.0, 0, 0])
    tuned = space.start
    for _ in range(3):  # MERT moves only so far at a time
        tuned = space.normalized(optimizer.optimize(pool, space, tuned, random, 1))
    assert pool.bleu(space.start) < 60
    assert pool.bleu(tuned) == pytest.approx(100)
    assert tuned[2] == 0  # the constant feature says nothing


@pytest.mark.parametrize("seed", range(10))
def test_expected_bleu_has_its_gradient_and_sharpens_to_bleu(seed):
    random = np.random.default_rng(seed)
    references = [[sentence(random, 30)] for _ in range(30)]
    lists = [
        ([sentence(random, 30) for _ in range(8)], random.normal(size=(8, 3))) for _ in references
    ]
    pool, (weights, direction) = filled_pool(references, lists), random.normal(0, 0.5, (2, 3))
    above, below = (pool.expected_bleu(weights + step * direction)[0] for step in (1e-3, -1e-3))
    slope = pool.expected_bleu(weights)[1] @ direction
    assert slope == pytest.approx((above - below) / 2e-3, rel=0.02, abs=2e-3)
    assert pool.expected_bleu(1e4 * weights)[0] == pytest.approx(pool.bleu(weights), rel=0.02)


def test_a_few_misleading_sentences_move_a_weight_little_and_never_below_zero():
    def tuned(sentences, usual):
        lists = [(["a b c d e x", "a b c d e f"], np.array([[0.01, 1.0], [0, 0]]))] * sentences
        lists += [(["a b c d e f", "a b c d e x"], np.array([[1.0, 0], [0, 0]]))] * 9 * sentences
        pool, space = (
            filled_pool([["a b c d e f"]] * len(lists), lists),
            space_from([1, 0.2], usual),
        )
        return expected.optimize(pool, space, space.start, None, 1)[1]

    assert tuned(100, usual=0) < 0 <= tuned(100, usual=0.2)
    assert tuned(100, usual=0) < tuned(1, usual=0)
