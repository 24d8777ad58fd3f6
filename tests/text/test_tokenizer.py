import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moses_ff.text.codes import translated_lookalikes
from moses_ff.text.tokenizer import Tokenizer
from moses_ff.text.tokens import SPACES, joined

TOKENIZER = Tokenizer(abbreviations=["Mr"], clitics=["'s", "l'"])
CODES = {
    "placeholder": [
        r"%s",
        r"%1$s",
        r"%(name)s",
        r"%(n)d",
        r"%-10.3f",
        r"%.*s",
        r"%@",
        r"%1$@",
        r"%1",
        r"%L2",
        r"%<PRIu64>",
        r"%H:%M:%S",
        r"%s/%s",
        r"{}",
        r"{0}",
        r"{name}",
        r"{count:d}",
        r"{0,number,#}",
        r"{user.name}",
        r"{{name}}",
        r"{{{raw}}}",
        r"${HOME}",
        r"$HOME",
        r"$(CC)",
        r"#{name}",
        r"%{count}",
        r"%PATH%",
        r"@VERSION@",
        r"$name$",
        r":attribute",
        r"$t(key)",
    ]
    + ["{{ user.name|upper }}", "{% if a %}", "<%= name %>", "{ $count }", "{0:>8.2f}"],
    "count": ["%d", "%lu", "%2$d"],
    "tag": ["<b>", "</b>", "<br/>", "<br />", "<0>", "<file-name>", "<!-- a b -->", "[/b]"]
    + ['<a href="/x?a=1&b=2" title="a > b">', "<x id='1'/>", "<code>git add</code>"],
    "entity": ["&amp;", "&#160;", "&#xA0;", "%%", r"\u00e9", r"\"", "\x1b[1;31m"],
    "break": [r"\n", r"\r\n"],
    "address": [
        r"https://example.org/a_(b)?c=1&d=%s#e",
        r"www.example.org/a",
        r"me+x@example.org",
        r"/usr/bin",
        r"/etc/apt/sources.list.d/",
        r"~/.bashrc",
        r"../lib/a.so",
        r"src/main.c",
        r"refs/heads/main",
        r"/home/jürgen/%s",
        r"C:\Users\new\file.txt",
        r"\\server\share",
        r"dir\file.txt",
        r"https://ru.wikipedia.org/wiki/Москва",
    ]
    + [r"C:\Program Files\App\a.exe"],
    "option": ["-v", "-rf", "--color=always", "--no-pager", "--[no-]edit", "--depth=%d"],
    "name": [
        r"user_name",
        r"__init__",
        r"MAX_SIZE",
        r"config_file.py",
        r"org.gnome.Shell.Overrides",
        r"getValue",
        r"open()",
        r"std::vector",
        r"a->b",
        r"key=value",
        r"uint64",
        r"0x1F",
        r"UTF-8",
        r"v2.1",
        r"C++",
        r".gitignore",
        r"*.txt",
        r"#topic",
        r"@user",
        r"\timing",
        r"alias.%s",
        r"example.com",
    ]
    + ["`git add`"],
    "emoji": ["👨‍👩‍👧", "🇩🇪", "👍🏽", "❤️", "1️⃣"],
    "number": ["17", "1,234.50", "1.234,5", "1\u202f000", "१०"],
    "figure": ["2.10.3", "12/31/2024", "10:30", "1990–1995"],
}


@pytest.mark.parametrize(("kind", "code"), [(k, code) for k in CODES for code in CODES[k]])
def test_a_code_is_one_token(kind, code):
    for line in (f"Use {code} here", f"Use {code}.", f"Use {code}, then (stop)"):
        assert [(t.code, t.text) for t in TOKENIZER.split(line) if t.code] == [(kind, code)], line


@pytest.mark.parametrize(
    ("line", "tokens"),
    [
        ("Mr. A. Smith's well-known R&D, e.g. in the U.S.", None),
        ("l'eau d'été", "l' eau d'été"),
        ("50% off, 100%ig and/or 3rd", "50 % off , 100 % ig and / or 3 rd"),
        ('col·lecció צה"ל धीरे-धीरे می\u200cخواهم', None),
        ("(“Go...”) a < b -> c", "( “ Go ... ” ) a < b -> c"),
        ("config.py를 열다", "config.py 를 열다"),
    ],
)
def test_words_and_signs(line, tokens):
    expected = tokens or line.replace("'s", " 's").replace(",", " ,")
    assert [token.text for token in TOKENIZER.split(line)] == expected.split(" ")


def test_the_corpus_says_which_lookalikes_are_words():
    pairs = [
        (f"Fiyat %{n} arttı, isiZulu getValue()", f"Up {n}%, Zulu getValue()") for n in range(9)
    ]
    assert translated_lookalikes(pairs) == ["numbered percent"]
    assert translated_lookalikes([(left, right[:12]) for left, right in pairs])[1] == "mixed case"
    assert [t.code for t in Tokenizer(plain=["numbered percent"]).split("%50")] == ["", "number"]


def test_abbreviations_and_clitics_come_from_the_corpus():
    lines = ["Sig. Rossi vede l'uomo. Poi l'acqua.", "Il Sig. Bianchi beve l'olio d'oliva."]
    tokens = Tokenizer.learn(lines, None, ()).split("Il Sig. Verdi ama l'arte. Poi")
    assert [token.text for token in tokens] == [
        "Il",
        "Sig.",
        "Verdi",
        "ama",
        "l'",
        "arte",
        ".",
        "Poi",
    ]


PARTS = [code for codes in CODES.values() for code in codes] + [*" .,-'\"(A1a/%$:", " ", " ", "Mr"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PARTS) | st.text(max_size=3)).map("".join))
def test_tokens_and_gaps_are_the_line_whether_or_not_chunks_are_remembered(line):
    tokens = TOKENIZER.split(line)
    assert joined(tokens) == line.rstrip(SPACES)
    assert [(t.text, t.gap, t.code) for t in tokens] == list(TOKENIZER._scan(line))
