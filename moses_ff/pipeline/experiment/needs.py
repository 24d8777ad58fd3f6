"""The least memory that a whole experiment takes."""

from collections.abc import Iterable, Iterator

from moses_ff.corpus.align import alignment_needs
from moses_ff.files import read_lines
from moses_ff.grammar.inputs import Inputs
from moses_ff.grammar.text_table import estimated_rules
from moses_ff.lm.needs import loaded_model_bytes
from moses_ff.machine.memory import Needs, beside
from moses_ff.models.autoencoder.method import bilingual
from moses_ff.models.method import Method
from moses_ff.pipeline.experiment.config import Experiment, Variant
from moses_ff.pipeline.experiment.held_out import HeldOut
from moses_ff.pipeline.glimpse import rough_tokens
from moses_ff.pipeline.needs import (
    LEFT_OVER_BYTES,
    greatest,
    model_size,
    steps_on,
    with_rescorer_needs,
)
from moses_ff.pipeline.texts import Texts
from moses_ff.pruning.needs import learning_library
from moses_ff.pruning.prune import families_needed
from moses_ff.text.words import split_words
from moses_ff.tuning.needs import DevSize
from moses_ff.tuning.settings import TuneSettings


def experiment_needs(
    planned: Experiment, systems: Iterable[str], texts: Texts, dev_set: HeldOut, test_set: HeldOut
) -> Needs:
    """Of the `systems` that will be run."""
    data, settings, training = planned.data, planned.settings, texts.training
    variants = [planned.systems[name] for name in systems]
    split = split_words if data.tokenized else rough_tokens
    links = [read_lines(data.alignment)] if data.alignment else []
    rows = list(zip(training.source, training.target, *links, strict=False))
    # Raw text has no tokens yet to filter by.
    inputs = Inputs.read([data.dev_source, data.test_source] * data.tokenized)
    filtered = steps_on(rows, planned.limits, cuts=settings.cutoffs, inputs=inputs, split=split)
    whole = steps_on(rows, planned.limits, cuts=settings.cutoffs, split=split)
    needs: list[Needs] = []
    if not data.alignment:
        needs.append(alignment_needs(whole.size))
    if data.lm:
        model = loaded_model_bytes(data.lm) or 0
    else:
        estimated = model_size(training.target, settings.lm_order, split)
        model = estimated.binary_bytes
        needs.append(estimated.needs())
    if not data.table:
        needs.append(beside(inputs.matcher_bytes if inputs else 0, filtered.extracting()))

    dev, test = (DevSize.of(map(len, map(split, each.sources))) for each in (dev_set, test_set))
    tuning, testing = dev.tuning_bytes(TuneSettings()), test.decoding_bytes(settings.pop_limit)
    entries = estimated_rules(data.table) if data.table else whole.rules
    for variant in variants:
        needs += map(whole.training, _vectors_of(variant))
        loaded = model + max(map(whole.loaded_vectors, _vectors_of(variant)), default=0)
        needs.append({"tuning": loaded + tuning, "testing": loaded + testing})
        if variant.vectors:
            needs.append(filtered.decorating(variant.vectors, shuffle=variant.shuffle))
        if variant.prune:
            needs.append(whole.pruning(variant.pruning, entries, dev, model))
        if variant.prune and not data.table:
            needs.append(whole.extracting())

    libraries = {each.library_bytes() for variant in variants for each in _vectors_of(variant)}
    libraries |= {learning_library() for variant in variants if variant.prune == "classifier"}
    most: Needs = greatest(needs)
    if any(variant.rescorer for variant in variants):
        most = with_rescorer_needs(most, whole.size)
    return beside(LEFT_OVER_BYTES + sum(libraries), most)


def _vectors_of(variant: Variant) -> Iterator[Method]:
    compares = variant.prune and "similarity" in families_needed(variant.pruning)
    if variant.similarity or compares:
        yield bilingual(variant.similarity)
    if variant.vectors:
        yield variant.vectors
