"""What `train` reads, without training."""

import pytest
from support import SAMPLE, refusal

from moses_ff import InputError
from moses_ff.corpus.bitext import Bitext
from moses_ff.files import read_lines, write_lines
from moses_ff.pipeline.recipe import Recipe
from moses_ff.pipeline.texts import read_texts

FILES = {
    "a.de": "eins",
    "a.en": "one",
    "b.de": "zwei",
    "b.en": "two",
    "c.csv": "English,German\nthree,drei",
    "d.tsv": "4\tvier\tfour",
    "e.sgm": '<refset setid="t">\n<doc docid="d">\n<seg id="1">five</seg>\n</doc>\n</refset>',
    "f.tsv": "de\ten\nsechs\tsix\na|b\tc",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        write_lines(name, [text])


def read(*arguments, **settings):
    recipe = Recipe(*arguments, **settings)
    recipe.check(SAMPLE / "system")
    return read_texts(recipe)


def test_corpora_are_added_in_the_direction_of_the_first():
    texts = read(["a.de", "c.csv", "b.de"], ["a.en", "b.en"], dev_source=["c.csv", "c.csv"])
    assert texts.training == Bitext(["eins", "drei", "zwei"], ["one", "three", "two"], "de", "en")
    assert texts.dev == Bitext(["drei"] * 2, ["three"] * 2, "de", "en")


def test_columns_apply_to_the_tables_that_have_them():
    texts = read("d.tsv", dev_source="c.csv", columns="2,3", source_language="de")
    assert (texts.training.source, texts.dev.source) == (["vier"], ["drei"])


def test_a_lone_path_is_one_path_and_markup_is_not_text():
    assert Recipe("a.de", lm="b.en").lm == ("b.en",)
    assert read("a.de", "a.en", monolingual="b.en").monolingual == ["two"]
    assert read("a.de", "a.en", monolingual=["e.sgm", "c.csv"]).monolingual == ["five", "three"]


@pytest.mark.parametrize(
    ("source", "target", "settings", "message"),
    [
        (["a.de", "b.de"], "a.en", {}, "2 --source and 1 --target do not pair up"),
        ([], None, {}, "--source is needed"),
        ("a.de", "a.en", {"dev_target": "b.en"}, "--dev-target needs --dev-source"),
        (["a.de", "b.en"], ["a.en", "b.de"], {}, "b.en and b.de: .* other order than de to en"),
        ("a.de", "a.en", {"columns": "1,2"}, "--columns is for a table"),
        (["a.de"] * 2, ["a.en"] * 2, {"alignment": "b.de"}, "--alignment is for one corpus"),
        ("f.tsv", None, {"tokenized": True}, "f.tsv, line 3: Moses reads"),
    ],
)
def test_faults(source, target, settings, message):
    with pytest.raises(InputError, match=message):
        read(source, target, **settings)


def test_every_corpus_and_dev_set_must_be_parallel():
    english = list(read_lines(SAMPLE / "dev.en"))
    write_lines("shifted.en", [*english[1:], english[0]])
    shifted = {"dev_source": SAMPLE / "dev.de", "dev_target": "shifted.en"}
    with pytest.raises(InputError, match=r"shifted\.en, line 1: .*--no-check-parallel"):
        read("a.de", "a.en", **shifted)
    assert len(read("a.de", "a.en", check_parallel=False, **shifted).dev.target) == 60
    corpora = ["--source=a.de", "--target=a.en", f"--source={SAMPLE}/dev.de", "--target=shifted.en"]
    assert "shifted.en, line 1: " in refusal("moses-ff", "train", *corpora, "-o", "system")


def test_a_pipe_is_recognised_and_named():
    message = refusal(
        "moses-ff", "train", "--source=-", "-o", "system", stdin="<tmx>\n<body></tmx>"
    )
    assert "standard input, line 2: not well-formed XML" in message
