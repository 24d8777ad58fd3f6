"""The memory that training takes. The constants are fitted to four language pairs."""

from moses_ff.corpus.size import CorpusSize
from moses_ff.machine.memory import MB
from moses_ff.models.autoencoder.settings import EmbedSettings

PROJECTION_SENTENCES, BILINGUAL_SENTENCES = 50_000, 200_000  # the most that these learn from


def training_bytes(size: CorpusSize, settings: EmbedSettings) -> float:
    sample = size.at_most(settings.max_sentences / size.sentences)
    projected = sample.at_most(PROJECTION_SENTENCES / sample.sentences)
    phrase_pairs = projected.bytes_at(word=130, type=0) + min(55 * MB, 600 * size.words)
    need = 15 * MB + sample.bytes_at(word=25, type=150)
    need += max(language_bytes(sample, settings), phrase_pairs)
    if settings.encoder == "brae":
        need += sample.at_most(BILINGUAL_SENTENCES / sample.sentences).bytes_at(word=450, type=0)
    return need


def language_bytes(size: CorpusSize, settings: EmbedSettings) -> float:
    """What the thread that trains one language's autoencoder holds."""
    return 10 * MB + size.bytes_at(word=25, type=300 + 4 * settings.dimension)
