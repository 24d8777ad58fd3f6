"""Raw text through whole systems."""

import re
import unicodedata
from collections import Counter
from itertools import product
from unittest import mock
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SHARED, needs_shared

from moses_ff import System, train
from moses_ff.files import read_lines, write_lines
from moses_ff.text.escaping import unescape
from moses_ff.text.pair import TextPair
from moses_ff.text.pieces import cut
from moses_ff.text.restoring import restore
from moses_ff.text.tokenizer import Tokenizer
from moses_ff.text.tokens import is_sign


def trained_on(folder, languages, pairs):
    """These pairs are too few to align, so words are linked where a pair of their own says so."""
    words = {(s.lower(), t.lower()) for s, t in pairs}

    def link(source, target, output, **_):
        lines = zip(read_lines(source), read_lines(target), strict=True)
        write_lines(output, (" ".join(links(*(side.split() for side in pair))) for pair in lines))

    def links(source, target):
        signs = [
            [i for i, w in enumerate(side) if is_sign(unescape(w))] for side in (source, target)
        ]
        yield from (f"{i}-{j}" for i, j in zip(*signs, strict=False))
        for (i, s), (j, t) in product(enumerate(source), enumerate(target)):
            if (s.lower(), t.lower()) in words:
                yield f"{i}-{j}"

    paths = [folder / f"train.{language}" for language in languages]
    for path, lines in zip(paths, zip(*pairs, strict=True), strict=True):
        write_lines(path, lines)
    with mock.patch("moses_ff.pipeline.steps.preparation.align", link):
        return train(*paths, output=folder / "system", semantic=False)


@pytest.fixture(scope="module")
def interface(tmp_path_factory):
    words = {"file": "Datei", "page": "Seite", "changes": "Änderungen", "picture": "Bild"}
    verbs = {"save": "speichern", "open": "öffnen", "delete": "löschen"}
    pairs = [*words.items(), *verbs.items(), ("from", "von"), ("costs", "kostet")]
    pairs += [(f"{v.title()} {w}", f"{words[w]} {verbs[v]}") for v in verbs for w in words]
    pairs += [(f"{verb.title()} %s", f"%s {verbs[verb]}") for verb in verbs]
    pairs += [
        ('Open "%(title)s"', "„%(title)s“ öffnen"),
        ("Save <b>changes</b>", "<b>Änderungen</b> speichern"),
        ("%s from %s", "%2$s: %1$s"),
        ("Picture costs 1,250.75", "Bild kostet 1.250,75"),
        ("Picture costs two", "Bild kostet 2"),
        ("Delete page 7", "Seite löschen"),
        ("Save manual", "https://example.org/manual speichern"),
        ("Page_up", "Page_up"),
        ("_Delete", "Lös_chen"),
    ]
    return trained_on(tmp_path_factory.mktemp("interface"), ("en", "de"), pairs)


@pytest.mark.parametrize(
    ("line", "translation"),
    [
        ("Delete {0}", "{0} löschen"),
        ("Open {{ user.name }}", "{{ user.name }} öffnen"),
        ("Open /etc/hosts", "/etc/hosts öffnen"),
        ('Open "${NAME}"', "„${NAME}“ öffnen"),
        ('Delete <a href="/p?a=1&b=2">page</a>', '<a href="/p?a=1&b=2">Seite</a> löschen'),
        ("<i><b>Delete</b> page</i>", "<i>Seite <b>löschen</b></i>"),
        ("[b]Delete[/b] page", "Seite [b]löschen[/b]"),
        ("<li>Open file</li><li>Save page</li>", "<li>Datei öffnen</li><li>Seite speichern</li>"),
        (r"Open file\nSave page", r"Datei öffnen\nSeite speichern"),
        ("\t Open file\tSave page  ", "\t Datei öffnen\tSeite speichern  "),
        (
            "{n, plural, one {Delete page} other {Save changes}}",
            "{n, plural, one {Seite löschen} other {Änderungen speichern}}",
        ),
        ("%s from %d", "%s von %d"),
        ("Picture costs 3,000.20", "Bild kostet 3.000,20"),
        ("Save Changes", "Änderungen speichern"),
        ("SAVE CHANGES", "ÄNDERUNGEN SPEICHERN"),
        ("Save", "Speichern"),
        ("save", "speichern"),
        ("_Save page", "Seite _speichern"),
        ("Save &Changes", "Ä&nderungen speichern"),
        ("&Delete", "Lös&chen"),
        ("Page_up", "Page_up"),
        ("Page from Open.", "Seite von Öffnen."),
        ("--- %s: 42 ---", "--- %s: 42 ---"),
    ],
)
def test_interface_strings(interface, line, translation):
    assert interface.translate(line) == translation


def test_a_noisy_corpus_teaches_no_rule_that_invents_or_drops_a_code(interface):
    for line in ("Picture costs two", "Delete page 7", "Save manual"):
        (sentence,) = interface.read_line(line).sentences
        for translation in interface.decoder.nbest(sentence.encoded, 200).texts:
            assert translation.count("⦅") == sentence.encoded.count("⦅"), translation


def test_alternatives_of_a_line_with_walls(interface):
    found = interface.nbest("Open file\tSave page", 4)
    assert found[0].text == "Datei öffnen\tSeite speichern"
    assert len({each.text for each in found}) == 4
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)
    assert found[0].alignment == [(0, 1), (1, 0), (2, 3), (3, 2)]


def test_the_targets_case_and_spacing_come_from_its_corpus(tmp_path):
    words = {"good": "iyi", "big": "büyük", "house": "ev", "warm": "ılık", "road": "sokak"}
    pairs = [*words.items(), *((f"{w.title()}!", f"{t.title()}\u202f!") for w, t in words.items())]
    pairs = [(left, right.replace("Iyi", "İyi")) for left, right in pairs]
    pairs += [("Big House", "Büyük Ev"), ("Warm Road", "Ilık Sokak"), ("Big Road", "Büyük Sokak")]
    system = trained_on(tmp_path, ("en", "tr"), pairs)
    lines = ["Good!", "Good !", "GOOD HOUSE", "Good Road", "Warm road", "Good! Warm! big"]
    assert system.translate_batch(lines) == [
        *["İyi\u202f!", "İyi\u202f!", "İYİ EV", "İyi Sokak", "Ilık sokak"],
        "İyi\u202f! Ilık\u202f! büyük",
    ]


@pytest.mark.parametrize(
    ("line", "translation"),
    [
        ("Der Hund kostet 5 € im Garten.", "The dog costs 5 € in the garden."),
        ("%1$s hat %d Bücher.", "%1$s has %d books."),
        ("Der Hund ist im <b>Garten</b>.", "The dog is in the <b>garden</b>."),
        ("der Hund ist im Garten.", "the dog is in the garden."),
        ("DER HUND IST IM GARTEN.", "THE DOG IS IN THE GARDEN."),
        ("Der Hund ist im GARTEN.", "The dog is in the GARDEN."),
        ("xyzzy ist im Garten. Wo ist O’Hara?", "xyzzy is in the garden. Where is O’Hara?"),
        ("Der Hund (Bello) ist «im Garten».", "The dog (Bello) is «in the garden»."),
    ],
)
def test_what_the_corpus_never_showed(system, line, translation):
    assert system.translate(line) == translation


def test_dirty_text_is_translated_as_clean_text(system):
    clean = "Die Tür ist schön."
    dirty = [clean.replace(" ", space) for space in ["\u00a0", "  ", "\u2028", "\x85", "\r"]]
    dirty += [clean.replace("ü", f"ü{unseen}") for unseen in "\u200b\u200d\u00ad\ufeff\x07\x7f"]
    dirty.append(unicodedata.normalize("NFD", clean))
    assert set(system.translate_batch(dirty)) == {system.translate(clean)}


CODES = ["%s", "%d", "%(a)s", "{0}", "<br/>", "<img/>", "/usr/bin", "--all", "a_b", "17", "2.10.3"]
WORDS = "Der Hund hat gestern ein Buch gekauft , weil ich nicht Zeit habe . Xyzzy"
MARKED_UP = st.recursive(
    st.sampled_from([*CODES, *WORDS.split() * 2]),
    lambda parts: st.tuples(st.sampled_from(["", "b", "i", "a"]), st.lists(parts, min_size=1)).map(
        lambda tag: f"<{tag[0]}>{' '.join(tag[1])}</{tag[0]}>".removeprefix("<>").removesuffix(
            "</>"
        )
    ),
    max_leaves=14,
)


def codes_in(line):
    return Counter(token.text for token in Tokenizer().split(line) if token.code)


def tree_of(line):
    def shape(element):
        return element.tag, sorted(map(shape, element))

    return shape(ElementTree.fromstring(f"<root>{line}</root>"))


@settings(max_examples=300)
@given(MARKED_UP)
def test_every_code_comes_out_once_and_tags_stay_nested(system, line):
    translation = system.translate(line)
    assert codes_in(translation) == codes_in(line)
    assert tree_of(translation) == tree_of(line)
    assert re.findall("%[sd]", translation) == re.findall("%[sd]", line)


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*CODES, *"<>&_\t ", "<b>", "</b>", "Hund"]) | st.text(max_size=3)))
def test_any_line_is_translated_and_keeps_its_indentation(system, parts):
    translation = system.translate(f"\t{''.join(parts)} ")
    assert (translation[0], translation[-1]) == ("\t", " ")


@needs_shared
def test_the_small_corpora_that_went_wrong(tmp_path):
    files = [SHARED / f"cases/text/software-mini.{language}" for language in ("en", "de")]
    system = train(*files, output=tmp_path / "mini")
    assert system.translate_batch(read_lines(files[0])) == list(read_lines(files[1]))
    turkish = train(SHARED / "cases/text/turkish.en-tr.tsv", output=tmp_path / "turkish")
    assert turkish.translate("Good.") == "İyi."


@needs_shared
def test_a_released_system_translates_as_recorded():
    stored = SHARED / "reference/released-c04cce6"
    translations = System(stored / "system").translate_batch(read_lines(stored / "raw-input.de"))
    assert translations == list(read_lines(stored / "system.out"))


@pytest.mark.parametrize(
    ("order", "is_sound"),
    [("0 1 2 3 4", True), ("1 3 2 4 0", True), ("0 1 4 2 3", False), ("1 0 2 3 4", False)],
)
def test_unknown_quotes_may_move_only_with_their_words(system, order, is_sound):
    text = TextPair.load(system.folder)
    (piece,), _ = cut("Hund «im Garten»", text.source)
    source = text.encode_source(piece)
    words = [(source.words[i], [i]) for i in map(int, order.split())]
    assert (restore(text, source, words, unknown=[1, 4]).faults == 0) == is_sound
