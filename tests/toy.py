"""A system of a few rules, whose right answers can be worked out by hand."""

import re
import subprocess
from contextlib import contextmanager

from support import BIN, run
from systems import write_ini

from moses_ff.files import write_lines

RULES = [
    "a [X] ||| x [X] ||| 0.5 0.5 0.5 0.5 ||| 0-0 ||| 1 1 1",
    "b [X] ||| y [X] ||| 0.5 0.5 0.5 0.5 ||| 0-0 ||| 1 1 1 ||| news 1 long 0.5",
    "b [X] ||| z [X] ||| 0.4 0.4 0.4 0.4 ||| 0-0 ||| 1 1 1 ||| web 2",
    "b [X] ||| rare [X] ||| 0.3 0.3 0.3 0.3 ||| 0-0 ||| 1 1 1",
    "a b [X] ||| z z x [X] ||| 0.001 0.001 0.001 0.001 ||| 0-2 1-0 1-1 ||| 1 1 1",
    "a [X][X] [X] ||| [X][X] x [X] ||| 0.2 0.2 0.2 0.2 ||| 0-1 1-0 ||| 1 1 1",
]
GLUE = [
    "<s> [X] ||| <s> [S] ||| 1 ||| 0-0",
    "[X][S] </s> [X] ||| [X][S] </s> [S] ||| 1 ||| 0-0 1-1",
    "[X][S] [X][X] [X] ||| [X][S] [X][X] [S] ||| 2.718 ||| 0-0 1-1",
]
ARPA = [
    *("\\data\\", "ngram 1=6", "ngram 2=1", "", "\\1-grams:"),
    *("-3\t<unk>\t0", "-9\t<s>\t0", "-1\t</s>\t0", "-1\tx\t0", "-1\ty\t0", "-1\tz\t0"),
    *("", "\\2-grams:", "-0.5\tx y", "", "\\end\\"),
]


def write_toy(folder, rules=RULES, **options):
    for name, lines in ("rules", rules), ("glue-grammar", GLUE), ("lm.arpa", ARPA):
        write_lines(folder / name, lines)
    return write_ini(folder / "moses.ini", folder / "rules", lm=folder / "lm.arpa", **options)


def decoded(ini, *flags, stdin="a b\n"):
    return run("moses-ff-decode", "-f", ini, *flags, stdin=stdin).stdout.splitlines()


@contextmanager
def serving(ini, *flags):
    """Gives the address of our server, which picks a free port."""
    command = [BIN / "moses-ff-decode", "-f", ini, "--server", "--server-port", 0, *flags]
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True) as server:
        try:
            found = filter(None, (re.search(r"on (\S+), port (\d+)", x) for x in server.stderr))
            host, port = next(found).groups()
            yield host, int(port)
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()
