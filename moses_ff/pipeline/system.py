"""A trained system, which translates raw text."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from moses_ff.corpus.preprocessing import TextProcessor
from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.ini import Ini
from moses_ff.decoding.translation import Translation
from moses_ff.files import StrPath
from moses_ff.pipeline import layout
from moses_ff.text.escaping import TokenizedText


class System:
    """The folder that `train` wrote, loaded. Any number of threads may use it.

    A system trained on tokenised text takes and gives tokenised text.
    """

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        tokenized = layout.read_description(self.folder)["tokenized"]
        ini = replace(Ini.read(self.folder / layout.INI), tries_working_directory=False)
        self.decoder = Decoder(ini).with_search(xml_input="pass-through")
        self.source_text, self.target_text = (
            TokenizedText() if tokenized else TextProcessor.load(self.folder / side)
            for side in ("source", "target")
        )

    def translate(self, sentence: str) -> str:
        return self.nbest(sentence, 1)[0].text

    def translate_batch(self, sentences: Iterable[str], *, threads: int | None = None) -> list[str]:
        return list(self.translate_stream(sentences, threads=threads))

    def translate_stream(
        self, sentences: Iterable[str], *, threads: int | None = None
    ) -> Iterator[str]:
        """One translation for each sentence, in order, as soon as it is ready."""
        encoded = map(self.source_text.encode, sentences)
        with closing(
            self.decoder.nbest_batch(encoded, 1, derivations=False, threads=threads)
        ) as found:
            for best in found:
                yield self.target_text.decode(best.texts[0])

    def nbest(self, sentence: str, size: int, *, distinct: bool = True) -> list[Translation]:
        """The best translations. Their derivations and alignments count the decoder's tokens."""
        found = self.decoder.nbest(self.source_text.encode(sentence), size, distinct=distinct)
        return [replace(each, text=self.target_text.decode(each.text)) for each in found]
