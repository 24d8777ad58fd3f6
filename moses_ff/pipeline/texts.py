"""Reading and checking all the text that `train` is given."""

from dataclasses import dataclass, replace

from moses_ff.corpus.aligned import read_aligned_corpus
from moses_ff.corpus.bitext import Bitext
from moses_ff.corpus.formats.pairs import Pairs, Wanted
from moses_ff.corpus.formats.reading import read_pairs, read_translations, require_lines
from moses_ff.corpus.parallelism import require_parallel
from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of, read_lines
from moses_ff.pipeline.recipe import CorpusFiles, Recipe
from moses_ff.progress import log
from moses_ff.text.words import checked_sentences, checked_words


@dataclass(frozen=True)
class Texts:
    """All the user's text, read and checked."""

    training: Bitext
    dev: Bitext | None
    monolingual: list[str]
    links: list[str] | None


def read_texts(recipe: Recipe, way_on: str = "--no-check-parallel") -> Texts:
    """`way_on` is how the user can go on with sides that do not seem parallel."""
    reader = _Reader(recipe, way_on)
    training = Bitext.of([reader.corpus(files) for files in recipe.corpora])
    dev_sets = [reader.corpus(files) for files in recipe.dev_sets]
    monolingual = [line for path in recipe.monolingual for line in reader.monolingual(path)]
    return Texts(training, Bitext.of(dev_sets) if dev_sets else None, monolingual, _links(recipe))


class _Reader:
    """Reads each file in the languages of those before it."""

    def __init__(self, recipe: Recipe, way_on: str) -> None:
        self._recipe, self._way_on = recipe, way_on
        self._wanted = Wanted.of(
            recipe.source_language, recipe.target_language, recipe.encoding, recipe.columns
        )
        if sum(target is None for _, target in recipe.corpora + recipe.dev_sets) > 1:
            self._wanted = replace(self._wanted, must_have_columns=False)

    def corpus(self, files: CorpusFiles) -> Pairs:
        recipe = self._recipe
        pairs = read_pairs(*files, self._wanted)
        direction = "{} to {}".format(*pairs.languages)
        if pairs.is_named_in_reverse:
            doubt = f"{pairs.origin}: by name, the sides are in the other order than {direction}"
            if not (recipe.source_language and recipe.target_language):
                raise InputError(
                    f"{doubt}; swap them or, if the names are wrong, give --source-language and"
                    " --target-language"
                )
            log.warning("%s; reading them as they stand", doubt)
        if recipe.tokenized:
            _require_tokenized(pairs)
        if recipe.check_parallel:
            require_parallel(pairs, self._way_on)
        shown = f", {direction}" if all(pairs.languages) else ""
        log.info("Read %s pairs%s, from %s", f"{len(pairs.source):,}", shown, pairs.origin)
        self._wanted = replace(self._wanted, languages=pairs.languages)
        return pairs

    def monolingual(self, path: StrPath) -> list[str]:
        lines = read_translations(path, self._wanted)
        if not any(map(str.strip, lines)):
            raise InputError(f"{name_of(path)} has no text")
        for _ in checked_sentences(lines, path) if self._recipe.tokenized else ():
            pass
        return lines


def _require_tokenized(pairs: Pairs) -> None:
    for row, sides in enumerate(zip(pairs.source, pairs.target, strict=True)):
        try:
            checked_words(" ".join(sides))
        except InputError as error:
            raise InputError(f"{pairs.place_of(row)}: {error}") from None


def _links(recipe: Recipe) -> list[str] | None:
    source, target = recipe.corpora[0]
    if not (recipe.alignment and target):
        return None
    require_lines(source)
    require_lines(target)
    read_aligned_corpus(source, target, recipe.alignment)  # while lines keep their numbers
    return list(read_lines(recipe.alignment))
