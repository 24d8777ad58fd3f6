"""The way from raw text in one language to tokenised text, and back."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from moses_ff.arguments import require_list
from moses_ff.corpus.languages import base_language
from moses_ff.files import StrPath
from moses_ff.text.batches import map_lines
from moses_ff.text.conventions import Conventions
from moses_ff.text.format1.codec import Format1Codec
from moses_ff.text.lossless import LosslessCodec
from moses_ff.text.stored import CONVENTIONS, store, stored


class TextProcessor:
    """Encodes and decodes the lines of one language, losing nothing. Threads may share it.

    >>> processor, _ = TextProcessor.learn(["The cat's on the mat."], "en")
    >>> processor.encode("The dog's out.")
    'the dog &apos;s out .'
    >>> processor.decode("the dog &apos;s out .")
    "The dog's out."
    """

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.language: str | None = settings["language"]
        self._settings = settings
        self._codec = (
            Format1Codec(settings)
            if settings.get("format_version") == 1
            else LosslessCodec(Conventions.from_json(settings))
        )

    @classmethod
    def learn(
        cls,
        lines: Iterable[str],
        language: str | None,
        *,
        subwords: int = 0,
        threads: int | None = None,
    ) -> tuple["TextProcessor", list[str]]:
        """Learn spacing, case and up to `subwords` merges. Also returns `lines` encoded."""
        require_list(lines, "lines")
        lines = list(lines)
        processor = cls(Conventions.learn(lines, base_language(language), subwords).as_json())
        return processor, processor.encode_batch(lines, threads=threads)

    def encode(self, line: str) -> str:
        """Tokenise, truecase, split into subwords and escape a raw line."""
        return self._codec.encode(line)

    def encode_batch(self, lines: Iterable[str], *, threads: int | None = None) -> list[str]:
        """`encode` for each line, on several cores if there are many."""
        require_list(lines, "lines")
        return list(map_lines(_encoder, self._settings, list(lines), threads))

    def decode(self, line: str) -> str:
        """The reverse of `encode`, but that accents are composed and a first capital may differ."""
        return self._codec.decode(line)

    def save(self, folder: StrPath) -> None:
        """Write the processor into `folder`, which is made if need be."""
        store(Path(folder, CONVENTIONS), self._settings)

    @classmethod
    def load(cls, folder: StrPath) -> "TextProcessor":
        """Read what `save` wrote."""
        with stored(Path(folder, CONVENTIONS)) as settings:
            return cls(settings)


def _encoder(settings: Mapping[str, Any]) -> Callable[[str], str]:
    return TextProcessor(settings).encode
