"""Explains a trained system's translation of a sentence."""

from moses_ff.corpus.text import split_words
from moses_ff.explaining.explanation import Explanation, explain_pieces
from moses_ff.explaining.neighbours import PhraseIndex
from moses_ff.pipeline import layout
from moses_ff.pipeline.system import System
from moses_ff.vectors.model import VectorModel


def explain(system: System, sentence: str) -> Explanation:
    """The rules behind the translation, with what the semantic feature made of each gap."""
    decoder, encoded = system.decoder, system.source_text.encode(sentence)
    semantic = [feature for feature in decoder.features if feature.kind == "semantic"]
    model = VectorModel(semantic[0].path) if semantic else None
    index = PhraseIndex(system.folder / layout.SOURCE_TEXT, model) if model else None
    pieces = explain_pieces(decoder, split_words(encoded), model, index)
    without = decoder.with_weights({feature.name: [0] for feature in semantic})
    return Explanation(
        sentence,
        system.translate(sentence),
        system.target_text.decode(without.translate(encoded).text) if semantic else None,
        sum(decoder.weights[feature.name][0] for feature in semantic),
        pieces,
    )
