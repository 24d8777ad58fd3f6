"""Times our decoder and, if MOSES_ROOT is set, Moses and Moses2, on one thread.

WORK is the folder that training.py filled. INI gives the language model and the weights, and has
the rule table as TranslationModel0. Loading is timed on an empty input, and subtracted.
"""

import argparse
import os
import statistics
from collections.abc import Iterator
from pathlib import Path

from timing import OURS, print_header, print_row, timed

from moses_ff.decoding.decorated_ini import with_new_features_at_zero
from moses_ff.decoding.ini import Ini
from moses_ff.files import read_lines

TABLE = "TranslationModel0"
POP_LIMITS = (200, 1000)
FEATURE_KEYS = {"trained": ["similarity=dot"], "mean": ["side=source", "side=target"]}

Run = tuple[str, list[object], tuple[int, ...]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("ini", "input", "work"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    arguments = parser.parse_args()
    work, best = arguments.work, arguments.work / "best"
    sentences = sum(1 for _ in read_lines(arguments.input))

    print_header("Decoder", "Pop limit", "Loading s", "CPU ms a sentence", "Peak MB", "Mean score")
    for name, command, pop_limits in runs(Ini.read(arguments.ini), arguments.input, work):
        loading = timed(*command, "-threads", 1, log=work / "log")
        for pop_limit in pop_limits:
            search = ["-threads", 1, "-cube-pruning-pop-limit", pop_limit, "-n-best-list", best, 1]
            cost = timed(*command, *search, stdin=arguments.input, log=work / "log")
            score = statistics.mean(float(line.split("|||")[3]) for line in read_lines(best))
            each = 1000 * (cost.cpu - loading.cpu) / sentences
            print_row(
                name,
                pop_limit,
                f"{loading.wall:.1f}",
                f"{each:.1f}",
                f"{cost.megabytes:.0f}",
                f"{score:.4f}",
            )


def runs(ini: Ini, source: Path, work: Path) -> Iterator[Run]:
    def config(table: str, kind: str, method: str = "") -> list[object]:
        changed = ini.with_feature(TABLE, {"path": str(work / table)}, kind)
        for keys in FEATURE_KEYS.get(method, ()):
            line = f"SemanticNonterminal path={work / method}.model {keys}"
            changed = changed.with_line("feature", line)
        changed = with_new_features_at_zero(changed)  # so that the search is the same
        changed.write(work / f"{table}.ini")
        return ["-f", work / f"{table}.ini"]

    ours, packed, memory = (
        OURS / "moses-ff-decode",
        "PhraseDictionaryPacked",
        "PhraseDictionaryMemory",
    )
    yield "moses-ff", [ours, *config("rules.pack", packed)], POP_LIMITS
    yield "moses-ff, trained", [ours, *config("trained.pack", packed, "trained")], POP_LIMITS
    yield "moses-ff, source + target", [ours, *config("mean.pack", packed, "mean")], POP_LIMITS
    if not os.environ.get("MOSES_ROOT"):
        return

    programs, log = Path(os.environ["MOSES_ROOT"], "bin"), work / "log"
    filtering = [programs / "filter-rule-table", "hierarchical", source]
    timed(*filtering, stdin=work / "trained.txt", stdout=work / "filtered-decorated", log=log)
    timed(
        OURS / "decorate-rules",
        work / "filtered-decorated",
        "--strip",
        "-o",
        work / "filtered",
        log=log,
    )
    yield "moses-ff, filtered text table", [ours, *config("filtered", memory)], POP_LIMITS[:1]
    moses = [programs / "moses", "-v", 0]
    yield "Moses", [*moses, *config("filtered", memory)], POP_LIMITS
    if Path(os.environ["MOSES_ROOT"], "moses/FF/moses_ff").is_dir():
        decorated = config("filtered-decorated", memory, "trained")
        yield "Moses, trained", [*moses, *decorated], POP_LIMITS[1:]
        yield "Moses, whole packed table", [*moses, *config("rules.pack", packed)], POP_LIMITS[:1]
    incremental = [*moses, *config("filtered", memory), "-search-algorithm", 5]
    yield "Moses, incremental search", incremental, POP_LIMITS
    timed(
        programs / "CreateProbingPT",
        *("--scfg", "--num-scores", 4, "--log-prob"),
        *("--input-pt", work / "filtered", "--output-dir", work / "probing"),
        log=log,
    )
    yield "Moses2", [programs / "moses2", *config("probing", "ProbingPT")], POP_LIMITS


if __name__ == "__main__":
    main()
