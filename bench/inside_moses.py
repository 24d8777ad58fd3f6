"""Moses' CPU time with each of several moses.ini files, for the same tokenised input.

The processes take turns sentence by sentence, so a machine whose speed drifts treats them alike.
"""

import argparse
import os
from contextlib import ExitStack
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import psutil

from moses_ff.files import read_lines


def translate(moses: Popen[str], sentence: str) -> None:
    print(sentence, file=moses.stdin, flush=True)
    if not moses.stdout.readline():
        raise SystemExit(f"{' '.join(map(str, moses.args))} has stopped")


def cpu_seconds(moses: Popen[str]) -> float:
    times = psutil.Process(moses.pid).cpu_times()
    return times.user + times.system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input")
    parser.add_argument("inis", nargs="+", help="the first is the baseline")
    given = parser.parse_args()
    program, sentences = Path(os.environ["MOSES_ROOT"], "bin/moses"), list(read_lines(given.input))
    pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": DEVNULL, "encoding": "utf-8"}
    with ExitStack() as stack:
        runs = [
            stack.enter_context(Popen([program, "-v", "0", "-f", ini], **pipes))
            for ini in given.inis
        ]
        for moses in runs:
            translate(moses, ".")
        loading = list(map(cpu_seconds, runs))
        for sentence in sentences:
            for moses in runs:
                translate(moses, sentence)
        seconds = [cpu_seconds(moses) - loaded for moses, loaded in zip(runs, loading, strict=True)]
    for ini, loaded, taken in zip(given.inis, loading, seconds, strict=True):
        each, change = 1000 * taken / len(sentences), taken / seconds[0] - 1
        print(f"{ini}: loading {loaded:.1f} s, {each:.1f} ms a sentence, {change:+.0%}")


if __name__ == "__main__":
    main()
