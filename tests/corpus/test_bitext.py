import gzip

import pytest

from moses_ff.corpus.bitext import Bitext, read_bitext
from moses_ff.corpus.languages import language_in_name
from moses_ff.errors import InputError

GERMAN = ["Grüß dich!", "", '"Ja", sagt er.']
ENGLISH = ["Hello!", "", '"Yes," he says.']


def unit(**texts):
    variants = (
        f'<tuv xml:lang="{code.replace("_", "-")}"><note>no</note><seg>{text}</seg></tuv>'
        for code, text in texts.items()
    )
    return f"<tu>{''.join(variants)}</tu>\n"


def tmx(*units, source="de-DE", prologue=""):
    return f'{prologue}<tmx><header srclang="{source}"/><body>\n{"".join(units)}</body></tmx>'


@pytest.fixture
def write(tmp_path):
    def write_file(name, text, encoding="utf-8"):
        data = text.encode(encoding)
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return write_file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_two_files(write, encoding):
    source = write("train.de.gz", "\r\n".join(GERMAN), encoding)
    target = write("train.en", "\n".join(ENGLISH) + "\n", encoding)
    assert read_bitext(source, target, encoding=encoding) == Bitext(GERMAN, ENGLISH, "de", "en")
    given = read_bitext(source, target, encoding=encoding, source_language="NL_be")
    assert (given.source_language, given.target_language) == ("nl", "en")


@pytest.mark.parametrize(
    ("name", "language"),
    [("a.de-en.en", "en"), ("de.txt", "de"), ("a.pt-BR.xz", "pt"), ("a.src.gz", None)],
)
def test_language_in_file_name(name, language):
    assert language_in_name(name) == language


def test_tab_separated_file(write):
    text = f"\ufeff{GERMAN[0]}\t{ENGLISH[0]}\n\n{GERMAN[2]}\t{ENGLISH[2]}"
    assert read_bitext(write("a.de-en.tsv.gz", text)) == Bitext(GERMAN, ENGLISH, "de", "en")


def test_cells_quoted_by_a_spreadsheet(write):
    bitext = read_bitext(write("a.tsv", '"""Ja"", sagt er."\t"Yes."\nNein.\tNo.'))
    assert bitext.source == ['"Ja", sagt er.', "Nein."]
    assert bitext.target == ['"Yes."', "No."]
    bitext = read_bitext(write("a.tsv", '"Ja."\t"Yes."\n'))
    assert (bitext.source, bitext.target) == (["Ja."], ["Yes."])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_tmx_with_markup_regions_and_gaps(write, encoding):
    text = tmx(
        unit(
            EN_us="Salt &amp;\n  <hi>pepper</hi>",
            de_DE='<bpt i="1">&lt;a title="<sub>Titel</sub>"></bpt>Würze<ept i="1">&lt;/a></ept>',
        ),
        unit(de_DE="Allein"),
        unit(de_AT="Eins<ph>&lt;br/></ph>zwei", en_GB="<![CDATA[1 < 2]]>"),
        prologue=f'<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">',
    )
    expected = Bitext(
        ['<a title="Titel">Würze</a>', "Eins<br/>zwei"], ["Salt & pepper", "1 < 2"], "de", "en"
    )
    assert read_bitext(write("a.tmx.gz", text, encoding)) == expected


def test_choosing_tmx_languages(write):
    path = write("a.tmx", tmx(unit(de="Farbe", en_US="color", en_GB="colour", fr="couleur")))
    assert read_bitext(path, target_language="fr") == Bitext(["Farbe"], ["couleur"], "de", "fr")
    assert read_bitext(path, target_language="en_GB").target == ["colour"]
    assert read_bitext(path, source_language="fr", target_language="de").source == ["couleur"]
    with pytest.raises(InputError, match="holds de, en-us, en-gb, fr; say which is the target"):
        read_bitext(path)
    with pytest.raises(InputError, match="but no it"):
        read_bitext(path, target_language="it")


def test_tmx_can_be_read_against_its_direction(write):
    path = write("a.tmx", tmx(unit(de="Hund", en="dog")))
    expected = Bitext(["dog"], ["Hund"], "en", "de")
    assert read_bitext(path, source_language="en") == expected
    assert read_bitext(path, target_language="de") == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsv", "a\tb\na\tb\tc\n", "a.tsv, line 2: expected 2 .* found 3"),
        ("a.de", "Ein Satz.\n", "line 1: .* give the other's file too"),
        ("a.tsv", "a\t\n\tb\n", "no sentence pair"),
        ("a.tmx", tmx(unit(de="a & b")), "a.tmx, line 2: not well-formed"),
        ("a.tmx", tmx(unit(de="a", en="b"))[:-9], "line 3: not well-formed"),
        ("a.tmx", tmx(), "no translation units"),
        ("a.tmx", tmx("<tu><tuv><seg>a</seg></tuv></tu>"), "line 2: a <tuv> needs xml:lang"),
        ("a.tmx", tmx(unit(de="a", en="b"), source="*all*"), "which is the source"),
        (
            "a.tmx",
            tmx(unit(de="&a;"), prologue='<!DOCTYPE tmx [<!ENTITY a "aa">]>'),
            "2: .* not &a;",
        ),
        ("a.tmx", tmx(prologue='<?xml version="1.0" encoding="nil"?>'), "line 1: .*encoding"),
    ],
)
def test_refuses_a_bad_file(write, name, text, message):
    with pytest.raises(InputError, match=message):
        read_bitext(write(name, text))


def test_refuses_files_that_do_not_match(write):
    source, target = write("a.de", "eins\nzwei\n"), write("a.en", "one\n")
    with pytest.raises(InputError, match=r"a\.de has 2, .*a\.en has 1"):
        read_bitext(source, target)
    with pytest.raises(InputError, match="not a text encoding"):
        read_bitext(source, target, encoding="utf-9")
