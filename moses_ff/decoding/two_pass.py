"""Two-pass decoding: a search without the features that read its phrases, and then one with."""

from dataclasses import dataclass

from moses_ff import _engine
from moses_ff.decoding.config import Config
from moses_ff.decoding.loading import Loaded
from moses_ff.files import as_bytes

PHRASES_KEY = "phrases"
SECOND_PASS_TYPES = {t.feature for t in _engine.SCORER_TYPES if t.input_key == PHRASES_KEY}

_FIRST_PASS_NBEST = 100


@dataclass(frozen=True)
class TwoPasses:
    first: _engine.Decoder
    second: _engine.Decoder

    def decode(
        self, request: _engine.Request, cancellation: _engine.Cancellation | None
    ) -> _engine.Translations:
        request.annotate(PHRASES_KEY, as_bytes(first_pass(self.first, request, cancellation)))
        return self.second.decode(request, cancellation)


Engine = _engine.Decoder | TwoPasses


def engine_for(loaded: Loaded, config: Config) -> Engine:
    """It runs a first pass only for a feature that has no file of phrases."""
    whole = loaded.decoder(config, config.features)
    later = [f for f in config.features if f.type in SECOND_PASS_TYPES]
    if all(PHRASES_KEY in feature.settings for feature in later):
        return whole
    first = [f for f in config.features if f not in later and f.kind != "rescorer"]
    return TwoPasses(loaded.decoder(config, first), whole)


def first_pass(
    engine: Engine, request: _engine.Request, cancellation: _engine.Cancellation | None = None
) -> str:
    """The phrases of the best translations, each after a tab."""
    first = request.for_derivations(_FIRST_PASS_NBEST)
    return "\t".join(["", *engine.decode(first, cancellation).target_phrases()])
