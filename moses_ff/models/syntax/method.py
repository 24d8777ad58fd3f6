"""The method that describes a gap by the tags of its fillers' head words."""

import os

from moses_ff import _engine
from moses_ff.corpus.aligned import AlignedCorpus
from moses_ff.corpus.size import CorpusSize
from moses_ff.files import StrPath, name_of, read_text
from moses_ff.models.method import FillerMethod
from moses_ff.models.model_file import write_model


class Syntax(FillerMethod):
    name = kind = "syntax"
    keys = "similarity=cosine glue=0"

    def train(self, corpus: AlignedCorpus, output: StrPath, threads: int | None) -> None:
        write_model(output, self.kind, {"tags": _engine.TAGS}, {"encoder": "head tags"})

    def training_bytes(self, size: CorpusSize) -> float:
        return 0

    def model_bytes(self, size: CorpusSize) -> float:
        return 0

    def filler_encoder(
        self, model: _engine.ModelFile, parses: StrPath | None
    ) -> _engine.FillerEncoder:
        assert parses is not None
        return _engine.head_tag_fillers(model, os.fsencode(name_of(parses)), read_text(parses))

    def filler_values(self, model: StrPath | None) -> int:
        return 24  # the tags, padded

    def encoder_bytes(self, size: CorpusSize) -> float:
        return 250 * size.source.words  # the parses
