"""Decodes each corpus with every decoder, and times all commands on the first.

MOSES_ROOT adds the peers. docs/speed.md has the method.
"""

import argparse
from pathlib import Path

from commands import time_commands
from corpus import Corpus


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("corpora", nargs="+", type=lambda path: Corpus(Path(path).resolve()))
    parser.add_argument("--words", type=int, default=3000, help="to decode, of each corpus")
    parser.add_argument("--only", choices=["commands", "decoding"])
    arguments = parser.parse_args()
    work = arguments.work.resolve()

    # First, while this process is small: a child's peak memory starts from its parent's.
    if arguments.only != "decoding":
        time_commands(arguments.corpora[0], work / "commands")
    if arguments.only != "commands":
        from decoding import compare_decoders, plot

        points = {}
        for corpus in arguments.corpora:
            (work / corpus.name).mkdir(parents=True, exist_ok=True)
            points[corpus.name] = compare_decoders(corpus, arguments.words, work / corpus.name)
        plot(points, work / "decoding.png")


if __name__ == "__main__":
    main()
