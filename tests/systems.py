"""Small systems made from the sample corpus, and readers of the decoders' output."""

import re
from collections import defaultdict
from itertools import islice

import numpy as np
import pytest
from oracles import TAGS, read_table
from support import SAMPLE

from moses_ff import RescorerSettings, TrainedSettings
from moses_ff.files import read_lines, write_lines
from moses_ff.models.autoencoder.autoencoder import initial_layers
from moses_ff.models.autoencoder.training import language_sections
from moses_ff.models.autoencoder.words import WordVectors
from moses_ff.models.model_file import SIDES, write_model

TOKENIZED = SAMPLE / "tokenized"
CORPUS = tuple(TOKENIZED / f"train.{suffix}" for suffix in ("de", "en", "align"))
SENTENCES = list(read_lines(TOKENIZED / "test.de"))
TINY = TrainedSettings(
    **dict.fromkeys(["dimension", "gap_dimension", "width", "span_width", "context_width"], 8),
    **dict.fromkeys(["neighbours", "embedding", "target_embedding", "jump_width"], 6),
    least_pair_count=1,
)
QUICK_RESCORER = RescorerSettings(minutes=10, passes=20, width=64, encoder_layers=1)


def corpus_options(corpus=CORPUS):
    return [
        f"--{n}={path}" for n, path in zip(("source", "target", "alignment"), corpus, strict=True)
    ]


def first_pairs(folder, count):
    """A corpus of the sample's first lines, named as Moses' training script wants them."""
    paths = (folder / "corpus.de", folder / "corpus.en", folder / "aligned.given")
    for path, whole in zip(paths, CORPUS, strict=True):
        write_lines(path, islice(read_lines(whole), count))
    return paths


def write_random_model(path, seed=1, dimension=30):
    """Unlike a trained model, this one is the same on every machine."""
    random = np.random.default_rng(seed)
    sections = {}
    for side, text in zip(SIDES, CORPUS, strict=False):
        tokens = ["<unk>", *sorted({word for line in read_lines(text) for word in line.split()})]
        vectors = random.normal(size=(len(tokens), dimension)) + 0.5
        words = WordVectors("".join(f"{token}\n" for token in tokens), "e n</w>\n", vectors)
        sections |= language_sections(side, words, initial_layers(dimension, random))
    write_model(path, "autoencoder", sections, {})
    return path


def write_random_parses(path, sentences):
    """Any trees will do to check arithmetic. Returns each sentence's tags and heads."""
    random, parses, lines = np.random.default_rng(1), {}, []
    for words in dict.fromkeys(tuple(sentence.split()) for sentence in sentences if sentence):
        order = random.permutation(len(words))
        heads = {word: random.choice(order[:i]) if i else -1 for i, word in enumerate(order)}
        parses[words] = [(random.choice(TAGS[:5]), heads[i]) for i in range(len(words))]
        for i, (tag, head) in enumerate(parses[words]):
            lines.append(f"{i + 1}\t{words[i]}\t_\t{tag}\t_\t_\t{head + 1}\tdep\t_\t_")
        lines.append("")
    write_lines(path, lines)
    return parses


def write_phrase_table(rule_table, path):
    rules = (line for line in read_lines(rule_table) if "[X][X]" not in line)
    write_lines(path, (rule.replace(" [X] ", " ") for rule in rules))
    return path


def write_ini(path, table, *, features=(), weights=(), lm=TOKENIZED / "lm.arpa", more=""):
    """The glue grammar must lie beside the table."""
    kind = {".pack": "Packed", ".ondisk": "OnDisk"}.get(table.suffix, "Memory")
    glue = table.parent / "glue-grammar"
    factors = "input-factor=0 output-factor=0"
    lines = [
        *("[search-algorithm]", "3", "[input-factors]", "0", "[non-terminals]", "X"),
        *("[mapping]", "0 T 0", "1 T 1", "[max-chart-span]", "20", "1000", more),
        *("[feature]", "UnknownWordPenalty", "WordPenalty", "PhrasePenalty"),
        f"PhraseDictionary{kind} name=TM0 num-features=4 path={table} {factors}",
        f"PhraseDictionaryMemory name=TM1 num-features=1 path={glue} {factors}",
        f"KENLM name=LM0 factor=0 path={lm}",
        *features,
        *("[weight]", "UnknownWordPenalty0= 1", "WordPenalty0= -1", "PhrasePenalty0= 0.2"),
        *("TM0= 0.21 0.17 0.23 0.19", "TM1= 1", "LM0= 0.5", *weights),
    ]
    write_lines(path, lines)
    return path


def write_semantic_ini(path, table, model, *, weight=0.7, glue=0.25, more=""):
    feature = (
        f"SemanticNonterminal name=Sem0 path={model} side=source similarity=cosine glue={glue}"
    )
    return write_ini(path, table, features=[feature], weights=[f"Sem0= {weight}"], more=more)


def write_trained_ini(path, table, model, *, context=None):
    """`context` has any further keys of a line for the target context."""
    features = [f"SemanticNonterminal name=Sem0 path={model} similarity=dot"]
    weights = ["Sem0= 0.30 0.25 0.20"]
    if context is not None:
        features.append(f"SemanticContext name=Context path={model} {context}")
        weights.append("Context= 0.35 0.15")
    return write_ini(path, table, features=features, weights=weights)


def as_input(sentences):
    return "".join(f"{sentence}\n" for sentence in sentences)


def parse_nbest(text):
    """By sentence: (translation, feature names, values and then the total) for each line."""
    lists = defaultdict(list)
    for line in text.splitlines():
        sentence, words, scores, total = line.split("|||")[:4]
        names = [word for word in scores.split() if word.endswith("=")]
        values = [float(word) for word in [*scores.split(), total] if not word.endswith("=")]
        lists[int(sentence)].append((words.strip(), names, values))
    return lists


def assert_same_lists(ours, theirs, *, least_shared=0.95):
    """The best agree, and so do the scores of each translation that both distinct lists have."""
    ours, theirs = parse_nbest(ours), parse_nbest(theirs)
    assert ours.keys() == theirs.keys()
    shared = 0
    for sentence, lines in theirs.items():
        assert ours[sentence][0][2][-1] == pytest.approx(lines[0][2][-1], abs=1.5e-3)
        by_text = {text: (names, values) for text, names, values in ours[sentence]}
        for text, names, values in lines:
            if text in by_text:
                shared += 1
                assert by_text[text] == (names, pytest.approx(values, abs=1.5e-3)), text
    assert shared >= least_shared * sum(map(len, theirs.values()))


def assert_same_table(ours, theirs):
    """The same rules in the same order, with equal alignments and numbers within 1e-4."""
    ours, theirs = read_table(ours), read_table(theirs)
    assert [fields[:2] for fields in ours.values()] == [fields[:2] for fields in theirs.values()]
    assert {rule: f[3] for rule, f in ours.items()} == {rule: f[3] for rule, f in theirs.items()}

    def numbers(table):
        return np.array([f"{table[rule][2]} {table[rule][4]}".split() for rule in theirs], float)

    np.testing.assert_allclose(numbers(ours), numbers(theirs), rtol=1e-4)


def assert_same_trace(ours, theirs):
    """Each line has the same rule over the same spans, and the same total score."""

    def parts(text):
        lines = text.replace("|UNK", "").splitlines()  # Moses prints an unknown word's factors
        totals = [float(re.search(r"\) +(\S+)core=", line)[1]) for line in lines]
        return [line.partition(": c=")[0] for line in lines], totals

    rules, totals = parts(theirs)
    assert parts(ours) == (rules, pytest.approx(totals, abs=1.5e-3))
