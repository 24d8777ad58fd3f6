"""References, and the texts that must match them line for line."""

from collections.abc import Mapping, Sequence

from moses_ff.arguments import require_list
from moses_ff.corpus.formats.pairs import Wanted
from moses_ff.corpus.formats.reading import read_side, read_translations
from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of, require_files
from moses_ff.text.words import common_length, split_words


def read_parallel(
    paths: Sequence[StrPath], raw_references: Sequence[StrPath] = ()
) -> dict[StrPath, list[str]]:
    """The sentences of each file. There must be some, and as many in each.

    Of `raw_references`, a file that holds both languages gives its target side.
    """
    paths = [*raw_references, *paths]
    require_files(*paths)
    texts = {
        path: read_translations(path, Wanted()) if path in raw_references else read_side(path)
        for path in dict.fromkeys(paths)
    }
    length = common_length({path: list(map(str.strip, lines)) for path, lines in texts.items()})
    if not length:
        raise InputError(f"{name_of(paths[0])} is empty")
    return {path: lines[:length] for path, lines in texts.items()}


def by_sentence(references: Sequence[Sequence[str]]) -> list[list[str]]:
    """Each sentence's references, with single spaces between their words."""
    return [[" ".join(split_words(t)) for t in texts] for texts in zip(*references, strict=True)]


def require_references(
    references: Sequence[Sequence[str]], texts: Mapping[str, Sequence[str]]
) -> None:
    """Check that each reference has a line for each line of the named `texts`."""
    if not references:
        raise InputError("at least one reference is needed")
    numbered = {f"reference {number}": lines for number, lines in enumerate(references, 1)}
    named = [*numbered.items(), *texts.items()]
    for name, lines in named:
        require_list(lines, name)
        if not lines:
            raise InputError(f"{name} is empty")
        if len(lines) != len(references[0]):
            raise InputError(
                f"{name} has {len(lines):,} sentences, but reference 1 has {len(references[0]):,}"
            )
