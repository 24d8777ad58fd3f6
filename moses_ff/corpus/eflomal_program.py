"""Running eflomal's executable. It is GPL software, so its Python package is never imported."""

import importlib.util
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from moses_ff.corpus.symmetrization import Link
from moses_ff.errors import InputError
from moses_ff.files import StrPath, read_lines, write_lines
from moses_ff.machine.child_process import run_program
from moses_ff.machine.scratch import scratch_folder


def find_eflomal() -> Path:
    package = importlib.util.find_spec("eflomal")
    if package and package.origin:
        program = Path(package.origin).parent / "bin" / "eflomal"
        if program.is_file():
            return program
    raise InputError("aligning words needs eflomal: pip install eflomal")


def align_both_ways(
    sources: Sequence[Sequence[str]],
    targets: Sequence[Sequence[str]],
    threads: int,
    output: StrPath | None = None,
) -> Iterator[tuple[set[Link], set[Link]]]:
    """The forward and the reverse links of each pair. No sentence may be empty.

    Scratch files go beside `output`, unless a folder is set for them.
    """
    with scratch_folder(output) as folder:
        write_lines(Path(folder, "source"), _numbered(sources))
        write_lines(Path(folder, "target"), _numbered(targets))
        files = ["-s", "source", "-t", "target", "-f", "forward", "-r", "reverse"]
        run_program(
            "eflomal",
            [find_eflomal(), "-q", *files, *_sampling_options(len(sources))],
            folder=folder,
            variables=dict.fromkeys(("OMP_NUM_THREADS", "OMP_THREAD_LIMIT"), str(threads)),
        )
        forward, reverse = (list(read_lines(Path(folder, name))) for name in ("forward", "reverse"))
    if not len(forward) == len(reverse) == len(sources):
        raise InputError(f"eflomal's output is cut short; is {folder.parent} full?")
    return zip(map(_links, forward), map(_links, reverse), strict=True)


def _numbered(sentences: Sequence[Sequence[str]]) -> Iterator[str]:
    """eflomal's input: the sizes, then each sentence's length and words, ignoring case."""
    numbers: dict[str, int] = {}
    spellings = dict.fromkeys(word for words in sentences for word in words)
    number_of = {word: str(numbers.setdefault(word.lower(), len(numbers))) for word in spellings}
    yield f"{len(sentences)} {len(numbers)}"
    for words in sentences:
        yield f"{len(words)} {' '.join(map(number_of.__getitem__, words))}"


def _sampling_options(pairs: int) -> list[str]:
    """The defaults of `eflomal-align`: three samplers, and fewer sweeps over more data."""
    sweeps = max(2, round(5000 / math.sqrt(pairs)))
    model_1, hmm = max(2, sweeps // 4), max(1, sweeps // 4)
    return f"-m 3 -n 3 -N 0.2 -1 {model_1} -2 {hmm} -3 {sweeps}".split()


def _links(line: str) -> set[Link]:
    positions = map(int, line.replace("-", " ").split())
    return set(zip(positions, positions, strict=True))
