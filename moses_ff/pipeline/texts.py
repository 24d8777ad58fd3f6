"""Reading and checking all the text that `train` is given."""

from dataclasses import dataclass

from moses_ff.corpus.aligned import read_aligned_corpus
from moses_ff.corpus.bitext import Bitext, read_bitext
from moses_ff.corpus.text import checked_sentences
from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of, read_lines
from moses_ff.pipeline.recipe import Recipe


@dataclass(frozen=True)
class Texts:
    """All the user's text, read and checked."""

    training: Bitext
    dev: Bitext | None
    monolingual: list[str]
    links: list[str] | None


def read_texts(recipe: Recipe) -> Texts:
    def read(source: StrPath, target: StrPath | None, like: Recipe | Bitext) -> Bitext:
        bitext = read_bitext(
            source,
            target,
            encoding=recipe.encoding,
            source_language=like.source_language,
            target_language=like.target_language,
        )
        check(bitext.source, source)
        check(bitext.target, target or source)
        return bitext

    def check(lines: list[str], path: StrPath) -> list[str]:
        if recipe.tokenized:
            for _ in checked_sentences(lines, path):
                pass
        return lines

    training = read(recipe.source, recipe.target, recipe)
    dev = read(recipe.dev_source, recipe.dev_target, training) if recipe.dev_source else None
    monolingual = [
        line
        for path in recipe.monolingual
        for line in check(list(read_lines(path, recipe.encoding)), path)
    ]
    if recipe.monolingual and not any(map(str.strip, monolingual)):
        raise InputError(f"{name_of(recipe.monolingual[0])} has no text")
    if not (recipe.alignment and recipe.target):
        return Texts(training, dev, monolingual, None)
    read_aligned_corpus(recipe.source, recipe.target, recipe.alignment)  # while lines keep numbers
    return Texts(training, dev, monolingual, list(read_lines(recipe.alignment)))
