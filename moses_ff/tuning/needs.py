"""The memory that decoding a dev set takes, and the share of a budget that its rules may have."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from moses_ff.decoding.decoder import MAX_PIECE_LENGTH, Decoder
from moses_ff.decoding.ini import Ini
from moses_ff.files import StrPath, read_blocks
from moses_ff.grammar.packed import STREAMING_BYTES, is_packed
from moses_ff.lm.needs import loaded_model_bytes
from moses_ff.machine.memory import MB, Needs, has_budget, library_bytes, memory_left
from moses_ff.machine.parallel import thread_count
from moses_ff.tuning.settings import TuneSettings

VECTOR_FILE_FACTOR = 2  # a model's file is mapped, and most of it copied

_DECODER_BYTES = 14 * MB  # with the fewest rules kept
_CHART_BYTES_A_WORD, _CHART_BYTES_A_POP = 170_000, 1500
_LISTS_A_RUN = 7  # later lists bring little that is new
_CANDIDATE_BYTES, _FEATURE_BYTES = 110, 8
_USUAL_FEATURES = 14
_PACK_BYTES = 3 * MB  # its words. The rules are read in place
_RULE_MEGABYTES = (2, 3000)  # the least and the most


@dataclass(frozen=True)
class DevSize:
    sentences: float
    longest: float  # in words

    @classmethod
    def of(cls, lengths: Iterable[int]) -> "DevSize":
        each = list(lengths)
        return cls(len(each), max(each, default=0))

    @classmethod
    def of_lines(cls, lines: Iterable[str]) -> "DevSize":
        return cls.of(len(line.split()) for line in lines)

    def chart_bytes(self, pop_limit: int) -> float:
        """What each thread needs."""
        words = min(self.longest, MAX_PIECE_LENGTH) + 2
        return words * (_CHART_BYTES_A_WORD + _CHART_BYTES_A_POP * pop_limit)

    def decoding_bytes(self, pop_limit: int) -> float:
        return _DECODER_BYTES + self.chart_bytes(pop_limit)

    def pool_bytes(self, settings: TuneSettings, features: int = _USUAL_FEATURES) -> float:
        lists = min(_LISTS_A_RUN, settings.max_iterations + 3) + (settings.runs > 1)
        candidates = self.sentences * settings.nbest * lists
        return candidates * (_CANDIDATE_BYTES + _FEATURE_BYTES * features)

    def tuning_bytes(self, settings: TuneSettings, features: int = _USUAL_FEATURES) -> float:
        library = library_bytes("scipy.optimize") if settings.optimizer == "expected" else 0
        return (
            library + self.decoding_bytes(settings.pop_limit) + self.pool_bytes(settings, features)
        )


def models_bytes(files: Sequence[StrPath]) -> float:
    """What a decoder holds once it has loaded the files that its moses.ini names."""

    def bytes_of(path: StrPath) -> float:
        if is_packed(path):
            return _PACK_BYTES
        if (model := loaded_model_bytes(path)) is not None:
            return model
        size = Path(path).stat().st_size
        if b"|||" in next(read_blocks(path), b""):  # a text table, which is packed as it loads
            return min(STREAMING_BYTES, 10 * size)
        return VECTOR_FILE_FACTOR * size

    return sum(bytes_of(path) for path in files if Path(path).is_file())


def tuning_needs(ini: Ini, sources: Iterable[str], settings: TuneSettings) -> Needs:
    """Before the decoder is loaded."""
    dev = DevSize.of_lines(sources)
    return {"tuning": models_bytes(ini.model_files()) + dev.tuning_bytes(settings)}


def fitted(
    decoder: Decoder, pop_limit: int, dev: DevSize, threads: int | None, reserved: float = 0
) -> tuple[Decoder, int]:
    """A decoder with what room for rules can be spared, and the threads to use it on.

    `reserved` is what the caller will gather meanwhile.
    """
    chart = dev.chart_bytes(pop_limit)
    threads = thread_count(threads, 2 * chart + _DECODER_BYTES, reserved)
    least, most = _RULE_MEGABYTES
    # A full store stays while threads use it, beside the next one.
    spare = min(most, int((memory_left() - reserved - threads * chart - _DECODER_BYTES) / 3 / MB))
    megabytes = max(spare, least if has_budget() else decoder.search.rule_memory_mb)
    return decoder.with_search(pop_limit=pop_limit, rule_memory_mb=megabytes), threads
