"""The way from raw text to what the decoder reads, and back."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from moses_ff.corpus.languages import base_language
from moses_ff.corpus.text import split_words
from moses_ff.corpus.tokenizer import Tokenizer, prefers_curly_apostrophes
from moses_ff.corpus.truecasing import Truecaser
from moses_ff.errors import InputError
from moses_ff.files import StrPath, read_blocks, require_files, write_lines
from moses_ff.text.escaping import SUBWORD_MARK, escape, unescape
from moses_ff.text.subwords import SubwordSplitter, learn_merges

_FILE_NAME = "text-processor.json"
_FORMAT_VERSION = 1


class TextProcessor:
    """Encodes and decodes the lines of one language. Threads may share it.

    >>> processor, _ = TextProcessor.learn(["The cat's on the mat."], "en")
    >>> processor.encode("The dog's out.")
    'the dog &apos;s out .'
    >>> processor.decode("the dog &apos;s out .")
    "The dog's out."
    """

    def __init__(
        self,
        language: str | None,
        truecaser: Truecaser,
        merges: Sequence[str] = (),
        curly_apostrophes: bool = False,
    ) -> None:
        self.language = language
        self._tokenizer = Tokenizer(language)
        self._truecaser = truecaser
        self._merges = merges
        self._subwords = SubwordSplitter(merges) if merges else None
        self._curly_apostrophes = curly_apostrophes

    @classmethod
    def learn(
        cls,
        lines: Iterable[str],
        language: str | None,
        *,
        subwords: int = 0,
        threads: int | None = None,
    ) -> tuple["TextProcessor", list[str]]:
        """Learn casing and up to `subwords` merges; return the processor and `lines` encoded."""
        lines = list(lines)
        language = base_language(language)
        sentences = Tokenizer(language).split_batch(lines, threads)
        truecaser = Truecaser.learn(sentences)
        sentences = list(map(truecaser.truecase, sentences))
        merges = learn_merges(Counter(chain.from_iterable(sentences)), subwords) if subwords else []
        processor = cls(language, truecaser, merges, prefers_curly_apostrophes(lines))
        return processor, list(map(processor._encode_words, sentences))

    def encode(self, line: str) -> str:
        """Tokenise, truecase, split into subwords and escape a raw line."""
        return self._encode_words(self._truecaser.truecase(self._tokenizer.split(line)))

    def encode_batch(self, lines: Iterable[str], *, threads: int | None = None) -> list[str]:
        """`encode` for each line, on several cores if there are many."""
        sentences = self._tokenizer.split_batch(list(lines), threads)
        return [self._encode_words(self._truecaser.truecase(words)) for words in sentences]

    def decode(self, line: str) -> str:
        """Join subwords, unescape, recase and detokenise the decoder's output."""
        # Subwords are joined even if this language has none: unknown source words are copied.
        pieces = (
            unescape(piece.removesuffix(SUBWORD_MARK)) + " " * (not piece.endswith(SUBWORD_MARK))
            for piece in split_words(line)
        )
        words = self._truecaser.recase("".join(pieces).split())
        return self._tokenizer.join(words, curly_apostrophes=self._curly_apostrophes)

    def save(self, folder: StrPath) -> None:
        """Write the processor into `folder`, which is made if need be."""
        settings = {
            "format_version": _FORMAT_VERSION,
            "language": self.language,
            "capitalises": self._truecaser.capitalises,
            "curly_apostrophes": self._curly_apostrophes,
            "spellings": self._truecaser.spellings,
            "merges": self._merges,
        }
        Path(folder).mkdir(parents=True, exist_ok=True)
        write_lines(Path(folder, _FILE_NAME), [json.dumps(settings, ensure_ascii=False, indent=1)])

    @classmethod
    def load(cls, folder: StrPath) -> "TextProcessor":
        """Read what `save` wrote."""
        path = Path(folder, _FILE_NAME)
        require_files(path)
        try:
            settings = json.loads(b"".join(read_blocks(path)))
            if (version := settings["format_version"]) != _FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {version}; this moses-ff reads {_FORMAT_VERSION}"
                )
            truecaser = Truecaser(settings["spellings"], settings["capitalises"])
            language = base_language(settings["language"])
            return cls(language, truecaser, settings["merges"], settings["curly_apostrophes"])
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path} is damaged ({type(error).__name__}: {error})") from None

    def _encode_words(self, words: Sequence[str]) -> str:
        if self._subwords is None:
            return escape(" ".join(words))
        split = self._subwords.split
        return " ".join(f"{SUBWORD_MARK} ".join(map(escape, split(word))) for word in words)
