"""Every format gives the pairs of two clean files, or a message that says what to do."""

import gzip
import io
import json
import zipfile
from datetime import datetime

import openpyxl
import polib
import pytest
from support import SHARED, needs_shared

from moses_ff.corpus.bitext import Bitext, read_bitext
from moses_ff.errors import InputError

ENGLISH = ["The dog sleeps.", "I see a cat, too.", "We go home."]
GERMAN = ["Der Hund schläft.", "Ich sehe auch eine Katze.", "Wir gehen heim."]
PAIRS = list(zip(ENGLISH, GERMAN, strict=True))
FORWARD, BACKWARD = Bitext(ENGLISH, GERMAN, "en", "de"), Bitext(GERMAN, ENGLISH, "de", "en")


@pytest.fixture
def write(tmp_path):
    def write_file(name, contents):
        data = contents.encode() if isinstance(contents, str) else contents
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return write_file


def pairs_in(*paths, **options):
    bitext = read_bitext(*paths, **options)
    return list(zip(bitext.source, bitext.target, strict=True))


def rows(template):
    return "".join(template.format(n=n, en=en, de=de) + "\n" for n, (en, de) in enumerate(PAIRS))


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return packed.getvalue()


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for title, cells in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in cells:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def sgml(root, *documents):
    inner = "".join(
        f'<doc docid="{name}" sysid="{system}">\n<p>\n'
        + "".join(f'<seg id="{n}">{text}</seg>\n' for n, text in enumerate(texts, 1))
        + "</p>\n</doc>\n"
        for name, system, texts in documents
    )
    return f'<{root} setid="t" srclang="any">\n{inner}</{root}>\n'


def xliff(units):
    return (
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        f'<file source-language="en-US" target-language="de"><body>{units}</body></file></xliff>'
    )


def po(entries, language="de", plural="n != 1", charset="UTF-8"):
    return (
        f'# A title\nmsgid ""\nmsgstr ""\n"Language: {language}\\n"\n'
        f'"Content-Type: text/plain; charset={charset}\\n"\n'
        f'"Plural-Forms: nplurals=6; plural={plural};\\n"\n\n{entries}'
    ).encode(charset)


TAB_ROWS = rows("{en}\t{de}")
TMX = '<tmx><header srclang="en"/><body>{}</body></tmx>'.format(
    rows(
        '<tu><tuv xml:lang="en"><seg>{en}</seg></tuv><tuv xml:lang="de"><seg>{de}</seg></tuv></tu>'
    )
)
BOTH_SIDES = {
    "names.tsv": "English\tGerman\n" + TAB_ROWS,
    "own-names.tsv": "\ufeffEnglish (US)\tDeutsch\r\n" + TAB_ROWS,
    "title.tsv.gz": "Our memory\n\neng_Latn\tdeu_Latn\n" + rows("{en}\t{de}\n"),
    "roles.tsv": "Target (de-DE)\tSource (en)\n" + rows("{de}\t{en}"),
    "named.en-de.csv": "de,en\n" + rows('{de},"{en}"'),
    "provenance.csv": "id,text_en,text_de,source\n" + rows('{n},"{en}", "{de}",web'),
    "semicolons.csv": "Made in 2024, by us;;\nBy;me;\n;;\nNo.;EN;DE\n" + rows("{n};{en};{de}\n;;"),
    "declared.csv": "sep=|\nen|de\n" + rows("{en}|{de}"),
    "nested.jsonl": rows('{{"id": {n}, "translation": {{"en": "{en}", "de": "{de}"}}}}\n'),
    "lines.json": rows('{{"en": "{en}", "de": "{de}"}}'),
    "a.xlsx.gz": workbook(
        notes=[["Made by", "us"]],
        first=[["Our memory"], [], [None, "English", "German"], [1, *PAIRS[0]], [], [2, *PAIRS[1]]],
        hidden=[["en", "de"], ["old", "alt"]],
        french=[["en", "fr"], ["dog", "chien"]],
        second=[["de", "en"], PAIRS[2][::-1]],
    ),
    "memory.txt": TMX,
    "a.xlf": xliff(rows("<trans-unit><source>{en}</source><target>{de}</target></trans-unit>")),
    "a.po.gz": po(rows('msgid "{en}"\nmsgstr "{de}"\n'), charset="ISO-8859-1"),
    "wmt.xml": '<dataset><doc><src lang="en"><p>{}</p></src>{}</doc></dataset>'.format(
        rows('<seg id="{n}">{en}</seg>'),
        '<hyp lang="de"><seg id="0">Nein</seg></hyp>'
        + '<ref lang="de">{}</ref>'.format(rows('<seg id="{n}">{de}</seg>'))
        + '<ref lang="de"><seg id="0">Anders</seg></ref>',
    ),
    "opus.zip": zipped(
        {
            "README": "",
            "C.de-en.en": rows("{en}"),
            "C.de-en.de": rows("{de}"),
            "C.de-en.xml": "<a/>",
        }
    ),
    "folders.zip": zipped({"english/a.txt": rows("{en}"), "german/a.txt": rows("{de}")}),
    "one.zip": zipped({"a/memory.tmx": TMX, "__MACOSX/a/._memory.tmx": "", "LICENSE.txt": ""}),
}


@pytest.mark.parametrize("name", BOTH_SIDES)
def test_a_file_with_both_sides_is_read_in_either_direction(write, name):
    path = write(name, BOTH_SIDES[name])
    assert read_bitext(path) == FORWARD
    assert read_bitext(path, source_language="de") == BACKWARD
    assert read_bitext(path, source_language="German", target_language="eng") == BACKWARD
    with pytest.raises(InputError, match=r"holds .*\bit\b"):
        read_bitext(path, target_language="it")
    with pytest.raises(InputError, match="not a sentence a line"):
        read_bitext(path, write("a.de", rows("{de}")))


@pytest.mark.parametrize(
    ("name", "text", "columns"),
    [
        ("a.tsv", "target\tsource\n" + rows("{de}\t{en}"), None),
        ("a.csv", "key;Translation;Source text\n" + rows("k{n};{de};{en}"), None),
        ("a.jsonl", rows('{{"tgt": "{de}", "src": "{en}", "score": 0.5}}'), None),
        ("a.jsonl", rows('["{en}", "{de}"]'), None),
        ("a.tsv", "A title\n" + rows("{en}\t{de}\t"), None),
        ("a.csv", rows('"{en}",{de}'), None),
        ("a.zip", zipped({"a.tgt": rows("{de}"), "a.src": rows("{en}")}), None),
        ("a.tsv", rows("{n}\t{en}\t{n}\t{de}"), "2,4"),
        ("a.xlsx", workbook(a=[[de, 1, en] for en, de in PAIRS]), "C, A"),
        ("a.csv", "Old;New;Older\n" + rows("{de};{en};x"), ["new", "Old"]),
        ("a.tsv", "French\tGerman\tEnglish\n" + rows("x\t{de}\t{en}"), "en,de"),
        ("a.tsv", "French\tGerman\tEnglish\n" + rows("x\t{de}\t{en}"), (3, 2)),
    ],
    ids=lambda value: str(value)[:12],
)
def test_tables_whose_columns_have_no_languages_or_are_picked(write, name, text, columns):
    assert pairs_in(write(name, text), columns=columns) == PAIRS


@pytest.mark.parametrize(
    "first",
    [("English", "Englisch"), ("Source", "Quelle"), ("No", "Ne"), ("German beer", "Bier")],
)
def test_a_first_pair_is_not_taken_for_a_header(write, first):
    assert pairs_in(write("a.tsv", "\t".join(first) + "\n" + TAB_ROWS)) == [first, *PAIRS]


def test_quotes_in_tables(write):
    text = '"Stop\t"Halt\nnow"\tjetzt"\n"a\tb"\tc\nd\t"e\n""f"""\ng\th\n'
    expected = [('"Stop', '"Halt'), ('now"', 'jetzt"'), ("a\tb", "c"), ("d", 'e\n"f"'), ("g", "h")]
    assert pairs_in(write("a.tsv", text)) == expected
    assert pairs_in(write("a.csv", 'en,de\r\n"a\r\nb","""c"", d"')) == [("a\nb", '"c", d')]
    by_excel = '"a, b"\t"c, d"\n"e, f"\tg\n'
    assert pairs_in(write("a.txt", by_excel)) == [("a, b", "c, d"), ("e, f", "g")]


def test_cells_that_are_not_text(write):
    cells = [["en", "de"], [3, 3.0], [0.1 + 0.2, datetime(2024, 5, 1)], ["a_x000D_\nb", "#N/A"]]
    expected = [("3", "3"), ("0.3", "2024-05-01"), ("a\nb", "")]
    assert pairs_in(write("a.xlsx", workbook(a=cells))) == expected


def test_a_missing_key_does_not_turn_the_corpus_round(write):
    lines = [json.dumps(record) for record in ({"de": "Hund"}, {"en": "cat", "de": "Katze"})]
    assert pairs_in(write("a.jsonl", "\n".join(lines))) == [("", "Hund"), ("cat", "Katze")]


def test_catalogues(write, tmp_path):
    entries = """
        msgctxt "menu"\nmsgid "_Open %s\\n"\nmsgstr ""\n"%s "\n"_öffnen\\n"\n
        #, fuzzy, c-format\nmsgid "Close"\nmsgstr "Falsch"\n
        msgid "Quit"\nmsgstr ""\n
        msgid "A file"\nmsgid_plural "%d files"\nmsgstr[0] "keine"\nmsgstr[1] "eine"
        msgstr[2] "zwei"\nmsgstr[3] "%d Dateien"\n
        #~ msgid "Old"\n#~ msgstr "Alt"
    """
    path = write("a.po", po(entries, "de_AT@euro", "n < 3 ? n : 3", "CP1252"))
    expected = {("_Open %s\n", "%s _öffnen\n"), ("A file", "eine"), ("%d files", "%d Dateien")}
    assert set(pairs_in(path)) == expected
    polib.pofile(str(path)).save_as_mofile(str(tmp_path / "a.mo"))
    assert set(pairs_in(tmp_path / "a.mo")) == expected
    assert read_bitext(path, source_language="fr", target_language="de").source_language == "fr"
    with pytest.raises(InputError, match="damaged MO file"):
        read_bitext(write("cut.mo", (tmp_path / "a.mo").read_bytes()[:-3]))


def test_xliff_1(write):
    units = """
        <trans-unit><source><bpt id="1">&lt;b></bpt>Hi<ept id="1">&lt;/b></ept> <ph id="2">%s</ph></source>
          <target state="final"><ph id="2"/> <mrk mtype="term">Hallo</mrk></target>
          <alt-trans><target>Nein</target></alt-trans></trans-unit>
        <group><trans-unit><source>A. B.</source>
          <seg-source><mrk mtype="seg" mid="1"><g id="7">A</g>.</mrk> <mrk mtype="seg" mid="2">B.</mrk></seg-source>
          <target><mrk mtype="seg" mid="2">b<x id="8"/></mrk><mrk mtype="seg" mid="1">a<x id="9" equiv-text="{{n}}"/></mrk></target>
        </trans-unit></group>
        <group translate="no"><trans-unit><source>x</source><target>x</target></trans-unit></group>
        <trans-unit><source>x</source><target state="needs-review-translation">y</target></trans-unit>
        <trans-unit><source>x</source></trans-unit>
        <trans-unit xml:space="preserve"><source> a\n b</source><target>c\u00a0:</target></trans-unit>
    """  # noqa: E501
    assert pairs_in(write("a.xlf", xliff(units))) == [
        ("<b>Hi</b> %s", "%s Hallo"),
        ('<g id="7">A</g>.', "a{{n}}"),
        ("B.", 'b<x id="8"/>'),
        (" a\n b", "c\u00a0:"),
    ]


def test_xliff_2(write):
    text = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de">
        <file><unit><notes><note>no</note></notes><originalData>
          <data id="a">&lt;b></data><data id="b">&lt;/b></data><data id="c">{0}</data></originalData>
          <segment state="final"><source><pc id="1" dataRefStart="a" dataRefEnd="b">Hi</pc></source>
            <target><sc id="1" dataRef="a"/>Hallo<ec startRef="1" dataRef="b"/></target></segment>
          <ignorable><source> </source></ignorable>
          <segment><source><ph id="2" dataRef="c"/><cp hex="000B"/><ph id="3"/></source>
            <target><pc id="4"><sm id="m"/>x<em startRef="m"/></pc></target></segment>
          <segment state="initial"><source>x</source><target>x</target></segment>
        </unit></file></xliff>"""  # noqa: E501
    expected = [("<b>Hi</b>", "<b>Hallo</b>"), ('{0}\v<x id="3"/>', '<g id="4">x</g>')]
    assert pairs_in(write("a.xliff", text)) == expected


def test_tmx_codes_without_native_code_and_the_region_of_the_source(write):
    def unit(**texts):
        variants = (f'<tuv xml:lang="{code}"><seg>{s}</seg></tuv>' for code, s in texts.items())
        return f"<tu>{''.join(variants)}</tu>"

    units = unit(zh_CN="软件", zh_TW="軟體", en='<bpt i="5" x="1"/>a<ept i="5"/><ph/>')
    text = f'<tmx><header srclang="zh-TW"/><body>{units}{unit(zh_CN="鼠标", en="b")}</body></tmx>'
    assert pairs_in(write("a.tmx", text)) == [("軟體", '<g id="1">a</g><x id="1"/>')]


def test_sgml_is_matched_by_document_and_keeps_bare_markup_characters(write):
    source = sgml("srcset", ("a", "", ["R&D &amp; x < y &copy=1"]), ("b", "", ENGLISH))
    target = sgml("refset", ("b", "1", GERMAN), ("a", "1", ["F&E"]), ("a", "2", ["Anders"]))
    paths = write("a.en.sgm", source), write("renamed.de", target)
    assert pairs_in(*paths) == [("R&D & x < y &copy=1", "F&E"), *PAIRS]


@pytest.mark.parametrize(
    "first",
    ["<b>Save</b>", "{0} files", "[1] a", "<html>Hi</html>", "<dataset> is empty", "PAR1 is"],
)
def test_text_that_starts_like_another_format_is_text(write, first):
    path = write("a.en", f"{first}\n<i>Two</i>\n")
    assert read_bitext(path, path).source == [first, "<i>Two</i>"]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("%PDF-1.7\n1 0 obj\n", "a PDF document.* plain text"),
        (zipped({"word/document.xml": ""}), "a Word document"),
        (zipped({"content.xml": ""}), "OpenDocument.* xlsx"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "xls.* xlsx"),
        (b"PAR1\x15\x04", "Parquet.* JSON Lines"),
        (bytes(257) + b"ustar\0", "tar archive.* unpack"),
        ("<!doctype html>\n<p>a\tb</p>", "an HTML page"),
        ('[\n  {"en": "a", "de": "b"}\n]', "a JSON document.* JSON Lines"),
        ('<?xml version="1.0"?>\n<!-- c -->\n<resources/>', "XML, but not TMX"),
        ("<corpus>\n <s>a</s>\n</corpus>", "XML, but not TMX"),
        ('<martif type="TBX">', "a TBX glossary"),
        ("1\n00:00:01,000 --> 00:00:02,000\na\n", "a subtitle file"),
        (TAB_ROWS.encode("utf-16"), "UTF-16 .*--encoding utf-16"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_other_files_are_named_for_what_they_are(write, contents, message):
    path = write("corpus.en", contents)
    for target in None, path:
        with pytest.raises(InputError, match=rf"corpus\.en is .*{message}"):
            read_bitext(path, target)


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.tsv", rows("{n}\t{en}\t{de}"), r"(?s)--columns.*2: The dog sleeps\..*3: Der Hund"),
        ("a.csv", "ID,German\n" + rows("{n},{de}"), "--columns"),
        ("a.csv", "en,de,fr\na,b,c", "holds en, de, fr; .*--source-language"),
        ("a.csv", "en,de\n" + rows("{en},{de}"), "line 3: expected 2 columns .* found 3"),
        ("a.csv", 'en,de\na,b\n"c,d\ne,f', "line 3: not well-formed CSV"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n{"en": ', "line 2: not a whole JSON value"),
        ("a.jsonl", '{"en": "a", "de": "\\ud83d"}', "line 1: .* half of a character"),
        ("a.jsonl", "[" * 100_000, "line 1: .* too deeply"),
        ("a.po", po('msgid "a"\nmsgstr "b"\nwhat\n'), "line 10: not well-formed PO"),
        ("a.po", po('msgid "a"\nmsgstr "') + b'\xe4"', "line 9: not UTF-8"),
        ("a.po", po('#, fuzzy\nmsgid "a"\nmsgstr "b"'), "skipped 1 fuzzy"),
        ("a.sgm", sgml("srcset", ("a", "", ENGLISH)), "give the other's file too"),
        ("a.tmx", '<?xml version="1.0" encoding="utf-16"?>' + TMX, "line 1: it declares utf-16"),
        (
            "a.tmx",
            f'<!DOCTYPE tmx [<!ENTITY e0 "ha">{LAUGHS}]>' + TMX.replace("dog", "&e12;"),
            r"line \d+: .*entit",
        ),
        ("a.xlsx", zipped({"xl/workbook.xml": "<"}), "damaged workbook"),
        ("a.zip", zipped({"a.tmx": TMX})[:-9], "damaged or encrypted zip"),
        ("a.zip", zipped({"a.tmx": TMX[:-9]}), r"a\.zip: a\.tmx, line 4: not well-formed"),
        ("a.zip", zipped(dict.fromkeys(["a.de", "a.en", "b.de", "b.en"], "x")), "a.de, a.en, b.de"),
        ("a.zip", zipped({"a.zip": zipped({"a.tmx": TMX})}), "inside another"),
        ("a.zip", zipped({"a.tsv": "a\tb\n" * 6_000_000}), "over 200 times its size"),
        ("a.po.gz", "\n" * 24_000_000, "over 200 times its size"),
    ],
    ids=lambda value: str(value[:12]),
)
def test_faults_name_their_cause_and_place(write, name, contents, message):
    with pytest.raises(InputError, match=message):
        read_bitext(write(name, contents))


@pytest.mark.parametrize(("columns", "message"), [("1,9", "no column 9"), ("1", "as in 2,4")])
def test_wrong_columns(write, columns, message):
    with pytest.raises(InputError, match=message):
        read_bitext(write("a.tsv", TAB_ROWS), columns=columns)


@needs_shared
@pytest.mark.parametrize(
    ("names", "options"),
    [
        *((name, {}) for name in ("de-en.txt.zip", "header.en-de.tsv", "pairs.csv", "pairs.jsonl")),
        ("test-src.en.sgm test-ref.de.sgm", {}),
        ("excel16.en-de.txt", {"encoding": "utf-16"}),
        ("manythings.txt", {"columns": "1,2"}),
        ("tatoeba.tsv", {"columns": "2,4"}),
    ],
)
def test_files_that_once_went_wrong(names, options):
    assert pairs_in(*(SHARED / "cases/files" / name for name in names.split()), **options) == PAIRS
