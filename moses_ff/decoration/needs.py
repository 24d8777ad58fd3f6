"""The least memory that decorating takes."""

from pathlib import Path

from moses_ff.corpus.size import CorpusSize
from moses_ff.files import StrPath
from moses_ff.grammar.packed import STREAMING_BYTES
from moses_ff.machine.memory import Needs
from moses_ff.models.method import FillerMethod, Method

OCCURRENCES_A_BLOCK = 150_000
BLOCK_BYTES = 200 * OCCURRENCES_A_BLOCK
USABLE_SHARE = 0.8  # of what is left, for an index or sums
MOST_READINGS = 100  # of the corpus. A budget that would take more is too small

_ENTRY_BYTES = 32
_FILLERS_AN_OCCURRENCE = 0.2
_SUM_BYTES = 100  # for each rule, beside 8 for each value of each gap
_USUAL_GAPS = 1.7
_RULES_A_CHUNK = 16_000
_SHUFFLED_RULE_BYTES = 240


def index_bytes(occurrences: float, values: int) -> float:
    return occurrences * (_ENTRY_BYTES + 2 * values * _FILLERS_AN_OCCURRENCE)


def sums_bytes(rules: float, values: int) -> float:
    return rules * (_SUM_BYTES + 8 * values * _USUAL_GAPS)


def decorating_needs(
    method: Method,
    size: CorpusSize,
    occurrences: float,
    rules: float,
    *,
    model: StrPath | None = None,
    shuffle: bool = False,
) -> Needs:
    """`rules` is 0 for a table that can be read only once. The `model` may not exist yet."""
    model_bytes = Path(model).stat().st_size if model else method.model_bytes(size)
    need = STREAMING_BYTES + size.bytes_at(word=22, type=150) + 2 * model_bytes
    if shuffle:
        need += min(rules, method.most_shuffled_rules) * _SHUFFLED_RULE_BYTES
    if not isinstance(method, FillerMethod):
        return {"decorating": need}

    values = method.filler_values(model)
    fillers = index_bytes(occurrences, values) + min(BLOCK_BYTES, 200 * occurrences)
    if rules and not method.pools_by_median:
        at_once = rules if shuffle else max(rules / MOST_READINGS, min(rules, _RULES_A_CHUNK))
        fillers = min(fillers, sums_bytes(at_once, values) / USABLE_SHARE)
    return {f"decorating by --method {method.name}": need + method.encoder_bytes(size) + fillers}
