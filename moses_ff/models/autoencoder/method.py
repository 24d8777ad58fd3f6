"""The published methods, which pool the autoencoder's vectors of a gap's fillers."""

from dataclasses import dataclass, field, replace

from moses_ff import _engine
from moses_ff.corpus.aligned import AlignedCorpus
from moses_ff.corpus.size import CorpusSize
from moses_ff.files import StrPath
from moses_ff.machine.memory import MB, library_bytes
from moses_ff.models.autoencoder.needs import training_bytes
from moses_ff.models.autoencoder.neighbours import PhraseIndex
from moses_ff.models.autoencoder.settings import ENCODERS, KIND, EmbedSettings
from moses_ff.models.autoencoder.vector_model import VectorModel
from moses_ff.models.method import FillerMethod, GapExplainer, Method
from moses_ff.models.model_file import SIDES


@dataclass(frozen=True)
class Mean(FillerMethod):
    settings: EmbedSettings = field(default_factory=EmbedSettings)

    name = "mean"
    kind = KIND
    keys = "side=source similarity=cosine glue=0"
    encoders = ENCODERS

    def with_encoder(self, encoder: str) -> Method:
        """With that encoder's own default dimension."""
        return replace(self, settings=replace(self.settings, encoder=encoder, dimension=0))

    def train(self, corpus: AlignedCorpus, output: StrPath, threads: int | None) -> None:
        from moses_ff.models.autoencoder.training import train_on_corpus

        train_on_corpus(corpus, output, self.settings, threads)

    def training_bytes(self, size: CorpusSize) -> float:
        return training_bytes(size, self.settings)

    def model_bytes(self, size: CorpusSize) -> float:
        return 2 * MB + size.bytes_at(word=0, type=2 * self.settings.dimension)

    def library_bytes(self) -> int:
        return library_bytes("gensim")

    def filler_encoder(
        self, model: _engine.ModelFile, parses: StrPath | None
    ) -> _engine.FillerEncoder:
        return _engine.phrase_fillers(model)

    def filler_values(self, model: StrPath | None) -> int:
        return len(SIDES) * (VectorModel(model) if model else self.settings).dimension

    def gap_explainer(self, model: StrPath) -> GapExplainer:
        return PhraseIndex(VectorModel(model)).gap_fit


class Median(Mean):
    name = "median"
    keys = "side=source similarity=euclidean glue=0"
    pools_by_median = True


def bilingual(dimension: int = 0, seed: int = 1) -> Method:
    """Trains the model that `add_similarity` and pruning by similarity read."""
    return Mean(EmbedSettings("brae", dimension, seed=seed))
