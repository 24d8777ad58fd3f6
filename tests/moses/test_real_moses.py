"""Runs the Moses in MOSES_ROOT, which must have been rebuilt after `moses-ff install-feature`."""

import shutil
import subprocess

import pytest
from moses_runs import moses_program, train_with_moses
from support import BIN, MOSES_ROOT, needs_feature, needs_moses, run
from systems import (
    CORPUS,
    SENTENCES,
    TOKENIZED,
    as_input,
    assert_same_lists,
    assert_same_table,
    write_ini,
    write_random_model,
    write_semantic_ini,
    write_trained_ini,
)
from variants import VARIANTS

from moses_ff import Decoder, Limits, decorate, extract, write_first_pass

pytestmark = needs_moses
NBEST = ("-n-best-list", "-", 20, "distinct")
INPUT = as_input([*SENTENCES, "", "ein xyzzy"])


def on_disk(table, folder):
    shutil.copy(table.parent / "glue-grammar", folder)
    moses_program("bin/CreateOnDiskPt", 1, 1, 4, 1000, 2, table, folder / "table.ondisk")
    return folder / "table.ondisk"


@pytest.mark.parametrize(
    ("options", "limits"),
    [
        ("--MinHoleSource 1 --MaxSpan 7 --MaxSymbolsTarget 4", Limits(7, 5, 4, min_hole_source=1)),
        (
            "--MaxNonTerm 3 --NonTermConsecSource --MinWords 0 --AllowOnlyUnalignedWords",
            Limits(
                max_nonterminals=3, adjacent_source_gaps=True, min_words=0, allow_unaligned=True
            ),
        ),
        ("--MaxScope 1 --MinHoleTarget 2", Limits(max_scope=1, min_hole_target=2)),
    ],
)
def test_extraction_with_other_limits(tmp_path, options, limits):
    corpus, table = train_with_moses(tmp_path, 60, f"-extract-options={options}")
    extract(*corpus, tmp_path / "ours", limits=limits, good_turing=True)
    assert_same_table(tmp_path / "ours", table)


@needs_feature
@pytest.mark.parametrize("form", ["text", "packed", "on-disk", "filtered"])
def test_both_decoders_agree(sample, tmp_path, form):
    table = sample.packed if form == "packed" else sample.decorated
    ini = write_semantic_ini(tmp_path / "moses.ini", table, sample.model)
    ours = run("moses-ff-decode", "-f", ini, *NBEST, stdin=INPUT).stdout
    flags = []
    if form == "on-disk":
        write_semantic_ini(ini, on_disk(table, tmp_path), sample.model)
        # This table cuts its rules by one score before it weighs them, so cut none.
        flags = ["-feature-overwrite", "TM0 table-limit=1000"]
    if form == "filtered":
        (tmp_path / "input").write_text(INPUT)
        script = "scripts/training/filter-model-given-input.pl"
        moses_program(script, tmp_path / "filtered", ini, tmp_path / "input", "-Hierarchical")
        ini = tmp_path / "filtered/moses.ini"
    theirs = moses_program("bin/moses", "-f", ini, "-threads", 3, *NBEST, *flags, stdin=INPUT)
    assert_same_lists(ours, theirs, least_shared=0.9)


@needs_feature
@pytest.mark.parametrize("name", VARIANTS)
def test_each_variant_is_the_same_in_moses(variants, tmp_path, name):
    ini = variants.ini(name, f"phrases={tmp_path / 'phrases'}" if "two-pass" in name else "")
    if "two-pass" in name:
        (tmp_path / "input").write_text(INPUT)
        write_first_pass(ini, [tmp_path / "input"], tmp_path / "phrases")
    ours = run("moses-ff-decode", "-f", ini, *NBEST, stdin=INPUT).stdout
    theirs = moses_program("bin/moses", "-f", ini, "-threads", 2, *NBEST, stdin=INPUT)
    assert_same_lists(ours, theirs, least_shared=0.9)


@needs_feature
@pytest.mark.parametrize("form", ["text", "packed", "on-disk"])
def test_trained_vectors_are_the_same_in_moses(trained, tmp_path, form):
    table = trained.packed if form == "packed" else trained.text
    ini = write_trained_ini(tmp_path / "moses.ini", table, trained.model, context="")
    flags = ["-feature-overwrite", "TM0 table-limit=1000"] if form == "on-disk" else []
    ours = run("moses-ff-decode", "-f", ini, *NBEST, *flags, stdin=INPUT).stdout
    if form == "on-disk":
        write_trained_ini(ini, on_disk(table, tmp_path), trained.model, context="")
    theirs = moses_program("bin/moses", "-f", ini, "-threads", 2, *NBEST, *flags, stdin=INPUT)
    assert_same_lists(ours, theirs, least_shared=0.9)


@needs_feature
def test_a_table_from_moses_is_decorated_for_moses(sample, tmp_path):
    corpus, table = train_with_moses(tmp_path, 600, "-glue-grammar")
    decorated = table.with_name("decorated.gz")
    assert decorate(table, *corpus, sample.model, decorated).share == 1
    ini = write_semantic_ini(tmp_path / "moses.ini", decorated, sample.model)
    ours = run("moses-ff-decode", "-f", ini, *NBEST, stdin=INPUT).stdout
    assert_same_lists(ours, moses_program("bin/moses", "-f", ini, *NBEST, stdin=INPUT))


@needs_feature
def test_moses_runs_a_trained_system(system):
    encoded = as_input(SENTENCES[:2])
    ours = run("moses-ff-decode", "-f", system.folder / "moses.ini", *NBEST, stdin=encoded).stdout
    theirs = moses_program("bin/moses", "-f", "moses.ini", *NBEST, stdin=encoded, cwd=system.folder)
    assert_same_lists(ours, theirs, least_shared=0.8)


@needs_feature
def test_moses_stops_where_it_would_skip_the_feature(sample, tmp_path):
    other = write_random_model(tmp_path / "other.model")
    (tmp_path / "plain").mkdir()
    extract(*CORPUS, tmp_path / "plain.pack")
    mismatch, bare = "was decorated with the vector model", "no rule table has semantic vectors"
    for table, model, flags, message in (
        (sample.packed, sample.model, ["-search-algorithm", "5"], "needs search-algorithm 3"),
        (sample.decorated, sample.model, ["-search-algorithm", "0"], "needs search-algorithm 3"),
        (sample.decorated, other, [], mismatch),
        (sample.packed, other, [], mismatch),
        (on_disk(sample.decorated, tmp_path), other, [], mismatch),
        (sample.table, sample.model, [], bare),
        (tmp_path / "plain.pack", sample.model, [], bare),
        (on_disk(sample.table, tmp_path / "plain"), sample.model, [], bare),
    ):
        ini = write_semantic_ini(tmp_path / "moses.ini", table, model)
        command = [MOSES_ROOT / "bin/moses", "-f", ini, *flags]
        result = subprocess.run(command, input="ich\n", capture_output=True, text=True)
        assert (result.returncode, result.stdout) == (1, ""), result.stderr
        assert message in result.stderr


@needs_feature
def test_moses_refuses_a_line_that_does_not_fit_its_model(sample, tmp_path):
    for line, message in (
        ("SemanticTwoPass", "phrases= must name"),
        ("SemanticNonterminal similarity=dot", "similarity=dot has no use"),
        ("SemanticNonterminal side=left", "use source or target"),
    ):
        ini = write_ini(tmp_path / "ini", sample.packed, features=[f"{line} path={sample.model}"])
        command = [MOSES_ROOT / "bin/moses", "-f", ini]
        result = subprocess.run(command, input="ich\n", capture_output=True, text=True)
        assert (result.returncode, result.stdout) == (1, ""), result.stderr
        assert message in result.stderr


@needs_feature
def test_no_weight_means_zero_in_moses_too(sample, tmp_path):
    ini = write_ini(
        tmp_path / "ini", sample.packed, features=[f"SemanticNonterminal path={sample.model}"]
    )
    assert "SemanticNonterminal0= 0.000000" in moses_program(
        "bin/moses", "-f", ini, "-show-weights"
    )


@pytest.mark.parametrize("decoder", ["ours", pytest.param("moses", marks=needs_feature)])
def test_mert_moses_tunes_a_decorated_system(sample, tmp_path, decoder):
    ini = write_semantic_ini(tmp_path / "start.ini", sample.packed, sample.model, weight=0)
    program = BIN / "moses-ff-decode" if decoder == "ours" else MOSES_ROOT / "bin/moses"
    moses_program(
        "scripts/training/mert-moses.pl",
        *(TOKENIZED / "dev.de", TOKENIZED / "dev.en", program, ini),
        *("--mertdir", MOSES_ROOT / "bin", "--working-dir", tmp_path / "mert"),
        *("--no-filter-phrase-table", "--maximum-iterations=2", "--predictable-seeds"),
        "--decoder-flags=-cbp 50",
    )
    before, after = Decoder(ini).weights, Decoder(tmp_path / "mert/moses.ini").weights
    assert after.keys() == before.keys()
    assert after["Sem0"] != before["Sem0"]
