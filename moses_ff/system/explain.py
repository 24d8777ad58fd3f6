"""Explains a trained system's translation of a sentence."""

from copy import copy

from moses_ff.decoding.feature_specs import FeatureSpec
from moses_ff.models.registry import method_of
from moses_ff.system.explaining.explanation import Explanation, checked_tokens, explain_pieces
from moses_ff.system.system import System


def explain(system: System, sentence: str) -> Explanation:
    """The rules behind the translation, with what the semantic feature made of each."""
    decoder = system.decoder
    encoded = " ".join(each.encoded for each in system.read_line(sentence).sentences)
    tokens = checked_tokens(encoded)
    semantic = [feature for feature in decoder.features if feature.reads_vectors]
    weights = [weight for feature in semantic for weight in decoder.weights[feature.name]]
    methods = {feature.name: method_of(feature.path) for feature in semantic}
    first = methods[semantic[0].name] if semantic else None
    explain_gap = first.gap_explainer(semantic[0].path) if first else None
    listing = [feature for feature in semantic if methods[feature.name].lists_scores]
    rescorers = [feature for feature in decoder.features if feature.kind == "rescorer"]

    def without(features: list[FeatureSpec]) -> str | None:
        other = copy(system)
        other.decoder = decoder.with_weights({each.name: [0] * each.size for each in features})
        return other.translate(sentence) if features else None

    best = system.nbest(sentence, 1)[0]
    return Explanation(
        sentence,
        best.text,
        without(semantic),
        weights[0] if len(weights) == 1 else None,
        explain_pieces(decoder, best.derivation, tokens, listing, explain_gap),
        first.reading_guide(weights) if first else "",
        without(rescorers),
    )
