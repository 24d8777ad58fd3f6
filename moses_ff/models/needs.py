"""The least memory that training vectors takes, and decorating with them."""

from moses_ff.corpus.size import CorpusSize
from moses_ff.grammar.packed import STREAMING_BYTES
from moses_ff.machine.memory import MB, Needs, library_bytes
from moses_ff.models.settings import EmbedSettings, TrainedSettings

Settings = EmbedSettings | TrainedSettings

OCCURRENCES_A_BLOCK = 150_000
BLOCK_BYTES = 200 * OCCURRENCES_A_BLOCK
USABLE_SHARE = 0.8  # of what is left, for an index or sums
MOST_READINGS = 100  # of the corpus. A budget that would take more is too small
PROJECTION_SENTENCES, BILINGUAL_SENTENCES = 50_000, 200_000  # the most that these learn from

_ENTRY_BYTES = 32
_FILLERS_AN_OCCURRENCE = 0.2
_SUM_BYTES = 100  # for each rule, beside 8 for each value of each gap
_USUAL_GAPS = 1.7
_RULES_A_CHUNK = 16_000
_SHUFFLED_RULES, _SHUFFLED_TRAINED_RULES = 200_000, 1_000_000  # at most, in all shapes' samples
_SHUFFLED_RULE_BYTES = 240
_PARSE_BYTES_A_WORD = 250
_SYNTAX_VALUES = 24


def library_of(settings: Settings | None) -> int:
    """What training these vectors imports."""
    if settings is None:
        return 0
    return library_bytes("gensim" if isinstance(settings, EmbedSettings) else "scipy.sparse")


def model_file_bytes(size: CorpusSize, settings: Settings | None) -> float:
    if settings is None:
        return 0
    if isinstance(settings, EmbedSettings):
        return 2 * MB + size.bytes_at(word=0, type=2 * settings.dimension)
    sample = size.at_most(settings.max_words / size.source.words)
    return MB + sample.bytes_at(word=2, type=2 * settings.embedding + 3 * settings.dimension)


def training_needs(size: CorpusSize, settings: Settings | None) -> Needs:
    """Beside the corpus and `library_of`. The constants are fitted to four language pairs."""
    if settings is None:
        need = 0.0
    elif isinstance(settings, TrainedSettings):
        sample = size.at_most(settings.max_words / size.source.words)
        tables = 5 * model_file_bytes(size, settings)
        network = 80_000 * settings.layers * max(settings.width, settings.span_width)
        need = network + max(
            sample.bytes_at(word=100, type=300), sample.bytes_at(word=50, type=200) + tables
        )
    else:
        sample = size.at_most(settings.max_sentences / size.sentences)
        projected = sample.at_most(PROJECTION_SENTENCES / sample.sentences)
        phrase_pairs = projected.bytes_at(word=130, type=0) + min(55 * MB, 600 * size.words)
        need = 15 * MB + sample.bytes_at(word=25, type=150)
        need += max(language_bytes(sample, settings), phrase_pairs)
        if settings.encoder == "brae":
            need += sample.at_most(BILINGUAL_SENTENCES / sample.sentences).bytes_at(
                word=450, type=0
            )
    return {"training vectors": need + size.bytes_at(word=6, type=0)}


def language_bytes(size: CorpusSize, settings: EmbedSettings) -> float:
    """What the thread that trains one language's autoencoder holds."""
    return 10 * MB + size.bytes_at(word=25, type=300 + 4 * settings.dimension)


def index_bytes(occurrences: float, values: int) -> float:
    return occurrences * (_ENTRY_BYTES + 2 * values * _FILLERS_AN_OCCURRENCE)


def sums_bytes(rules: float, values: int) -> float:
    return rules * (_SUM_BYTES + 8 * values * _USUAL_GAPS)


def loaded_corpus_bytes(size: CorpusSize) -> float:
    return size.bytes_at(word=22, type=150)


def decorating_needs(
    size: CorpusSize,
    occurrences: float,
    rules: float,
    method: str,
    model_bytes: float,
    *,
    dimension: int = EmbedSettings().dimension,
    shuffle: bool = False,
) -> Needs:
    """`rules` is 0 for a table that can be read only once."""
    need = STREAMING_BYTES + loaded_corpus_bytes(size) + 2 * model_bytes
    if shuffle:
        most = _SHUFFLED_TRAINED_RULES if method == "trained" else _SHUFFLED_RULES
        need += min(rules, most) * _SHUFFLED_RULE_BYTES
    if method == "trained":
        return {"decorating": need}

    values = _SYNTAX_VALUES if method == "syntax" else 2 * dimension
    fillers = index_bytes(occurrences, values) + min(BLOCK_BYTES, 200 * occurrences)
    if rules and method != "median":
        at_once = rules if shuffle else max(rules / MOST_READINGS, min(rules, _RULES_A_CHUNK))
        fillers = min(fillers, sums_bytes(at_once, values) / USABLE_SHARE)
    parses = size.source.words * _PARSE_BYTES_A_WORD * (method == "syntax")
    return {f"decorating by --method {method}": need + parses + fillers}
