"""The least memory that a whole `train` takes, or `prune` of a system.

They are judged before their first step, so rules and n-grams are estimated from a glimpse.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from moses_ff.corpus.align import alignment_needs
from moses_ff.corpus.aligned import MAX_SENTENCE_LENGTH
from moses_ff.corpus.size import CorpusSize
from moses_ff.decoding.ini import Ini
from moses_ff.decoration.needs import decorating_needs
from moses_ff.files import read_lines
from moses_ff.grammar.extraction import extraction_needs
from moses_ff.grammar.inputs import Inputs
from moses_ff.grammar.limits import Cutoffs, Limits
from moses_ff.grammar.occurrences import Occurrences
from moses_ff.grammar.text_table import estimated_rules
from moses_ff.lm.needs import ModelSize, loaded_model_bytes
from moses_ff.lm.ngrams import number_words
from moses_ff.machine.memory import MB, Needs, beside, library_bytes
from moses_ff.models.method import Method
from moses_ff.models.registry import METHODS
from moses_ff.models.rescorer.settings import rescorer_needs
from moses_ff.pipeline.glimpse import Glimpse, Split, evenly, rough_tokens
from moses_ff.pipeline.recipe import Recipe
from moses_ff.pipeline.steps.rule_tables import cutoffs_for
from moses_ff.pipeline.texts import Texts
from moses_ff.pruning.needs import learning_library, pruning_needs
from moses_ff.pruning.options import PruneOptions
from moses_ff.pruning.prune import families_needed
from moses_ff.storage.description import Description
from moses_ff.system import layout
from moses_ff.text.words import split_words
from moses_ff.tuning.needs import VECTOR_FILE_FACTOR, DevSize, models_bytes, tuning_needs
from moses_ff.tuning.settings import TuneSettings

LEFT_OVER_BYTES = 8 * MB  # that earlier steps leave in Python's own heap

_TOKENIZER_BYTES = 12 * MB
_RESCORER_BYTES = 60 * MB  # the model, and what its training leaves
_SUBWORDS_A_WORD = 1.5
_RULES_AN_OCCURRENCE, _CUT_RULES_AN_OCCURRENCE = 0.5, 0.05
_MOST_HELD_OUT, _HELD_OUT_SHARE = 1000, 0.1


@dataclass(frozen=True)
class CorpusSteps:
    """The needs of the steps that read an aligned corpus, with that of the corpus itself."""

    size: CorpusSize
    occurrences: Occurrences
    cutoffs: Cutoffs

    @property
    def rules(self) -> float:
        share = _CUT_RULES_AN_OCCURRENCE if self.cutoffs.by_count else _RULES_AN_OCCURRENCE
        return share * self.occurrences.wanted

    def extracting(self) -> Needs:
        return self._with_corpus(extraction_needs(self.size, self.occurrences, self.cutoffs))

    def training(self, method: Method) -> Needs:
        return self._with_corpus(method.training_needs(self.size))

    def decorating(self, method: Method, *, shuffle: bool = False) -> Needs:
        total = self.occurrences.total
        return self._with_corpus(
            decorating_needs(method, self.size, total, self.rules, shuffle=shuffle)
        )

    def pruning(self, options: PruneOptions, entries: float, dev: DevSize, models: float) -> Needs:
        families, total = families_needed(options), self.occurrences.total
        learns_from = dev if options.learns else None
        return pruning_needs(options, families, entries, self.size, total, learns_from, models)

    def loaded_vectors(self, method: Method) -> float:
        return VECTOR_FILE_FACTOR * method.model_bytes(self.size)

    def _with_corpus(self, needs: Needs) -> Needs:
        return beside(self.size.bytes_at(word=9, type=100), needs)


def train_needs(recipe: Recipe, texts: Texts) -> Needs:
    split = split_words if recipe.tokenized else rough_tokens
    stretch = _SUBWORDS_A_WORD if recipe.subwords else 1
    training = texts.training
    rows = zip(training.source, training.target, *filter(None, [texts.links]), strict=False)
    glimpse = Glimpse.of(rows, recipe.max_length, split, stretch)
    size = glimpse.size
    cutoffs = recipe.cutoffs or cutoffs_for(size.source.words)
    steps = CorpusSteps(size, glimpse.occurrences(recipe.limits), cutoffs)
    needs = {"preparing the text": size.bytes_at(word=20, type=400) + 500 * size.sentences}
    needs |= steps.extracting()
    if not texts.links:
        needs |= alignment_needs(size)

    # A model of the target text may stand in for the user's, or beside it.
    own = filter(None, [training.target, texts.monolingual])
    estimated = [model_size(lines, recipe.lm_order, split, stretch) for lines in own]
    needs |= greatest(each.needs() for each in estimated)
    models = sum(each.binary_bytes for each in estimated)
    models += sum(loaded_model_bytes(path) or 0 for path in recipe.lm)

    kept = LEFT_OVER_BYTES
    if recipe.semantic:
        method = METHODS[recipe.method]
        needs |= {**steps.training(method), **steps.decorating(method)}
        models += steps.loaded_vectors(method)
        kept += method.library_bytes()
    if texts.dev:
        dev = DevSize.of(int(stretch * len(split(line))) for line in texts.dev.source)
    else:
        dev = DevSize(min(_MOST_HELD_OUT, _HELD_OUT_SHARE * size.sentences), size.source.longest)
    needs["tuning"] = models + dev.tuning_bytes(recipe.tuning)

    if not recipe.tokenized:
        languages = {training.source_language, training.target_language}
        kept += _TOKENIZER_BYTES + ("zh" in languages) * library_bytes("jieba")
    return beside(kept, with_rescorer_needs(needs, size) if recipe.rescorer else needs)


def system_pruning_needs(
    system: Path, facts: Description, ini: Ini, options: PruneOptions
) -> Needs:
    """`options` name the system's own dev set."""
    steps = _steps_of(system, facts)
    dev = DevSize.of_lines(read_lines(options.dev) if options.dev else [])
    models = models_bytes(ini.model_files())
    needs = dict(steps.pruning(options, estimated_rules(system / layout.TABLE), dev, models))
    if options.dev:
        tuning = tuning_needs(ini, read_lines(options.dev), TuneSettings())
        needs |= beside(options.learns * learning_library(), tuning)
    return beside(LEFT_OVER_BYTES, needs | _as_tuned_needs(steps, facts))


def added_rescorer_needs(system: Path, facts: Description, ini: Ini) -> Needs:
    steps = _steps_of(system, facts)
    tuning = tuning_needs(ini, read_lines(system / layout.DEV_SOURCE), TuneSettings())
    needs = with_rescorer_needs({**tuning, **_as_tuned_needs(steps, facts)}, steps.size)
    return beside(LEFT_OVER_BYTES, needs)


def with_rescorer_needs(needs: Needs, size: CorpusSize) -> Needs:
    """PyTorch stays loaded, for all that comes after."""
    return {**beside(library_bytes("torch") + _RESCORER_BYTES, needs), **rescorer_needs(size)}


def _steps_of(system: Path, facts: Description) -> CorpusSteps:
    rows = zip(*(read_lines(system / name) for name in layout.ALIGNED), strict=False)
    return steps_on(rows, Limits(**facts.get("limits", {})))


def _as_tuned_needs(steps: CorpusSteps, facts: Description) -> dict[str, float]:
    """The table is made again without any pairs that were held out."""
    if layout.HELD_OUT_ROWS not in facts["files"]:
        return {}
    decorates = layout.VECTORS in facts["files"]
    decorating = steps.decorating(METHODS[facts["method"]]) if decorates else {}
    return {**steps.extracting(), **decorating}


def steps_on(
    rows: Iterable[Sequence[str]],
    limits: Limits,
    *,
    cuts: bool = True,
    inputs: Inputs | None = None,
    split: Split = split_words,
) -> CorpusSteps:
    """A row has a source, a target and perhaps their links."""
    glimpse = Glimpse.of(rows, MAX_SENTENCE_LENGTH, split)
    cutoffs = cutoffs_for(glimpse.size.source.words) if cuts else Cutoffs()
    return CorpusSteps(glimpse.size, glimpse.occurrences(limits, inputs), cutoffs)


def model_size(
    lines: Iterable[str], order: int, split: Split = split_words, stretch: float = 1
) -> ModelSize:
    chosen, scale = evenly([line] for line in lines)
    return ModelSize.of(number_words(split(row[0]) for row in chosen)[1], order, scale * stretch)


def greatest(several: Iterable[Needs]) -> dict[str, float]:
    """For each step, the most that any of them needs."""
    found: dict[str, float] = {}
    for needs in several:
        found |= {step: max(need, found.get(step, 0)) for step, need in needs.items()}
    return found
