"""The least memory that a whole experiment takes."""

from collections.abc import Iterable, Iterator

from moses_ff.corpus.align import alignment_needs
from moses_ff.files import read_lines
from moses_ff.grammar.inputs import Inputs
from moses_ff.grammar.limits import Limits
from moses_ff.grammar.text_table import estimated_rules
from moses_ff.lm.needs import loaded_model_bytes
from moses_ff.machine.memory import Needs, beside
from moses_ff.models.needs import Settings, library_of
from moses_ff.models.settings import EmbedSettings, settings_for
from moses_ff.pipeline.experiment.config import Experiment, Variant
from moses_ff.pipeline.needs import LEFT_OVER_BYTES, greatest, model_size, steps_on
from moses_ff.pruning.needs import learning_library
from moses_ff.pruning.prune import families_needed
from moses_ff.tuning.needs import DevSize
from moses_ff.tuning.settings import TuneSettings


def experiment_needs(planned: Experiment, systems: Iterable[str]) -> Needs:
    """Of the `systems` that will be run."""
    data, settings = planned.data, planned.settings
    variants = [planned.systems[name] for name in systems]
    inputs = Inputs.read([data.dev_source, data.test_source])
    assert inputs
    corpus = [data.source, data.target, data.alignment]
    filtered = steps_on(corpus, Limits(), cuts=settings.cutoffs, inputs=inputs)
    whole = steps_on(corpus, Limits(), cuts=settings.cutoffs)
    needs: list[Needs] = []
    if not data.alignment:
        needs.append(alignment_needs(whole.size))
    if data.lm:
        model = loaded_model_bytes(data.lm) or 0
    else:
        estimated = model_size(read_lines(data.target), settings.lm_order)
        model = estimated.binary_bytes
        needs.append(estimated.needs())
    if not data.table:
        needs.append(beside(inputs.matcher_bytes, filtered.extracting()))

    dev, test = (DevSize.of_lines(read_lines(path)) for path in (data.dev_source, data.test_source))
    tuning, testing = dev.tuning_bytes(TuneSettings()), test.decoding_bytes(settings.pop_limit)
    entries = estimated_rules(data.table) if data.table else whole.rules
    for variant in variants:
        needs += map(whole.training, _vectors_of(variant))
        loaded = model + max(map(whole.loaded_vectors, _vectors_of(variant)), default=0)
        # Tuning's decoder is still loaded when the test set gets a fresh one.
        needs.append({"tuning": loaded + tuning, "testing": 2 * loaded + testing})
        if variant.method:
            needs.append(filtered.decorating(variant.method, shuffle=variant.shuffle))
        if variant.prune:
            needs.append(whole.pruning(variant.pruning, entries, dev, model))
        if variant.prune and not data.table:
            needs.append(whole.extracting())

    libraries = {library_of(each) for variant in variants for each in _vectors_of(variant)}
    libraries |= {learning_library() for variant in variants if variant.prune == "classifier"}
    return beside(LEFT_OVER_BYTES + sum(libraries), greatest(needs))


def _vectors_of(variant: Variant) -> Iterator[Settings | None]:
    compares = variant.prune and "similarity" in families_needed(variant.pruning)
    if variant.similarity or compares or variant.encoder == "brae":
        yield EmbedSettings("brae", variant.similarity)
    if variant.method and variant.encoder != "brae":
        yield settings_for(variant.method)
