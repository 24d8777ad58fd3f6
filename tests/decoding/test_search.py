import math
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import product

import numpy as np
import oracles
import pytest
from systems import SENTENCES, TOKENIZED, first_pairs, write_ini

from moses_ff import Decoder, InputError, estimate_lm, extract
from moses_ff.decoding.ini import Ini
from moses_ff.files import read_lines

WIDE = {"pop_limit": 10**8, "stack_size": 0, "beam_threshold": 0, "rule_limit": 0}


def arpa_scorer(path):
    """The natural log of a sentence's probability, by the ARPA format's back-off rule."""
    rows = [line.split("\t") for line in read_lines(path) if "\t" in line]
    probability = {tuple(row[1].split()): float(row[0]) for row in rows}
    backoff = {tuple(row[1].split()): float(row[2]) for row in rows if len(row) > 2}

    def score(ngram):
        if ngram in probability:
            return probability[ngram]
        return backoff.get(ngram[:-1], 0) + score(ngram[1:])

    def sentence(text):
        words = [w if (w,) in probability else "<unk>" for w in ["<s>", *text.split(), "</s>"]]
        return math.log(10) * sum(score(tuple(words[: i + 1])) for i in range(1, len(words)))

    return sentence


def all_derivations(table, words):
    """(translation, weighted score without the language model) for write_ini's weights."""
    rules = [
        (source, target, np.log(np.array(fields[2].split(), float)) @ [0.21, 0.17, 0.23, 0.19])
        for (source, target), fields in oracles.read_table(table).items()
    ]

    def matches(source, begin, end):
        if not source or begin == end:
            return [[]] if not source and begin == end else []
        if source[0] != oracles.GAP:
            return matches(source[1:], begin + 1, end) if words[begin] == source[0] else []
        cuts = range(begin + 1, end + 1)
        return [[(begin, cut), *rest] for cut in cuts for rest in matches(source[1:], cut, end)]

    @cache
    def phrases(begin, end):
        found = []
        for source, target, score in rules:
            for gaps in matches(source, begin, end):
                for fillers in product(*(phrases(*gap) for gap in gaps)):
                    text = [fillers[w][0] if isinstance(w, int) else w for w in target]
                    own = score + 0.2 + len(target) - len(gaps)
                    found.append((" ".join(text), own + sum(s for _, s in fillers)))
        return found or ([(words[begin], -100 + 1.2)] if end == begin + 1 else [])

    @cache
    def glued(end):
        if end == 0:
            return [("", 2 * 1.2)]
        return [
            (f"{left} {right}".strip(), a + b + 0.2 + math.log(2.718))
            for cut in range(end)
            for (left, a), (right, b) in product(glued(cut), phrases(cut, end))
        ]

    return glued(len(words))


@pytest.mark.parametrize("sentence", ["ich habe einen hund .", "wo ist xyzzy die katze ?", ""])
def test_nbest_lists_are_exact(tmp_path, sentence):
    table = tmp_path / "table"
    extract(*first_pairs(tmp_path, 60), table, glue_grammar=tmp_path / "glue-grammar")
    ini = Ini.read(write_ini(tmp_path / "ini", table)).with_feature("TM0", {"table-limit": "0"})
    decoder = Decoder(ini).with_search(**WIDE)
    language_model = cache(arpa_scorer(TOKENIZED / "lm.arpa"))
    derivations = all_derivations(table, sentence.split())
    ranked = sorted(((s + language_model(text) / 2, text) for text, s in derivations), reverse=True)
    best_of_text = {text: score for score, text in reversed(ranked)}

    found = decoder.nbest(sentence, 500, distinct=False)
    np.testing.assert_allclose(found.scores, [score for score, _ in ranked[:500]], atol=1e-3)
    distinct = decoder.nbest(sentence, 200)
    assert len(set(distinct.texts)) == len(distinct)
    np.testing.assert_allclose(
        distinct.scores, [best_of_text[t] for t in distinct.texts], atol=1e-3
    )
    np.testing.assert_allclose(
        distinct.scores, sorted(best_of_text.values())[::-1][:200], atol=1e-3
    )


@pytest.mark.parametrize("order", [2, 5])
def test_several_language_models_score_whole_sentences(sample, tmp_path, order):
    estimate_lm([TOKENIZED / "train.en"], tmp_path / "second.arpa.gz", order=order)
    line = f"KENLM path={tmp_path / 'second.arpa.gz'}"
    decoder = Decoder(write_ini(tmp_path / "ini", sample.packed, features=[line]))
    models = {"LM0": TOKENIZED / "lm.arpa", "KENLM0": tmp_path / "second.arpa.gz"}
    scorers = {name: arpa_scorer(path) for name, path in models.items()}
    for best in decoder.with_search(drop_unknown=True).nbest_batch(
        [*SENTENCES, "der xy ist 42"], 20
    ):
        for each, (name, scorer) in product(best, scorers.items()):
            assert each.features[name][0] == pytest.approx(scorer(each.text), abs=1e-3)


def test_features_derivations_and_totals_agree(sample):
    decoder = Decoder(sample.ini)
    weights = np.concatenate([decoder.weights[feature.name] for feature in decoder.features])
    for sentence, best in zip(SENTENCES, decoder.nbest_batch(SENTENCES, 30), strict=True):
        np.testing.assert_allclose(best.features @ weights, best.scores, atol=1e-3)
        assert best[0] == decoder.translate(sentence)
        for each, features in zip(best, best.features, strict=True):
            root = each.derivation
            np.testing.assert_allclose(
                np.sum([n.scores for n in root.walk()], 0), features, atol=1e-3
            )
            assert " ".join(word for word, _ in root.target_words()) == each.text


def test_threads_and_variants_do_not_disturb_each_other(sample):
    decoder = Decoder(sample.ini)
    expected = [decoder.translate(sentence) for sentence in SENTENCES]
    shared = Decoder(sample.ini)
    variant = shared.with_weights({"WordPenalty0": [5]})
    with ThreadPoolExecutor(6) as pool:
        shortened = pool.map(variant.translate, SENTENCES)
        assert list(pool.map(shared.translate, SENTENCES * 3)) == expected * 3
    assert [each.text for each in shortened] != [each.text for each in expected]
    assert shared.translate_batch(SENTENCES, threads=4) == expected


def test_a_sentence_wider_than_the_glue_grammar_is_split(sample):
    decoder = Decoder(sample.ini).with_search(pop_limit=5)
    words = ("ich habe einen hund . " * 230).split()
    whole = decoder.translate(" ".join(words))
    assert whole.text.count("dog") == 230
    output = whole.text.split()
    assert [output[j] for i, j in whole.alignment if words[i] == "hund"] == ["dog"] * 230


def test_a_sentence_that_no_rules_cover_is_named(sample, tmp_path):
    (tmp_path / "glue-grammar").write_text("<s> [X] ||| <s> [S] ||| 1 ||| 0-0")
    ini = Ini.read(sample.plain_ini).with_feature("TM1", {"path": str(tmp_path / "glue-grammar")})
    with pytest.raises(InputError, match="line 1: no derivation covers the sentence"):
        Decoder(ini).translate_batch(["ich"])


def test_guided_search_scores_exactly_and_finds_as_much(sample):
    plain = Decoder(sample.ini)
    sentences = [*SENTENCES, " ".join(SENTENCES[:6]), "", "xyzzy"]
    weights = np.concatenate([plain.weights[feature.name] for feature in plain.features])
    lists = list(plain.with_search(guided=True).nbest_batch(sentences, 10))
    for best in lists:
        np.testing.assert_allclose(best.features @ weights, best.scores, atol=1e-3)

    def mean_score(decoder):
        return np.mean([best.score for best in decoder.translate_batch(sentences)])

    guided = np.mean([best.scores[0] for best in lists])
    assert guided > mean_score(plain) - 0.01 > mean_score(plain.with_search(pop_limit=1))


def test_guided_search_tries_less_of_the_chart(sample):
    plain, sentence = Decoder(sample.ini), " ".join(SENTENCES[:3])
    lattices = [
        each.rules_searched(sentence)[1] for each in (plain.with_search(guided=True), plain)
    ]
    assert len(lattices[0]) < len(lattices[1])


def test_without_a_language_model_there_is_nothing_to_guide(sample):
    plain = Decoder(sample.ini).with_weights({"LM0": [0]})
    guided = plain.with_search(guided=True)
    assert guided.translate_batch(SENTENCES) == plain.translate_batch(SENTENCES)


@pytest.mark.parametrize("lm_weights", [(0.5, 0.2), (2, 0), (0.5, -0.1)])
def test_table_limit_keeps_the_best_rules_whatever_was_ranked_before(sample, tmp_path, lm_weights):
    line = f"KENLM name=LM1 path={TOKENIZED / 'lm.arpa'}"
    ini = Ini.read(write_ini(tmp_path / "ini", sample.packed, features=[line]))
    weights = {"LM0": lm_weights[:1], "LM1": lm_weights[1:]}
    limited = Decoder(ini.with_feature("TM0", {"table-limit": "2"})).with_search(**WIDE)
    unlimited = Decoder(ini.with_feature("TM0", {"table-limit": "0"}), weights=weights).with_search(
        **WIDE
    )

    def rules(decoder, word):
        steps = (n for best in decoder.nbest(word, 1000) for n in best.derivation.walk())
        return sorted({(n.future_score, n.target) for n in steps if n.source == (word,)})[::-1]

    for word in ("die", "zu", "hat", "ist", ","):
        rules(limited, word)
        everything = rules(unlimited, word)
        assert len(everything) > 2
        found = rules(limited.with_weights(weights), word)
        assert [score for score, _ in found] == [score for score, _ in everything[:2]]
