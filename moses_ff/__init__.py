"""Hierarchical machine translation with semantic nonterminals.

The names here are the Python API. Each is imported on first use, so that commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from moses_ff.corpus.align import align as align
    from moses_ff.corpus.parse import parse as parse
    from moses_ff.decoding.decoder import Decoder as Decoder
    from moses_ff.decoding.derivation import Derivation as Derivation
    from moses_ff.decoding.first_pass import write_first_pass as write_first_pass
    from moses_ff.decoding.translation import NBest as NBest
    from moses_ff.decoding.translation import Translation as Translation
    from moses_ff.decoration.decorate import decorate as decorate
    from moses_ff.decoration.decorate import strip as strip
    from moses_ff.errors import InputError as InputError
    from moses_ff.feature import Feature as Feature
    from moses_ff.feature import cosine as cosine
    from moses_ff.grammar.extract import extract as extract
    from moses_ff.grammar.filter import filter_table as filter_table
    from moses_ff.grammar.limits import Cutoffs as Cutoffs
    from moses_ff.grammar.limits import Limits as Limits
    from moses_ff.grammar.pack import pack as pack
    from moses_ff.lm import estimate_lm as estimate_lm
    from moses_ff.machine.settings import resources as resources
    from moses_ff.models.autoencoder.embed import embed as embed
    from moses_ff.models.autoencoder.neighbours import neighbours as neighbours
    from moses_ff.models.autoencoder.settings import EmbedSettings as EmbedSettings
    from moses_ff.models.autoencoder.vector_model import VectorModel as VectorModel
    from moses_ff.models.rescorer.scoring import Framing as Framing
    from moses_ff.models.rescorer.settings import RescorerSettings as RescorerSettings
    from moses_ff.models.rescorer.train import train_rescorer as train_rescorer
    from moses_ff.models.trained.method import train_vectors as train_vectors
    from moses_ff.models.trained.settings import TrainedSettings as TrainedSettings
    from moses_ff.moses_checkout import install_feature as install_feature
    from moses_ff.moses_checkout import remove_feature as remove_feature
    from moses_ff.pipeline.add_rescorer import add_rescorer as add_rescorer
    from moses_ff.pipeline.experiment.run import experiment as experiment
    from moses_ff.pipeline.prune import prune as prune
    from moses_ff.pipeline.train import train as train
    from moses_ff.pruning.options import PruneOptions as PruneOptions
    from moses_ff.pruning.similarity import add_similarity as add_similarity
    from moses_ff.system.check import check as check
    from moses_ff.system.explain import explain as explain
    from moses_ff.system.export import export as export
    from moses_ff.system.system import System as System
    from moses_ff.tuning.compare import compare as compare
    from moses_ff.tuning.rescore import rescore as rescore
    from moses_ff.tuning.settings import TuneSettings as TuneSettings
    from moses_ff.tuning.tune import tune as tune

_NAMES = {
    "corpus.align": ("align",),
    "corpus.parse": ("parse",),
    "decoding.decoder": ("Decoder",),
    "decoding.derivation": ("Derivation",),
    "decoding.first_pass": ("write_first_pass",),
    "decoding.translation": ("NBest", "Translation"),
    "errors": ("InputError",),
    "feature": ("Feature", "cosine"),
    "grammar.extract": ("extract",),
    "grammar.filter": ("filter_table",),
    "grammar.limits": ("Cutoffs", "Limits"),
    "grammar.pack": ("pack",),
    "lm": ("estimate_lm",),
    "machine.settings": ("resources",),
    "moses_checkout": ("install_feature", "remove_feature"),
    "system.check": ("check",),
    "pipeline.experiment.run": ("experiment",),
    "system.explain": ("explain",),
    "system.export": ("export",),
    "pipeline.prune": ("prune",),
    "system.system": ("System",),
    "pipeline.train": ("train",),
    "pruning.options": ("PruneOptions",),
    "pruning.similarity": ("add_similarity",),
    "tuning.compare": ("compare",),
    "tuning.settings": ("TuneSettings",),
    "tuning.tune": ("tune",),
    "decoration.decorate": ("decorate", "strip"),
    "models.autoencoder.embed": ("embed",),
    "models.autoencoder.vector_model": ("VectorModel",),
    "models.autoencoder.neighbours": ("neighbours",),
    "models.autoencoder.settings": ("EmbedSettings",),
    "models.trained.settings": ("TrainedSettings",),
    "models.trained.method": ("train_vectors",),
    "models.rescorer.scoring": ("Framing",),
    "models.rescorer.settings": ("RescorerSettings",),
    "models.rescorer.train": ("train_rescorer",),
    "pipeline.add_rescorer": ("add_rescorer",),
    "tuning.rescore": ("rescore",),
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
