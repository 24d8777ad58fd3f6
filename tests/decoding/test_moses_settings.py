"""What Moses' scripts and its users' files ask of a decoder. tests/moses compares it with Moses."""

import gzip
import re
import shutil

import pytest
from support import SHARED, needs_shared, refusal, run
from systems import parse_nbest
from toy import RULES, decoded, write_toy

from moses_ff import Decoder, InputError, pack
from moses_ff.decoding.ini import Ini


@pytest.fixture
def ini(tmp_path):
    return write_toy(tmp_path)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def texts(lines):
    return [text for text, _, _ in parse_nbest("\n".join(lines))[0]]


def test_editing_an_unnamed_feature_renames_no_other(ini, tmp_path):
    edit(ini, " name=TM0", "")
    edit(ini, " name=TM1", "")
    edit(ini, "\nTM", "\nPhraseDictionaryMemory")
    edit(ini, f"{tmp_path}/", "")
    before = Ini.read(ini)
    names = [feature.name for feature in before.features()]
    for name in names:
        for kind in None, "PhraseDictionaryPacked":
            assert [f.name for f in before.with_feature(name, {}, kind).features()] == names
        assert [f.name for f in before.without_feature(name).features()] == [
            other for other in names if other != name
        ]
    (tmp_path / "elsewhere").mkdir()
    before.write(moved := tmp_path / "elsewhere/moses.ini")
    assert decoded(moved, "-feature-overwrite", "PhraseDictionaryMemory0 table-limit=5") == ["x y"]


def test_a_path_may_lack_its_gz(ini, tmp_path):
    (tmp_path / "rules.gz").write_bytes(gzip.compress((tmp_path / "rules").read_bytes()))
    (tmp_path / "rules").unlink()
    assert decoded(ini) == ["x y"]


def test_a_binarised_table_is_read_from_the_text_that_the_filter_script_left(ini, tmp_path):
    edit(ini, "Memory name=TM0", "OnDisk name=TM0")
    edit(ini, "/rules ", "/phrase-table.0-0.1.1.bin ")
    shutil.copy(tmp_path / "rules", tmp_path / "phrase-table.0-0.1.1")
    command = re.search("`moses-ff (.*)`", refusal("moses-ff-decode", "-f", ini))[1]
    run("moses-ff", *command.split())
    (tmp_path / "info").touch()
    assert decoded(ini) == ["x y"]


def test_settings_that_do_nothing_in_a_chart_decoder(ini):
    flags = "-text-type test -t -print-id -cbd 5 -mp -dl 6 -max-phrase-length 1 -report-all-factors"
    assert decoded(ini, *flags.split()) == ["x y"]


@pytest.mark.parametrize(
    "line", ['<seg id="7"> a b </seg>', " <SEG docid=2 ID = 7>a b</SEG>", "<seg id='7'>a b"]
)
def test_a_segment_gives_its_number(ini, line):
    assert decoded(ini, "-n-best-list", "-", 1, stdin=line)[0].startswith("7 ||| x y  |||")
    tree_input = decoded(ini, "-inputtype", 3, "-n-best-list", "-", 1, stdin=line)
    assert tree_input[0].startswith("0 ||| x y  |||")


def test_tags_for_translations_and_weights(ini):
    assert decoded(ini, "-xi", "exclusive", stdin='a <n english="q">b</n>') == ["x q"]
    lines = 'b\n<weight-overwrite weights="TM0= -1 0 0 0"/> b\nb\n<dlt type="cbtm"/> b'
    assert decoded(ini, "-xi", "inclusive", "-th", 2, stdin=lines) == ["y", "z", "z", "z"]
    faulty = 'b\n<weight-overwrite weights="TM0= 1"/> b'
    assert "line 2" in refusal("moses-ff-decode", "-f", ini, "-xi", "inclusive", stdin=faulty)


def test_a_constraint_lets_through_the_rules_that_agree_with_it(ini):
    def listed(mode, line):
        return set(texts(decoded(ini, "-xi", mode, "-n-best-list", "-", 99, stdin=line)))

    line = 'a <n translation="z">b</n>'
    assert listed("exclusive", line) == {"x z", "z x"}
    assert listed("constraint", line) == {"x z", "z x", "z z x"}
    assert listed("constraint", '<n translation="q||z x">a b</n>') == {"q", "z x", "z z x"}


def test_unknown_words_are_listed(ini, tmp_path):
    decoded(ini, "-output-unknowns", tmp_path / "unknown", stdin="p a q\na b\n")
    assert (tmp_path / "unknown").read_text() == "q p \n\n"


def test_the_language_model_counts_its_unknown_words(ini):
    edit(ini, "LM0= 0.5", "LM0= 0.5 9")
    edit(ini, "name=LM0", "name=LM0 oov-feature=1")
    best = Decoder(ini).translate("b q")
    assert (best.text, best.features["LM0"][1]) == ("rare q", 2)


def test_only_tuneable_components_are_shown_and_tuned(ini, tmp_path):
    edit(ini, "name=TM0", "name=TM0 tuneable-components=true,false,0,1")
    assert "TM0= 0.210000 UNTUNEABLECOMPONENT UNTUNEABLECOMPONENT 0.190000" in decoded(
        ini, "-show-weights"
    )
    assert " TM0= -1.386 -1.386 TM0_long=" in decoded(ini, "-n-best-list", "-", 1)[0]
    (tmp_path / "dev.f").write_text("a b a b b\n")
    (tmp_path / "dev.e").write_text("x z x z z\n")
    files = "--source", "dev.f", "--reference", "dev.e", "-o", "tuned.ini"
    run("moses-ff", "tune", "-f", ini, *files, "--optimizer", "mert", cwd=tmp_path)
    first, *fixed, _ = Decoder(tmp_path / "tuned.ini").weights["TM0"]
    assert first != 0.21
    assert fixed == [0.17, 0.23]


@pytest.mark.parametrize("is_packed", [False, True])
def test_sparse_scores_count_with_their_weights(ini, tmp_path, is_packed):
    if is_packed:
        pack(tmp_path / "rules", tmp_path / "rules.pack")
        edit(ini, "/rules ", "/rules.pack ")
    plain = {each.text: each.score for each in Decoder(ini).nbest("b b", 9)}
    (tmp_path / "weights").write_text("# tuned\nTM0_long -4\nTM0_web 5\n")
    edit(ini, "[weight]", "[weight-file]\nweights\n[weight]\nTM0_web= 1.5")
    weighted = {each.text: each.score for each in Decoder(ini).nbest("b b", 9)}
    assert weighted == pytest.approx(
        {text: score + 3 * text.count("z") - 2 * text.count("y") for text, score in plain.items()}
    )
    flags = "-feature-overwrite", "TM0 table-limit=1", "-n-best-list", "-", 9
    (line,) = decoded(ini, *flags, stdin="b b")
    assert re.fullmatch(r"0 \|\|\| z z .* -1\.833 TM0_web= 4\.000 TM1= .*", line)
    assert "Sparse" not in "".join(decoded(ini, "-show-weights"))


@pytest.mark.parametrize(
    ("keys", "references", "expected"),
    [
        ("", "z x\nrare\n", ["z x", "rare"]),
        ("", "1\tz\n0\tq q\n0\tz z x\n", ["z z x", "z"]),
        ("", "x q\nz\n", ["", "z"]),
        ("negate=true", "x y\nz\n", ["x z", "y"]),
        ("soft=true", "x q\nz\n", ["x y", "z"]),
    ],
)
def test_forced_decoding(tmp_path, keys, references, expected):
    (tmp_path / "references").write_text(references)
    ini = write_toy(tmp_path, features=[f"ConstrainedDecoding path=references {keys}"])
    assert decoded(ini, stdin="a b\nb\n") == expected
    assert "no reference for sentence 2" in refusal("moses-ff-decode", "-f", ini, stdin="b\n" * 3)


def test_an_unknown_word_may_stand_for_any_in_forced_decoding(tmp_path):
    (tmp_path / "references").write_text("z other\n")
    ini = write_toy(tmp_path, features=["ConstrainedDecoding path=references"])
    with pytest.raises(InputError, match="no derivation gives a reference"):
        Decoder(ini).translate("b q")
    edit(ini, "references", "references max-unknowns=1")
    assert Decoder(ini).translate("b q").text == "z q"


def test_the_search_graph_holds_the_nbest_list(ini, tmp_path):
    listed = parse_nbest("\n".join(decoded(ini, "-n-best-list", "-", 999, "-osg", tmp_path / "g")))
    edges = {}
    for line in (tmp_path / "g").read_text().splitlines():
        number, winner, target, children = re.fullmatch(
            r"0 (\d+)(?:->(\d+))? \w  -> (.*?):.* \[\d+\.\.\d+\]([ \d]*) \[total=.*", line
        ).groups()
        edges.setdefault(winner or number, []).append((target.split(), children.split()))
        top = winner or number

    def yields(node):
        for target, children in edges[node]:
            found, unused = [[]], iter(children)
            for symbol in target:
                parts = list(yields(next(unused))) if symbol in "XS" else [[symbol]]
                found = [left + right for left in found for right in parts]
            yield from found

    assert sorted(" ".join(words[1:-1]) for words in yields(top)) == sorted(
        t for t, *_ in listed[0]
    )


def test_a_sparse_name_need_not_be_utf8(tmp_path):
    ini = write_toy(tmp_path, [RULES[2].replace("web", "w\udce9b")])
    assert Decoder(ini).nbest("b", 1).sparse_scores == [{(0, "w\udce9b"): 2}]


def test_an_empty_table_has_no_effect(ini, tmp_path):
    write_toy(tmp_path, [])
    assert decoded(ini) == ["a b"]
    write_toy(tmp_path, [rule.replace(" [X] ", " ") for rule in RULES[:2]])
    assert "phrase-based table" in refusal("moses-ff-decode", "-f", ini)


@needs_shared
@pytest.mark.parametrize(
    ("table", "name"), [("rules", "unnamed.ini"), ("ems/phrase-table.1.gz", "ems/moses.ini.1")]
)
def test_the_shared_configurations_can_be_decorated_and_tuned(tmp_path, table, name):
    cases = SHARED / "cases/moses"
    corpus = ["--source", "ems/c.f", "--target", "ems/c.e", "--alignment", "ems/c.a"]
    outputs = "--vectors", tmp_path / "v", "-o", tmp_path / "d.gz", "--new-ini", tmp_path / "new"
    run("decorate-rules", table, *corpus, *outputs, "--ini", name, cwd=cases)
    dev = "--source", "dev.f", "--reference", "dev.e"
    run("moses-ff", "tune", "-f", name, *dev, "-o", tmp_path / "tuned", cwd=cases)
    for made in "new", "tuned":
        assert "x" in decoded(tmp_path / made)[0].split()


@needs_shared
@pytest.mark.parametrize("name", ["empty-table.ini", "hiero-format.ini"])
def test_the_shared_tables_load(name):
    assert "x" in decoded(SHARED / "cases/moses" / name)[0].split()
