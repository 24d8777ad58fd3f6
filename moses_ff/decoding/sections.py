"""Which of Moses' settings we know, and how their values are read.

Every section of moses.ini is also a flag.
"""

import math
from collections.abc import Sequence

from moses_ff.decoding.ini import Ini, Line
from moses_ff.errors import InputError
from moses_ff.progress import log
from moses_ff.text.words import split_words

# These change nothing in Moses' chart decoder, or only how its server runs. A short flag follows
# a comma.
_INERT = """
    clean-lm-cache consensus-decoding,con cube-pruning-deterministic-search,cbds
    cube-pruning-diversity,cbd decoding-graph-backoff,dpb default-non-term-for-empty-range-only
    description disable-discarding,dd distortion distortion-limit,dl early-discarding-threshold,edt
    early-distortion-cost,edc include-segmentation-in-n-best lattice-hypo-set link-param-count
    lmbr-map-weight lmbr-p lmbr-pruning-factor lmbr-r lmbr-thetas lminimum-bayes-risk,lmbr
    lmodel-oov-feature max-partial-trans-opt max-phrase-length max-trans-opt-per-coverage mbr-scale
    mbr-size minimum-bayes-risk,mbr minlexr-memory minphr-memory mira monotone-at-punctuation,mp
    n-best-factor no-cache phrase-drop-allowed,da print-alignment-info print-all-derivations
    print-id report-all-factors report-all-factors-in-n-best report-segmentation,t
    report-segmentation-enriched,tt s2t-parsing-algorithm segment-time-out serial
    server-keepalive-maxconn server-keepalive-timeout server-maxconn-backlog session-cache-size
    session-timeout sort-word-alignment source-label-overlap stack-diversity,sd text-type time-out
"""

# Each supported section with its short flag, if it has one, and its line in --help.
SUPPORTED: dict[str, tuple[str | None, str | None]] = {
    "config": ("f", "FILE: the moses.ini (required)"),
    "input-file": ("i", "FILE: read this instead of standard input"),
    "threads": ("th", "N|all: threads to use (all)"),
    "verbose": ("v", "N: 0 is silent, 2 reports each sentence (1)"),
    "cube-pruning-pop-limit": ("cbp", "N: hypotheses tried for each span (1000)"),
    "stack": ("s", "N: hypotheses kept for each span and label; 0 is all (200)"),
    "beam-threshold": ("b", "P: drop those this far below the best; 0 drops none (0.00001)"),
    "rule-limit": (None, "N: rule matches tried for each span; 0 is all (5000)"),
    "guided-search": (None, "spend the pops where a quick first search expects them to pay"),
    "rescorer-beam": (None, "N: prefixes that a rescorer follows at once (16)"),
    "max-chart-span": (None, "N...: widest span for each table; 0 is any (20)"),
    "n-best-list": (None, "FILE N [distinct]: write the best translations; - is stdout"),
    "print-alignment-info-in-n-best": (None, "add word alignments to them"),
    "labeled-n-best-list": (None, "false: leave out the features' names"),
    "alignment-output-file": (None, "FILE: write word alignments"),
    "translation-details": ("T", "FILE: write each rule used"),
    "output-hypo-score": (None, "put each translation's score before it"),
    "output-unknowns": (None, "FILE: write each sentence's unknown words"),
    "output-search-graph": ("osg", "FILE: write the hypotheses that lead to a whole translation"),
    "unpruned-search-graph": ("usg", "and all the others"),
    "include-lhs-in-search-graph": ("lhssg", "and their labels"),
    "start-translation-id": (None, "N: the first sentence's number (0)"),
    "drop-unknown": ("du", "drop unknown words that have no digit"),
    "mark-unknown": ("mu", "put UNK before unknown words"),
    "unknown-word-prefix": (None, "TEXT: or this"),
    "unknown-word-suffix": (None, "TEXT: and this after them"),
    "xml-input": ("xi", "exclusive|constraint|inclusive|ignore|pass-through: how to use tags"),
    "show-weights": (None, "print the features and weights, and stop"),
    "weight-overwrite": (None, "'A= 1 B= x 2': change weights; x keeps one"),
    "feature-overwrite": (None, "'Name key=value'...: change features' keys"),
    "feature-add": (None, "'Type key=value'...: add features"),
    "weight-add": (None, "'Name= 1'...: and their weights"),
    "weight-file": ("wf", "FILE: add these weights of sparse scores"),
    "server": (None, "answer XML-RPC requests at /RPC2, as mosesserver does"),
    "server-port": (None, "N: on this port; 0 is any free one (8080)"),
    "server-host": (None, "ADDRESS: at this address (127.0.0.1, which only this machine reaches)"),
    "server-maxconn": (None, "N: requests to take at once; others wait (15)"),
    "server-timeout": (None, "N: seconds that a client has to send its request (15)"),
    "server-log": (None, "FILE: add a line to this for each request"),
    **dict.fromkeys(
        (
            *("feature", "weight", "mapping", "search-algorithm", "inputtype"),
            *("input-factors", "output-factors", "non-terminals"),
        ),
        (None, None),
    ),
    **{
        name: (short or None, None) for name, _, short in (e.partition(",") for e in _INERT.split())
    },
}

_LONG_NAMES = {short: name for name, (short, _) in SUPPORTED.items() if short}
_REPLACED = {
    "ttable-file": "a PhraseDictionaryMemory line under [feature]",
    "ttable-limit": "table-limit= on the table's line under [feature]",
    "lmodel-file": "a KENLM line under [feature]",
    "distortion-file": "a line under [feature]",
    "generation-file": "a line under [feature]",
    **{f"weight-{kind}": "a line under [weight]" for kind in ("l", "t", "w", "d", "u", "p")},
}
_LARGEST_COUNT = 10**9


def require_supported(ini: Ini) -> None:
    headings = [line for line in ini.lines if line.is_heading]
    for line in headings:
        if line.section in _REPLACED:
            raise line.error(
                f"[{line.section}] is from an old-style moses.ini; {_REPLACED[line.section]} has"
                " replaced it. Moses' convert-moses-ini-to-v2.perl converts the file"
            )
    for line in headings:
        if line.section in _LONG_NAMES:  # mert-moses.pl saves its decoder flags like this
            name = _LONG_NAMES[line.section]
            log.warning(
                "%s: [%s] has no effect, as in Moses; [%s] has", line.origin, line.section, name
            )
        elif line.section not in SUPPORTED:
            raise line.error(f"the setting [{line.section}] is not supported")


def with_flags(ini: Ini, flags: dict[str, list[str]]) -> Ini:
    for section, values in flags.items():
        ini = ini.with_values(section, values, f"-{section}")
    return ini


def parse_flags(arguments: Sequence[str]) -> dict[str, list[str]]:
    """Each flag's section and values. As in Moses, a flag has one dash or two."""
    sections = _LONG_NAMES | {name: name for name in SUPPORTED}
    flags: dict[str, list[str]] = {}
    values = None
    for argument in arguments:
        name = argument.lstrip("-")
        if argument.startswith("-") and name[:1].isalpha():
            if name not in sections:
                raise InputError(f"the flag {argument} is not supported; see --help")
            values = flags[sections[name]] = []
        elif values is None:
            raise InputError(f"expected a flag such as -f, not {argument!r}")
        else:
            values.append(argument)
    return flags


def only_line(ini: Ini, section: str) -> Line | None:
    """The value of a section that takes one, if the section is there."""
    lines = ini.section(section)
    if len(lines) > 1:
        raise lines[1].error(f"{section} takes one value")
    if not lines and (heading := heading_of(ini, section)):
        raise heading.error(f"{section} needs a value")
    return lines[0] if lines else None


def heading_of(ini: Ini, section: str) -> Line | None:
    return next((line for line in ini.lines if line.section == section and line.is_heading), None)


def text_of(ini: Ini, section: str, default: str) -> str:
    line = only_line(ini, section)
    return line.text if line else default


def count_of(ini: Ini, section: str, default: int, least: int = 0) -> int:
    line = only_line(ini, section)
    return parse_count(line.text, line, least) if line else default


def is_set(ini: Ini, section: str, default: bool = False) -> bool:
    lines = ini.section(section)
    return (
        parse_switch(lines[0].text, lines[0])
        if lines
        else default or bool(heading_of(ini, section))
    )


def parse_count(text: str, line: Line, least: int = 0, most: int = _LARGEST_COUNT) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 20 and least <= int(text) <= most):
        raise line.error(f"expected a whole number from {least:,} to {most:,}, not {text!r}")
    return int(text)


def parse_number(text: str, line: Line) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not abs(value) < 1e30:
        raise line.error(f"expected a number such as -0.25, not {text!r}")
    return value


def parse_switch(text: str, line: Line) -> bool:
    if text.lower() not in ("true", "yes", "y", "1", "false", "no", "n", "0"):
        raise line.error(f"expected true or false, not {text!r}")
    return text.lower() in ("true", "yes", "y", "1")


def words_of(ini: Ini, section: str) -> list[tuple[str, Line]]:
    return [(word, line) for line in ini.section(section) for word in split_words(line.text)]
