"""Times each command on a corpus and on a tenth of it, and Moses' training on the whole."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from corpus import TARGET, Corpus
from timing import MOSES, OURS, print_header, print_row, timed

from moses_ff.machine.parallel import thread_count

Step = tuple[str, list[object]]

_PYTHON = "import sys, moses_ff; moses_ff.{}"


def time_commands(corpus: Corpus, work: Path) -> None:
    shutil.rmtree(work, ignore_errors=True)  # or `train` would resume
    small, large = (corpus.share(divisor, work / f"1-in-{divisor}") for divisor in (10, 1))
    print_header(
        f"Commands on {corpus.name}", "Command", "A tenth: s", "Whole: s", "CPU s", "Peak MB"
    )
    for (name, first), (_, second) in zip(_steps(small), _steps(large), strict=True):
        tenth, whole = (timed(*command, log=work / "log") for command in (first, second))
        print_row(
            *(name, f"{tenth.wall:.1f}", f"{whole.wall:.1f}"),
            *(f"{whole.cpu:.0f}", f"{whole.megabytes:.0f}"),
        )
    for path in sorted(large.folder.glob("rules*")):
        print(f"{path.name}: {path.stat().st_size / 2**20:.0f} MB")
    shutil.rmtree(work)


def _steps(corpus: Corpus) -> Iterator[Step]:
    at, ours, decorate = corpus.folder, OURS / "moses-ff", OURS / "decorate-rules"
    source, target, links = corpus.training()
    dev, reference, test = (
        at / n for n in (f"dev.{corpus.language}", f"dev.{TARGET}", f"test.{corpus.language}")
    )
    sides = ["--source", source, "--target", target]
    aligned, packed = [*sides, "--alignment", links], at / "rules.pack"
    extract = [ours, "extract", *aligned, "--good-turing"]

    def python(call: str, *arguments: object) -> list[object]:
        return [sys.executable, "-c", _PYTHON.format(call), *arguments]

    yield "`extract` to `.pack`", [*extract, "-o", packed]
    if MOSES:
        yield "Moses' `train-model.perl`, steps 4 to 6", _train_model(corpus)
    yield "`extract` to `.gz`", [*extract, "-o", at / "rules.gz"]
    yield "`extract --for-input`", [*extract, "--for-input", test, "-o", at / "few.pack"]
    call = "extract(*sys.argv[1:], good_turing=True)"
    yield "Python: `extract` to `.pack`", python(call, source, target, links, packed)
    yield "`pack`", [ours, "pack", at / "rules.gz", "-o", packed]
    yield "`filter`", [ours, "filter", packed, test, "-o", at / "few.pack"]
    yield "`align`", [ours, "align", *sides, "-o", at / "links"]
    yield "`lm`", [ours, "lm", target, "-o", at / "lm.bin"]

    yield "`embed`", [ours, "embed", *aligned, "-o", at / "mean"]
    yield "`embed --encoder brae`", [ours, "embed", "--encoder=brae", *aligned, "-o", at / "brae"]
    call = "train_vectors(*sys.argv[1:])"
    yield "Python: `train_vectors`", python(call, source, target, links, at / "trained")
    for suffix in ".pack", ".gz":
        for method in "mean", "trained":
            files = ["--vectors", at / method, "-o", at / f"rules-{method}{suffix}"]
            table = at / f"rules{suffix}"
            yield f"`decorate-rules`, {method}, `{suffix}`", [decorate, table, *aligned, *files]
    scored = ["--vectors", at / "brae", "-o", at / "similar.pack"]
    yield "`add-similarity`", [ours, "add-similarity", packed, *scored]
    yield "`neighbours`", [ours, "neighbours", at / "brae", ".", "--translate"]

    system, ini = at / "system", at / "system/moses.ini"
    held_out = ["--dev-source", dev, "--dev-target", reference, "--tokenized"]
    yield "`train`", [ours, "train", *sides, *held_out, "-o", system]
    yield "`translate`, start alone", [ours, "translate", system, "-i", _one_line(at)]
    yield "`translate`", [ours, "translate", system, "-i", test, "-o", at / "output"]
    call = "System(sys.argv[1]).translate_batch(open(sys.argv[2]).read().splitlines())"
    yield "Python: `translate_batch`", python(call, system, test)
    yield "`explain`", [ours, "explain", system, test.read_text().partition("\n")[0]]
    yield "`compare`", [ours, "compare", test, at / "output", "--reference", at / f"test.{TARGET}"]
    tuning = ["-f", ini, "--source", dev, "--reference", reference]
    yield "`tune`", [ours, "tune", *tuning, "-o", at / "tuned.ini"]
    learning = ["--ini", ini, "--dev", dev, *sides]
    yield "`prune`", [ours, "prune", packed, *learning, "-o", at / "pruned.pack"]


def _one_line(folder: Path) -> Path:
    (folder / "line").write_text(".\n")
    return folder / "line"


def _train_model(corpus: Corpus) -> list[object]:
    at, cores = corpus.folder, thread_count(None)
    (at / "moses").mkdir()
    return [
        MOSES / "scripts/training/train-model.perl",
        *("-root-dir", at / "moses", "-model-dir", at / "moses"),
        *("-corpus", at / "train", "-f", corpus.language, "-e", TARGET),
        *("-alignment-file", at / "train", "-alignment", "align"),
        *("-first-step", 4, "-last-step", 6, "-hierarchical", "-glue-grammar"),
        *("-score-options=--GoodTuring", "-cores", cores, "-parallel"),
        *("-sort-buffer-size", "4G", "-sort-parallel", cores),
    ]
