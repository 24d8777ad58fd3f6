"""The trained method."""

from dataclasses import dataclass, field
from pathlib import Path

from moses_ff import _engine
from moses_ff.corpus.aligned import AlignedCorpus, read_aligned_corpus
from moses_ff.corpus.size import CorpusSize
from moses_ff.files import StrPath
from moses_ff.machine.memory import MB
from moses_ff.models.method import RuleMethod
from moses_ff.models.model_file import open_model, require_model_output, write_model
from moses_ff.models.trained.settings import TrainedSettings


@dataclass(frozen=True)
class Trained(RuleMethod):
    settings: TrainedSettings = field(default_factory=TrainedSettings)

    name = kind = "trained"
    keys = "similarity=dot"

    def features(self, model: StrPath | None = None) -> dict[str, str]:
        """Models of the first release lack the target context."""
        lacks = (
            model and Path(model).exists() and not open_model(model).has_section("context/words")
        )
        return super().features() | ({} if lacks else {"SemTarget": "SemanticContext"})

    def train(self, corpus: AlignedCorpus, output: StrPath, threads: int | None) -> None:
        from moses_ff.models.trained.training import train_network

        write_model(output, self.kind, *train_network(corpus, self.settings, threads))

    def training_bytes(self, size: CorpusSize) -> float:
        """The constants are fitted to five language pairs."""
        settings, sample = self.settings, self._sample(size)
        widths = settings.layers * settings.width + settings.span_width + settings.context_width
        network = 85_000 * widths
        indexing = sample.bytes_at(word=100, type=300)
        learning = sample.bytes_at(word=50, type=200) + 5 * self.model_bytes(size)
        return network + max(indexing, learning)

    def model_bytes(self, size: CorpusSize) -> float:
        a_type = 3 * self.settings.embedding + 3 * self.settings.dimension
        return MB + self._sample(size).bytes_at(word=2, type=a_type)

    def decoration(
        self, model: _engine.ModelFile, corpus: _engine.Corpus, *, stores: bool
    ) -> _engine.Decoration:
        return _engine.TrainedDecoration(model, corpus, stores=stores)

    def _sample(self, size: CorpusSize) -> CorpusSize:
        return size.at_most(self.settings.sampled_share(size.source.words))


def train_vectors(
    source: StrPath,
    target: StrPath,
    alignment: StrPath,
    output: StrPath,
    *,
    settings: TrainedSettings | None = None,
    threads: int | None = None,
) -> None:
    """Write a model for the trained method. It depends on the settings, and not on the threads."""
    require_model_output(output, [source, target, alignment])
    corpus = read_aligned_corpus(source, target, alignment)
    method = Trained(settings or TrainedSettings())
    with method.budgeted(lambda: CorpusSize.of(corpus)):
        method.train(corpus, output, threads)
