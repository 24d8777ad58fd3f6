"""Raw sentence pairs, from two files or from one that holds both sides."""

from collections.abc import Sequence
from dataclasses import dataclass

from moses_ff.corpus.formats.pairs import Pairs, Wanted
from moses_ff.corpus.formats.reading import read_pairs
from moses_ff.corpus.languages import base_language
from moses_ff.files import StrPath


@dataclass(frozen=True)
class Bitext:
    """Sentences and their translations, in step. A language is a code such as `de`, or None."""

    source: list[str]
    target: list[str]
    source_language: str | None
    target_language: str | None

    @classmethod
    def of(cls, corpora: Sequence[Pairs]) -> "Bitext":
        """One corpus after another. The last knows the languages of those before it."""
        return cls(
            [sentence for corpus in corpora for sentence in corpus.source],
            [sentence for corpus in corpora for sentence in corpus.target],
            *map(base_language, corpora[-1].languages),
        )


def read_bitext(
    source: StrPath,
    target: StrPath | None = None,
    *,
    encoding: str = "utf-8",
    source_language: str | None = None,
    target_language: str | None = None,
    columns: str | Sequence[str | int] | None = None,
) -> Bitext:
    """Read a file for each language or, without `target`, one file that holds both.

    In plain text, pairs with an empty side are kept, so that a pair's position is its line number.
    Languages that are not given come from the file, or from names such as `train.de.gz`. `columns`
    are a table's source and target, by name or by number from 1.
    """
    wanted = Wanted.of(source_language, target_language, encoding, columns)
    return Bitext.of([read_pairs(source, target, wanted)])
