"""The steps that put known words in place of unknown ones."""

from collections.abc import Sequence
from pathlib import Path

from moses_ff.corpus.aligned import read_aligned_corpus
from moses_ff.corpus.rare_words import learn_respeller
from moses_ff.files import read_lines, write_lines
from moses_ff.storage.step_cache import Artifact, StepCache
from moses_ff.text.respelling import FILE_NAME, Respeller


def known_words(aligned: Sequence[Artifact], cache: StepCache) -> Artifact:
    """A respeller's file, from the source, the target and their links."""

    def make(folder: Path) -> None:
        source, target, links = (each.path for each in aligned)
        learn_respeller(read_aligned_corpus(source, target, links)).save(folder)

    return cache.run("rare-words", aligned, make)[FILE_NAME]


def respelt(text: Artifact, known: Artifact, cache: StepCache) -> Artifact:
    def make(folder: Path) -> None:
        respeller = Respeller.load(known.path.parent)
        write_lines(folder / "text", map(respeller.respelt_line, read_lines(text.path)))

    return cache.run("respell", [text, known], make)["text"]
