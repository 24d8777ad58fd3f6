"""Codes: the parts of a line that a translation must carry unchanged.

A pattern that can fail looks at a bounded stretch of text, so that tokenising takes linear time.
"""

from collections import Counter
from collections.abc import Collection, Iterable

import regex

from moses_ff.text.tokens import APOSTROPHES, LETTER, UNSPACED

PLACEHOLDER = "placeholder"
COUNT = "count"  # a placeholder for an integer
TAG = "tag"
BREAK = "break"  # an escaped line end or tab
ENTITY = "entity"  # any other escaped character
ADDRESS = "address"
OPTION = "option"
NAME = "name"
EMOJI = "emoji"
NUMBER = "number"
MESSAGE_CHOICE = "choice"  # the start of a plural or a selection in ICU's message format
FIGURE = "figure"  # a date, time, range or version

_PRINTF_WIDTH = r"[-+#0']{0,5}(?:\d{1,4}|\*(?:\d\$)?)?(?:\.(?:\d{0,4}|\*(?:\d\$)?)(?=[A-Za-z]))?"
_PRINTF_TYPE = r"(?:(?:hh|ll|I64|[hlLqjzt])(?=[diouxXfeEgGsc]))?[A-Za-z@]|<PRI\w{1,12}>"
_PRINTF_ARGUMENT = r"\d{1,3}\$|\([^()\s]{1,200}\)"
# After a digit, as in 100%ig or 50%-a, it is a percent sign.
_PRINTF = (
    rf"(?<!\d)%(?!L\d)(?:{_PRINTF_ARGUMENT})?{_PRINTF_WIDTH}(?:{_PRINTF_TYPE})"
    rf"|%(?:{_PRINTF_ARGUMENT})(?:{_PRINTF_WIDTH}[A-Za-z@])?|%[sd](?!\w)"
)
_TEMPLATE = (
    r"[$#%]?\{\{\{?+(?:[^{}]|\{[^{}]{0,80}+\}){0,300}+\}\}\}?|\{%[^{}]{0,300}?%\}|<%[^<>]{0,300}?%>"
    r"|[$#%]?\{(?:[^\s{}]{0,120}+|\w{1,60}+ ?[,:][^{}]{1,80}+| [-$]?[\w.-]{1,80}+ )\}"
    r"|\$\([\w.:-]{1,80}+\)|\$t\([^()]{1,120}+\)|%#@\w{1,80}+@"
    r"|(?<![A-Za-z0-9])\$[A-Za-z_][A-Za-z0-9_]*+\$?|@[A-Z_]{2,80}+@|%[A-Za-z_]\w{2,60}+%(?!\w)"
    r"|(?<![^\s(\"'])(?::[a-z_]{2,60}+(?![\w:]))"
)
_ONE_PLACEHOLDER = rf"(?:(?=[%{{$#@<:])(?>{_TEMPLATE}|{_PRINTF}))"
_MORE_PLACEHOLDERS = rf"(?:[-:/.=@+]{{0,3}}{_ONE_PLACEHOLDER})*+"

_TAG_NAME = r"[\p{L}\d][\w:.-]{0,80}+"
_ATTRIBUTES = r"""(?:\s(?:=\s?"[^"]{0,2000}+"|=\s?'[^']{0,2000}+'|[^<>]){0,1000}+)?"""
_TAG = (
    rf"<(?<verbatim>code|pre|script|style){_ATTRIBUTES}>.{{0,2000}}?</\g<verbatim>>"
    rf"|</?{_TAG_NAME}{_ATTRIBUTES}/?>|<!--.{{0,500}}?-->|<[!?][^<>]{{1,500}}+>"
    r"|\[/[a-z]{1,10}\]|\[(?<bb>[a-z]{1,10}+)(?:=[^\[\]]{1,300}+)?\](?=.{0,300}?\[/\g<bb>\])"
)

_ALPHANUMERIC = r"[\p{Latin}\p{M}0-9]"
_IDENTIFIER = r"[\p{Latin}\p{M}0-9_]"
_PART = rf"(?:{_IDENTIFIER}|{_ONE_PLACEHOLDER})"
_START = rf"(?<!{_IDENTIFIER})"
# Korean and Chinese words follow a code without a space, so they are part of it only after a slash.
_PATH_LETTER = rf"(?:[[{LETTER}\d_]--\p{{Hangul}}]|(?<=[/\\=])[{UNSPACED}\p{{Hangul}}]++)"
_PATH_PART = rf"(?:[-.~+@:=]{{0,3}}(?:{_PATH_LETTER}|{_ONE_PLACEHOLDER}|[*%]))++"
_URL_END = rf"(?:{_PATH_LETTER}|{_ONE_PLACEHOLDER}|[/=#%*+_~-]|\([^\s()]{{0,200}}+\))"
_URL = (
    r"(?:[A-Za-z][A-Za-z0-9+]{1,15}+://|(?:mailto|tel|urn|doi):(?=\w)|www\.)"
    rf"(?:(?:&amp;|[.,:;!?&@$|\[\]]){{0,4}}{_URL_END})*+"
)
_HOST = rf"(?:{_ALPHANUMERIC}|-){{1,63}}+(?:\.{_ALPHANUMERIC}[-\p{{Latin}}0-9]{{0,62}}+){{0,8}}"
_PATH = (
    rf"(?<![{LETTER}\d/)])(?:~|\.\.?)?/(?=[.\p{{Latin}}_%${{*]|\d++/)(?:{_PATH_PART}/?|\.\./)++"
    rf"|{_START}(?:[A-Za-z]:|%\w{{2,60}}+%|\\|\.\.?)\\"
    rf"(?:{_PATH_PART}(?: [\w().-]{{1,40}}+){{0,3}}\\)*+(?:{_PATH_PART})?"
    rf"|{_START}(?:[-.]?{_PART}){{1,80}}+"
    rf"(?:(?:/(?:[-.]?{_PART}){{1,80}}+){{1,20}}+(?:(?<=[._]\w{{1,20}})|/\*?(?![\w.]))"
    rf"|(?:\\(?![nrt]|u[0-9a-fA-F]{{4}}|x[0-9a-fA-F]{{2}})\p{{L}}(?:[-.]?{_PART})*+)"
    rf"(?:\\{_PATH_PART})*+)"
)
_OPTION_VALUE = rf"(?:=(?:[-.,:/]?{_PART})++|=)?"
_NAME_END = rf"(?:(?:\.|::|->)(?=[a-z_%]){_PART}++|-[a-z0-9]++(?!{LETTER}))*+(?:\(\))?"
_NAME = (
    rf"`[^`'\n]{{1,200}}+`|(?<![\w.)\]\"'’”%])\*?\.[a-z]{_IDENTIFIER}*+{_NAME_END}"
    rf"|(?<![\w&])[@#](?=\p{{Latin}}){_IDENTIFIER}++(?!@){_NAME_END}|\\[A-Za-z]\w*+"
    rf"|{_START}(?:"
    rf"(?=_{{0,9}}+{_ALPHANUMERIC})(?:{_ALPHANUMERIC}|{_ONE_PLACEHOLDER}){{0,80}}+_{_PART}*+"
    rf"|\d{{0,40}}+\p{{Latin}}{{1,80}}+\d{_IDENTIFIER}*+(?:\.\d++)*+"
    r"|[A-Z]{2,20}+-\d++(?:\.\d++)*+|[A-Z](?:\+\+|#)(?!\w)"
    rf"|{_PART}{{1,80}}+(?:(?=\(\))|(?:::|->|=)(?:[-./]?{_PART})++)"
    rf"){_NAME_END}"
)
_EMOJI_PART = r"\p{Extended_Pictographic}[\p{M}\p{Emoji_Modifier}\U000e0020-\U000e007f]*+"
_EMOJI = (
    rf"(?![©®™‼⁉](?!\ufe0f))(?:\u200d?{_EMOJI_PART}|\p{{Regional_Indicator}})++"
    r"|[\d#*]\ufe0f?\u20e3"
)
_GROUPED = rf"\d{{1,3}}(?:[.,٬{APOSTROPHES} \u00a0\u202f\u2009]\d{{3}})++"
_NUMBER = rf"(?>{_GROUPED}(?!\d)|\d++)(?:[.,٫]\d++)?+"
_FIGURE_SIGN = r"[-.,:/–፡]"

# These are ordinary text in some languages and styles: isiZulu, Turkish %50, the -Yes of
# subtitles. They are codes unless the corpus translates them.
DOUBTFUL = {
    "numbered percent": (PLACEHOLDER, r"(?<!\d)%L?\d{1,2}(?![\d$]|[.,]\d)"),
    "single dash": (
        OPTION,
        rf"(?<![\w)\]\"'’”»«%}}>.-])(?!^-\p{{Lu}}\p{{Ll}})-[A-Za-z](?:-?{_PART})*+{_OPTION_VALUE}",
    ),
    "slashed": (
        ADDRESS,
        rf"{_START}[a-z][-a-z0-9]{{0,40}}+(?:/(?:[-.]?{_PART}){{1,80}}+){{2,}}+/?",
    ),
    "dotted": (
        NAME,
        rf"{_START}(?!\d++\.)(?:-?{_PART}){{1,80}}+(?:\.\p{{Lu}}{_PART}{{0,80}}+(?=\.\p{{L}})){{0,9}}+"
        rf"\.(?=[a-z%]|[A-Z]\w{{0,80}}+\(\)|[A-Z]{{2,4}}\b|(?<=\.\w{{1,80}}\.)[A-Z])"
        rf"{_PART}++(?:\.{_PART}++)*+{_NAME_END}(?:/{_PATH_PART})*+",
    ),
    "mixed case": (
        NAME,
        rf"{_START}[A-Z]{{0,9}}+[a-z]{{1,40}}+[A-Z]{_IDENTIFIER}*+(?!{LETTER}){_NAME_END}",
    ),
}
_LEAST_EVIDENCE = 5

_UNNUMBERED = regex.compile(rf"(?<!%)%{_PRINTF_WIDTH}(?:{_PRINTF_TYPE})|\{{(?:[:!][^{{}}]*)?\}}")
_POSITION = regex.compile(r"(?<=%)(\d+)\$")


def code_pattern(plain: Collection[str] = ()) -> str:
    """Matches a code in a group named after its kind. `plain` are keys of `DOUBTFUL`."""
    patterns = [
        (MESSAGE_CHOICE, r"\{ ?\w{1,60}+ ?, ?(?:plural|select|selectordinal) ?,"),
        (TAG, rf"(?=[<\[])(?:{_TAG})"),
        (ADDRESS, rf"{_URL}|{_START}[-.+{_IDENTIFIER}]{{1,64}}+@{_HOST}|{_PATH}"),
        (BREAK, r"(?<![\"'“„‘«»(\\])(?!(?<!\S)\\[rt][a-z])(?:\\[nrt])++"),
        (
            ENTITY,
            r"&(?:[A-Za-z][A-Za-z0-9]{1,31}+|#\d{1,7}+|#[xX][0-9a-fA-F]{1,6}+);|%%"
            r"|\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|x[0-9a-fA-F]{2}|[0-7]{1,3}|[\\\"'])"
            r"|\x1b\[[\d;]{0,20}+[A-Za-z]",
        ),
        (OPTION, rf"(?<![\w-])--(?:\[no-\])?(?!\d){_PART}(?:[-.]?{_PART})*+{_OPTION_VALUE}"),
        (NAME, _NAME),
        (COUNT, r"(?<!\d)%(?:\d\$)?\d?(?:ll?|z)?[diu](?![-:/.=@+]{0,3}[%{$]|\w{2,60}+%|\.[a-z])"),
        *(DOUBTFUL[name] for name in ("slashed", "dotted") if name not in plain),
        (PLACEHOLDER, _ONE_PLACEHOLDER + _MORE_PLACEHOLDERS),
        *(
            DOUBTFUL[name]
            for name in ("numbered percent", "single dash", "mixed case")
            if name not in plain
        ),
        (EMOJI, _EMOJI),
        (NUMBER, rf"{_NUMBER}(?!{_FIGURE_SIGN}\d)"),
        (FIGURE, rf"\d++(?:{_FIGURE_SIGN}\d++)++|\p{{No}}++"),
    ]
    return "|".join(f"(?<{kind}>{pattern})" for kind, pattern in patterns)


def translated_lookalikes(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """The keys of `DOUBTFUL` whose matches mostly stand on one side of a pair only."""
    any_doubtful = regex.compile(
        rf"(?<![{_IDENTIFIER}#@/])(?!\p{{Lu}}?\p{{Ll}}++(?: |$)| )(?:"
        + "|".join(f"({pattern})" for _, pattern in DOUBTFUL.values())
        + ")",
        regex.V1,
    )
    names = list(DOUBTFUL)
    balance: Counter[str] = Counter()
    for pair in pairs:
        for line, other in (pair, pair[::-1]):
            for match in any_doubtful.finditer(line):
                if len(match[0]) > 3 or "." not in match[0]:  # not the e.g of e.g.
                    balance[names[(match.lastindex or 1) - 1]] += -1 if match[0] in other else 1
    return [name for name in names if balance[name] >= _LEAST_EVIDENCE]


def is_unnumbered(code: str) -> bool:
    """Whether it holds a placeholder such as %s, which gets its value by its place in the line."""
    return bool(_UNNUMBERED.search(code))


def without_position(code: str) -> tuple[str, int | None]:
    """`%2$s` as `%s` and 2."""
    position = _POSITION.search(code)
    return _POSITION.sub("", code), int(position[1]) if position else None
