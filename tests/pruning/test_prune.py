import gzip
import json
import shutil
from collections import defaultdict

import oracles
import pytest
from moses_runs import moses_program
from support import MOSES_ROOT, SAMPLE, needs_moses, refusal, run
from systems import CORPUS, SENTENCES, TOKENIZED, corpus_options, write_ini, write_random_parses

from moses_ff import Decoder, InputError, Limits, System, extract, prune
from moses_ff.files import read_lines, write_lines
from moses_ff.grammar.packed import open_pack
from moses_ff.pruning.features import GROUPS

SIDES = {"source": CORPUS[0], "target": CORPUS[1]}
DEV = TOKENIZED / "dev.de"


def is_subsequence(some, whole):
    rest = iter(whole)
    return all(line in rest for line in some)


def words_translated(table):
    return {source for source, _ in oracles.read_table(table) if len(source) == 1}


@pytest.fixture(scope="module")
def parses(tmp_path_factory):
    files = {f"{side}_parses": tmp_path_factory.mktemp("parses") / side for side in SIDES}
    for path, text in zip(files.values(), CORPUS, strict=False):
        write_random_parses(path, read_lines(text))
    return {**files, "alignment": CORPUS[2]}


@pytest.fixture(scope="module")
def phrases(tmp_path_factory):
    """A phrase-based table, and a reordering table in another order."""
    folder = tmp_path_factory.mktemp("phrases")
    extract(*CORPUS, folder / "rules", limits=Limits(max_nonterminals=0))
    lines = [line.replace(" [X] |||", " |||") for line in read_lines(folder / "rules")]
    write_lines(folder / "phrases.gz", lines)
    pairs = (" ||| ".join(line.split(" ||| ")[:2]) for line in reversed(lines))
    write_lines(folder / "reordering", (f"{pair} ||| 0.6 0.2 0.2 0.5 0.3 0.2" for pair in pairs))
    return folder


@pytest.mark.parametrize(
    "method", ["top", "threshold", "significance", "entropy", "similarity", "classifier"]
)
def test_keep_hits_the_size_and_lines_stay_as_they_were(sample, bilingual, tmp_path, method):
    options = {**SIDES, "vectors": bilingual, "ini": sample.plain_ini, "dev": DEV}
    pruned = prune(sample.decorated, tmp_path / "small", method=method, keep=0.1, **options)
    whole, small = list(read_lines(sample.decorated)), list(read_lines(tmp_path / "small"))
    assert (pruned.entries, pruned.kept) == (len(whole), len(small))
    assert len(small) == len(whole) // 10
    assert is_subsequence(small, whole)
    assert words_translated(tmp_path / "small") == words_translated(sample.table)


def test_cut_offs_follow_their_definitions(sample, tmp_path):
    def kept(**options):
        prune(sample.table, tmp_path / "small", protect_words=False, **options)
        return oracles.read_table(tmp_path / "small")

    whole = oracles.read_table(sample.table)
    direct = {rule: float(fields[2].split()[2]) for rule, fields in whole.items()}
    counts = {rule: float(fields[4].split()[2]) for rule, fields in whole.items()}
    assert {*kept(method="threshold", threshold=2)} == {r for r in whole if counts[r] >= 1.99999}
    likely = kept(method="threshold", by="probability", threshold=0.2)
    assert {*likely} == {rule for rule in whole if direct[rule] >= 0.2}

    def by_source(rules):
        groups = defaultdict(list)
        for rule in sorted(rules, key=direct.get, reverse=True):
            groups[rule[0]].append(direct[rule])
        return groups

    best = {source: values[:2] for source, values in by_source(whole).items()}
    assert by_source(kept(method="top", threshold=2)) == best


def test_packed_and_text_tables_keep_the_same_rules_at_any_threads(sample, tmp_path):
    options = {"method": "significance", "keep": 0.2, **SIDES}
    prune(sample.decorated, tmp_path / "text", threads=1, **options)
    prune(sample.packed, tmp_path / "small.pack", threads=3, **options)
    shutil.copy(sample.folder / "glue-grammar", tmp_path)
    text, packed = (
        Decoder(write_ini(tmp_path / "ini", tmp_path / name)).translate_batch(SENTENCES)
        for name in ("text", "small.pack")
    )
    assert text == packed
    assert open_pack(tmp_path / "small.pack").model_id == open_pack(sample.packed).model_id


def test_the_well_formed_filter_needs_parses(sample, parses, tmp_path):
    options = {"method": "well-formed", **SIDES}
    assert 0 < prune(sample.packed, tmp_path / "small.pack", **options, **parses).share < 0.5
    with pytest.raises(InputError, match="--source-parses"):
        prune(sample.packed, tmp_path / "small.pack", alignment=CORPUS[2], **options)


def test_the_classifier_keeps_what_unseen_text_uses(sample, tmp_path):
    def lost(**options):
        prune(sample.packed, tmp_path / "small.pack", keep=0.08, **options, **SIDES)
        small = Decoder(write_ini(tmp_path / "ini", tmp_path / "small.pack"))
        return sum(best.score for best in whole) - sum(
            best.score for best in small.translate_batch(SENTENCES)
        )

    shutil.copy(sample.folder / "glue-grammar", tmp_path)
    whole = Decoder(sample.plain_ini).translate_batch(SENTENCES)
    assert lost(ini=sample.plain_ini, dev=DEV) < lost(method="top") / 2


@pytest.mark.parametrize("negatives", ["unsearched", "searched"])
def test_a_classifier_with_all_features_is_saved(sample, bilingual, parses, tmp_path, negatives):
    saved, groups = tmp_path / "classifier.json", [g for g in GROUPS if g != "reordering"]
    options = {"classifier": saved, "vectors": bilingual, **SIDES, **parses}
    learning = {"ini": sample.plain_ini, "dev": DEV, "negatives": negatives, "ratio": 1}
    prune(sample.table, tmp_path / "first", features=groups, **learning, **options)
    prune(sample.table, tmp_path / "second", **options)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    assert min(json.loads(saved.read_text())["accuracies"].values()) > 0.6
    saved.write_text(saved.read_text()[:-50])
    with pytest.raises(InputError, match="is damaged"):
        prune(sample.table, tmp_path / "third", **options)


def pairs_of(table):
    return [tuple(line.split(" ||| ")[:2]) for line in read_lines(table)]


def test_a_reordering_table_is_pruned_in_step(phrases, tmp_path):
    options = ["--method=entropy", "--keep=0.4", "--reordering", phrases / "reordering"]
    run("moses-ff", "prune", phrases / "phrases.gz", *options, "-o", tmp_path / "small.gz")
    kept = pairs_of(tmp_path / "small.gz")
    assert len(kept) == int(0.4 * len(pairs_of(phrases / "phrases.gz")))
    assert pairs_of(tmp_path / "reordering-small.gz") == kept[::-1]


@needs_moses
def test_moses_gives_the_examples_for_a_phrase_based_table(phrases, tmp_path):
    def ini_for(table, reordering):
        factors = "input-factor=0 output-factor=0"
        (tmp_path / "moses.ini").write_text(
            "[input-factors]\n0\n[mapping]\n0 T 0\n[distortion-limit]\n6\n[feature]\n"
            "UnknownWordPenalty\nWordPenalty\nDistortion\n"
            f"PhraseDictionaryMemory name=TM num-features=4 path={table} {factors}\n"
            "LexicalReordering name=LR num-features=6 type=wbe-msd-bidirectional-fe-allff"
            f" path={reordering} {factors}\n"
            f"KENLM name=LM factor=0 path={TOKENIZED / 'lm.arpa'}\n"
            "[weight]\nUnknownWordPenalty0= 1\nWordPenalty0= -1\nDistortion0= 0.3\nLM= 0.5\n"
            "TM= 0.2 0.2 0.2 0.2\nLR= 0.1 0.1 0.1 0.1 0.1 0.1\n"
        )
        return tmp_path / "moses.ini"

    tables = phrases / "phrases.gz", phrases / "reordering"
    small = tmp_path / "small", tmp_path / "small-reordering"
    options = {"reordering": tables[1], "reordering_output": small[1], "dev": DEV, **SIDES}
    moses = MOSES_ROOT / "bin/moses"
    assert prune(tables[0], small[0], ini=ini_for(*tables), moses=moses, **options).share < 0.7
    assert "dog" in moses_program("bin/moses", "-f", ini_for(*small), stdin="ich habe einen hund\n")


def test_a_system_needs_no_other_input(system, tmp_path):
    before = (system.folder / "rule-table.pack").read_bytes()
    run("moses-ff", "prune", system.folder, "--keep=0.2", "-o", tmp_path / "small système")
    sizes = [
        open_pack(folder / "rule-table.pack").rule_count
        for folder in (system.folder, tmp_path / "small système")
    ]
    assert sizes[1] == sizes[0] // 5
    assert (system.folder / "rule-table.pack").read_bytes() == before
    sentences = list(read_lines(SAMPLE / "test.de"))
    smaller = System(tmp_path / "small système").translate_batch(sentences)
    assert sum(map(str.__eq__, smaller, system.translate_batch(sentences))) >= len(sentences) / 3
    assert "overlaps" in refusal("moses-ff", "prune", system.folder, "-o", system.folder / "in")


def test_a_table_as_windows_saves_it(sample, tmp_path):
    saved = b"\xef\xbb\xbf" + sample.table.read_bytes().replace(b"\n", b"\r\n") + b"\r\n"
    (tmp_path / "saved.gz").write_bytes(gzip.compress(saved, 1))
    for table, name in ((sample.table, "clean"), (tmp_path / "saved.gz", "other")):
        prune(table, tmp_path / name, method="threshold")
    assert (tmp_path / "clean").read_bytes() == (tmp_path / "other").read_bytes()


def test_glue_rules_are_never_pruned(sample, tmp_path):
    glue = list(read_lines(sample.folder / "glue-grammar"))
    lines = [line.replace("||| 1 |||", "||| 1 1 1 1 |||") for line in glue[:2]]
    write_lines(tmp_path / "table", [*lines, *read_lines(sample.table)])
    prune(tmp_path / "table", tmp_path / "small", method="threshold", threshold=3)
    assert list(read_lines(tmp_path / "small"))[:2] == lines


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give --ini and --dev"),
        (["--method=significance"], "--source and --target"),
        (["--method=top", "--keep=5"], "a share, such as 0.05"),
        (["--method=top", "--score=7"], "has 4 scores"),
        (["--features=colour"], "no features are called"),
        (
            ["--method=significance", *corpus_options([CORPUS[1], *CORPUS[::2]])[:2]],
            "right way round",
        ),
    ],
)
def test_bad_arguments_are_refused(sample, tmp_path, arguments, message):
    assert message in refusal(
        "moses-ff", "prune", sample.packed, *arguments, "-o", tmp_path / "s.pack"
    )
    assert not list(tmp_path.iterdir())
