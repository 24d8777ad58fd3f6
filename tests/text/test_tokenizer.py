import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moses_ff.text.codes import translated_lookalikes
from moses_ff.text.tokenizer import Tokenizer
from moses_ff.text.tokens import SPACES, joined

TOKENIZER = Tokenizer(abbreviations=["Mr"], clitics=["'s", "l'"])
# Two spaces part the codes of a kind.
EXAMPLES = {
    "placeholder": r"""%s  %1$s  %(name)s  %(n)d  %-10.3f  %.*s  %@  %1$@  %1  %L2  %<PRIu64>  %s/%s
        %H:%M:%S  {}  {0}  {name}  {count:d}  {0,number,#}  {user.name}  {{name}}  {{{raw}}}
        ${HOME}  $HOME  $(CC)  #{name}  %{count}  %PATH%  @VERSION@  $name$  :attribute  $t(key)
        {{ user.name|upper }}  {% if a %}  <%= name %>  { $count }  {0:>8.2f}""",
    "count": "%d  %lu  %2$d",
    "tag": """<b>  </b>  <br/>  <br />  <0>  <file-name>  <!-- a b -->  [/b]  <x id='1'/>
        <a href="/x?a=1&b=2" title="a > b">  <code>git add</code>""",
    "entity": r"&amp;  &#160;  &#xA0;  %%  \u00e9  \"" + "  \x1b[1;31m",
    "break": r"\n  \r\n",
    "address": r"""https://example.org/a_(b)?c=1&d=%s#e  www.example.org/a  me+x@example.org
        /usr/bin  /etc/apt/sources.list.d/  ~/.bashrc  ../lib/a.so  src/main.c  refs/heads/main
        /home/jürgen/%s  C:\Users\new\file.txt  \\server\share  dir\file.txt
        https://ru.wikipedia.org/wiki/Москва  C:\Program Files\App\a.exe""",
    "option": "-v  -rf  --color=always  --no-pager  --[no-]edit  --depth=%d",
    "name": r"""user_name  __init__  MAX_SIZE  config_file.py  org.gnome.Shell.Overrides  getValue
        open()  std::vector  a->b  key=value  uint64  0x1F  UTF-8  v2.1  C++  .gitignore  *.txt
        #topic  @user  \timing  alias.%s  example.com  `git add`""",
    "emoji": "👨\u200d👩\u200d👧  🇩🇪  👍🏽  ❤\ufe0f  1\ufe0f\u20e3",
    "number": "17  1,234.50  1.234,5  1\u202f000  १०",
    "figure": "2.10.3  12/31/2024  10:30  1990–1995",
}
CODES = {kind: re.split(r"\s{2,}", text) for kind, text in EXAMPLES.items()}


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
