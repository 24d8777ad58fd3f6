"""Tuning from files to a new moses.ini."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from moses_ff.arguments import path_list
from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.feature_specs import SPARSE_NAME
from moses_ff.decoding.ini import Ini
from moses_ff.decoding.weights import Weights
from moses_ff.files import StrPath, name_of, require_output
from moses_ff.machine.memory import within_budget
from moses_ff.progress import log
from moses_ff.tuning.needs import tuning_needs
from moses_ff.tuning.parallel_text import read_parallel
from moses_ff.tuning.settings import TuneSettings
from moses_ff.tuning.tune import TuneResult, tune


def tune_files(
    ini: StrPath,
    source: StrPath,
    references: Sequence[StrPath],
    output: StrPath,
    *,
    settings: TuneSettings | None = None,
    threads: int | None = None,
) -> TuneResult:
    """Tune on a tokenised dev set, and write `ini` with the new weights to `output`."""
    config, references = Ini.read(ini), path_list(references)
    texts = read_parallel([source, *references])
    require_output(output, [ini, *texts, *config.model_files()])
    config.moved_to(Path(output).parent)  # refuses now a path that could not be written later
    with within_budget(tuning_needs, config, texts[source], settings or TuneSettings()):
        result = tune(
            Decoder(config, threads=threads),
            texts[source],
            [texts[path] for path in references],
            settings=settings,
            threads=threads,
            origin=name_of(source),
        )
    tuned_ini(config, result.weights).write(output)
    log.info("dev BLEU %.2f, from %.2f", result.bleu, result.start_bleu)
    return result


def tuned_ini(ini: Ini, weights: Weights) -> Ini:
    """`ini` with the weights of all its features, less the sections that would override them."""
    kept = (line for line in ini.lines if line.section not in ("weight-add", "weight-overwrite"))
    dense = {name: values for name, values in weights.items() if name != SPARSE_NAME}
    return replace(ini, lines=tuple(kept)).with_weights(dense)
