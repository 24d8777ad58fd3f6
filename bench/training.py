"""Times extraction and decoration, and Moses' training on the same corpus if MOSES_ROOT is set."""

import argparse
import os
import sys
from pathlib import Path

from timing import OURS, print_header, print_row, timed

from moses_ff.files import read_lines, write_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("source", "target", "alignment", "work"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    work, threads = arguments.work, ["--threads", arguments.threads]
    work.mkdir(parents=True, exist_ok=True)
    source, target, links = work / "corpus.f", work / "corpus.e", work / "aligned.given"
    write_lines(source, read_lines(arguments.source))
    write_lines(target, read_lines(arguments.target))
    write_lines(links, read_lines(arguments.alignment))
    corpus = ["--source", source, "--target", target, "--alignment", links]

    def report(step: str, output: Path, *command: object) -> None:
        cost = timed(*command, log=work / "log")
        size = output.stat().st_size / 2**20
        print_row(
            step, f"{cost.wall:.1f}", f"{cost.cpu:.0f}", f"{cost.megabytes:.0f}", f"{size:.0f}"
        )

    print_header("Step", "Wall s", "CPU s", "Peak MB", "Output MB")
    models = {method: work / f"{method}.model" for method in ("trained", "mean")}
    script = f"import sys, moses_ff; moses_ff.train_vectors(*sys.argv[1:], threads={threads[1]})"
    python = [sys.executable, "-c", script, source, target, links]
    report("Trained vectors", models["trained"], *python, models["trained"])
    embed = [OURS / "moses-ff", "embed", *corpus, "-o", models["mean"]]
    report("`embed`", models["mean"], *embed, *threads)
    for suffix in (".pack", ".txt", ".gz"):
        table = work / f"rules{suffix}"
        extract = [OURS / "moses-ff", "extract", *corpus, "--good-turing", "-o", table]
        report(f"`extract` to `{suffix}`", table, *extract, *threads)
        for method, model in models.items():
            decorated = work / f"{method}{suffix}"
            decorate = [OURS / "decorate-rules", table, *corpus, "--vectors", model, *threads]
            report(f"`decorate-rules`, {method}, `{suffix}`", decorated, *decorate, "-o", decorated)

    if moses := os.environ.get("MOSES_ROOT"):
        (work / "moses/model").mkdir(parents=True, exist_ok=True)
        report(
            "Moses' `train-model.perl`, steps 4 to 6",
            work / "moses/model/rule-table.gz",
            Path(moses, "scripts/training/train-model.perl"),
            *("-root-dir", work / "moses", "-model-dir", work / "moses/model"),
            *("-corpus", work / "corpus", "-f", "f", "-e", "e"),
            *("-alignment-file", work / "aligned", "-alignment", "given"),
            *("-first-step", 4, "-last-step", 6, "-hierarchical", "-glue-grammar"),
            *("-score-options=--GoodTuring", "-cores", arguments.threads, "-parallel"),
            *("-sort-buffer-size", "4G", "-sort-parallel", arguments.threads),
        )


if __name__ == "__main__":
    main()
