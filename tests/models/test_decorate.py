import random
import shutil

import numpy as np
import oracles
import pytest
from support import refusal, run
from systems import CORPUS, corpus_options, first_pairs, write_ini, write_random_model

from moses_ff import Decoder, InputError, Limits, VectorModel, decorate, extract, pack, strip
from moses_ff.files import read_lines, write_lines


@pytest.fixture
def small(tmp_path):
    """A corpus of 40 pairs and its table's lines."""
    corpus = first_pairs(tmp_path, 40)
    extract(*corpus, tmp_path / "table", glue_grammar=tmp_path / "glue-grammar")
    return corpus, list(read_lines(tmp_path / "table"))


def test_vectors_are_the_means_of_their_fillers(sample, small, tmp_path):
    corpus, _ = small
    coverage = decorate(tmp_path / "table", *corpus, sample.model, tmp_path / "out")
    expected = oracles.mean_vectors(oracles.read_corpus(*corpus), VectorModel(sample.model))
    table = oracles.read_table(tmp_path / "out")
    assert {rule for rule, fields in table.items() if fields[6]} == expected.keys()
    assert coverage.found_rules == coverage.gapped_rules == len(expected)
    for rule, means in expected.items():
        np.testing.assert_allclose(oracles.stored_vectors(table[rule][6], 30), means, atol=0.005)


@pytest.mark.parametrize("method", ["mean", "trained"])
def test_shuffling_deals_out_the_same_vectors_to_other_rules(sample, trained, tmp_path, method):
    model, table = (
        (sample.model, sample.decorated) if method == "mean" else (trained.model, trained.text)
    )
    decorate(sample.table, *CORPUS, model, tmp_path / "one", shuffle=True, threads=1)
    decorate(table, *CORPUS, model, tmp_path / "many", shuffle=True, threads=3)
    decorate(table, *CORPUS, model, tmp_path / "other", shuffle=True, seed=2)
    own, dealt, again, other = (
        [line.partition("{{")[2] for line in read_lines(path)]
        for path in (table, tmp_path / "one", tmp_path / "many", tmp_path / "other")
    )
    assert dealt == again != other
    assert list(map(len, dealt)) == list(map(len, own))
    assert set(dealt) <= set(own)
    assert len(set(dealt)) > len(set(own)) / 2
    assert np.mean([a == b for a, b in zip(own, dealt, strict=True) if a]) < 0.02


def test_a_model_serves_its_own_methods(sample, trained, tmp_path):
    for model, more, message in (
        (sample.model, ["--method", "trained"], "was made for --method mean, not trained"),
        (trained.model, ["--method", "median"], "was made for --method trained, not median"),
        (tmp_path / "new", ["--method", "syntax"], "--parses go together"),
        (sample.model, ["--parses", sample.table], "--parses go together"),
    ):
        options = [*corpus_options(), "--vectors", model, "-o", tmp_path / "out", *more]
        assert message in refusal("decorate-rules", sample.table, *options)
    assert not list(tmp_path.iterdir())


def test_decorating_by_another_method_replaces_the_feature(sample, trained, tmp_path):
    options = [*corpus_options(), "--vectors", trained.model, "-o", tmp_path / "out.pack"]
    run(
        "decorate-rules",
        sample.packed,
        *options,
        "--ini",
        sample.ini,
        "--new-ini",
        tmp_path / "ini",
    )
    decoder, sentence = Decoder(tmp_path / "ini"), "ich habe den hund gesehen ."
    assert "Sem0" not in decoder.weights
    assert set(decoder.weights["SemSource0"]) == {0}
    assert decoder.translate(sentence).score == Decoder(sample.plain_ini).translate(sentence).score


def test_strip_restores_the_table(sample, tmp_path):
    run("decorate-rules", sample.decorated, "--strip", "-o", tmp_path / "text")
    assert (tmp_path / "text").read_bytes() == sample.table.read_bytes()
    assert sample.decorated.stat().st_size <= 2 * sample.table.stat().st_size


def test_packed_tables_are_decorated_and_stripped_alike(sample, tmp_path):
    plain, decorated = tmp_path / "plain.pack", tmp_path / "decorated.pack"
    extract(*CORPUS, plain, good_turing=True)
    decorate(plain, *CORPUS, sample.model, decorated, threads=3)
    strip(decorated, tmp_path / "stripped.pack")
    assert (tmp_path / "stripped.pack").read_bytes() == plain.read_bytes()
    decorate(sample.table, *CORPUS, sample.model, tmp_path / "from-text.pack")
    shutil.copy(sample.folder / "glue-grammar", tmp_path)

    def vectors_used(table):
        best = Decoder(write_ini(tmp_path / "ini", table)).nbest("ich habe den hund gesehen .", 30)
        return [node.vectors for each in best for node in each.derivation.walk()]

    assert any(expected := vectors_used(sample.packed))
    assert vectors_used(decorated) == vectors_used(tmp_path / "from-text.pack") == expected


@pytest.mark.parametrize(
    "change",
    [
        lambda line: line.rsplit(" ||| ", 2)[0],
        lambda line: line.removesuffix(" ||| |||"),
        lambda line: line.removesuffix(" |||") + " ",
        lambda line: line + " {{Counts 1 2 3}} {{Tree [X a|b]}}",
        lambda line: line.replace("||| |||", "||| sparse 1 ||| ||| more"),
        lambda line: line.replace(" ||| ", "|||"),
    ],
    ids=["four-fields", "five-fields", "trailing-space", "properties", "eight-fields", "no-spaces"],
)
def test_what_was_there_stays(sample, small, tmp_path, change):
    corpus, lines = small
    lines = [
        *map(change, random.Random(1).sample(lines, 500)),
        "",
        *read_lines(tmp_path / "glue-grammar"),
    ]
    write_lines(tmp_path / "in", lines)
    other_model = write_random_model(tmp_path / "other")
    decorate(tmp_path / "in", *corpus, other_model, tmp_path / "first")
    assert decorate(tmp_path / "first", *corpus, sample.model, tmp_path / "second").share == 1
    decorate(tmp_path / "in", *corpus, sample.model, tmp_path / "direct")
    assert (tmp_path / "second").read_bytes() == (tmp_path / "direct").read_bytes()
    for line in read_lines(tmp_path / "second"):
        assert "SemanticVectors" not in line or "SemanticVectors" in line.split("|||")[6]
    strip(tmp_path / "second", tmp_path / "back")
    assert (tmp_path / "back").read_bytes() == (tmp_path / "in").read_bytes()


@pytest.mark.parametrize(
    "limits",
    [
        Limits(max_symbols_source=7, max_nonterminals=3),
        Limits(min_hole_source=1),
        Limits(adjacent_source_gaps=True, min_words=0, allow_unaligned=True),
    ],
)
@pytest.mark.parametrize("suffix", [".txt", ".pack"])
def test_other_limits_are_inferred(sample, tmp_path, limits, suffix):
    corpus = first_pairs(tmp_path, 60)
    table, inferred, given = (
        tmp_path / f"{name}{suffix}" for name in ("table", "inferred", "given")
    )
    extract(*corpus, table, limits=limits)
    assert decorate(table, *corpus, sample.model, inferred).share == 1
    decorate(table, *corpus, sample.model, given, limits=limits)
    assert inferred.read_bytes() == given.read_bytes()


def test_a_rule_added_by_hand_changes_no_other(sample, small, tmp_path):
    corpus, lines = small
    added = f"[X][X] {'a ' * 60}[X] ||| [X][X] b [X] ||| 1 1 1 1 ||| 0-0"
    write_lines(tmp_path / "more", [*lines, added])
    decorate(tmp_path / "table", *corpus, sample.model, tmp_path / "expected")
    decorate(tmp_path / "more", *corpus, sample.model, tmp_path / "out")
    assert list(read_lines(tmp_path / "out")) == [*read_lines(tmp_path / "expected"), added]


def test_another_corpus_is_refused_with_the_share(sample, small, tmp_path):
    corpus, _ = small
    with pytest.raises(InputError, match=r"only [\d,]+ of [\d,]+ rules with gaps \(\d+\.\d%\)"):
        decorate(sample.table, *corpus, sample.model, tmp_path / "out")
    assert not list(tmp_path.glob("*out*"))
    assert (
        decorate(sample.table, *corpus, sample.model, tmp_path / "out", least_found=0).share < 0.2
    )


def test_the_command_prints_lines_that_work(sample, small, tmp_path):
    options = [*corpus_options(small[0]), "--vectors", sample.model]
    result = run("decorate-rules", "table", *options, "-o", "out.gz", cwd=tmp_path)
    assert "(100.0%)" in result.stderr
    ini = write_ini(tmp_path / "moses.ini", tmp_path / "out.gz")
    ini.write_text(ini.read_text() + result.stdout)
    assert Decoder(ini).weights["SemSource0"] == (0,)


def test_the_command_writes_a_new_ini(sample, small, tmp_path):
    ini = write_ini(tmp_path / "moses.ini", tmp_path / "table", more="# my comment")
    ini.write_text(ini.read_text().replace(f"{tmp_path}/", ""))
    (tmp_path / "new folder").mkdir()
    new_ini, output = tmp_path / "new folder/moses.ini", tmp_path / "new folder/out.pack"
    options = [*corpus_options(small[0]), "--vectors", sample.model, "-o", output, "--ini", ini]
    run("decorate-rules", tmp_path / "table", *options, "--new-ini", new_ini)
    assert "# my comment" in new_ini.read_text()
    assert "PhraseDictionaryPacked name=TM0 num-features=4 path=out.pack" in new_ini.read_text()
    sentence = "ich habe den hund gesehen ."
    assert Decoder(new_ini).translate(sentence).score == Decoder(ini).translate(sentence).score
    assert "no feature whose path" in refusal(
        "decorate-rules", sample.table, *options, "--new-ini", new_ini
    )
    assert "also an input" in refusal(
        "decorate-rules", tmp_path / "table", *options, "--new-ini", ini
    )


def test_it_works_in_a_pipe(sample):
    options = [*corpus_options(), "--vectors", sample.model, "-o", "-"]
    piped = run("decorate-rules", "-", *options, stdin=sample.table.read_text())
    assert piped.stdout == sample.decorated.read_text()


def test_bad_arguments_are_refused(sample, tmp_path):
    pack(sample.table, tmp_path / "table.pack")
    for table, model, output, message in (
        (sample.table, sample.model, sample.table, "also an input"),
        (sample.table, tmp_path / "new", tmp_path / "new", "also an input"),
        (sample.table, sample.table, tmp_path / "out", "not a moses-ff vector model"),
        (tmp_path / "table.pack", sample.model, tmp_path / "out", "must end in .pack"),
        (sample.folder / "glue-grammar", sample.model, tmp_path / "out", "no rule with a gap"),
    ):
        options = [*corpus_options(), "--vectors", model, "-o", output]
        assert message in refusal("decorate-rules", table, *options)
    assert "Missing --source" in refusal("decorate-rules", sample.table, "-o", tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["table.pack"]
