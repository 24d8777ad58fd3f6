"""Prunes a table, or a whole trained system."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from moses_ff.arguments import require_list
from moses_ff.errors import InputError
from moses_ff.files import StrPath, require_files, require_output
from moses_ff.machine.memory import within_budget
from moses_ff.pipeline.needs import system_pruning_needs
from moses_ff.pipeline.steps.as_tuned import as_tuned, rule_tables_of
from moses_ff.pipeline.steps.tuning import Setup, tuner
from moses_ff.progress import log
from moses_ff.pruning.options import PruneOptions
from moses_ff.pruning.prune import Pruned, prune_table
from moses_ff.storage.description import Description
from moses_ff.storage.step_cache import Artifact, StepCache
from moses_ff.system import layout, ownership
from moses_ff.tuning.settings import TuneSettings

_KNOWN_TO_A_SYSTEM = ("source", "target", "alignment", "ini", "dev", "reordering")


def prune(table: StrPath, output: StrPath, *, threads: int | None = None, **options: Any) -> Pruned:
    """Write a smaller table or, given a system's folder, a smaller and retuned system.

    `options` are the fields of `PruneOptions`.
    """
    require_list(options.get("features"), "features")
    if not Path(table).is_dir():
        return prune_table(table, output, PruneOptions(**options), threads)
    for name in filter(options.get, _KNOWN_TO_A_SYSTEM):
        raise InputError(f"{table} is a system, which needs no --{name}")
    with layout.opened(Path(table)) as facts:
        return _prune_system(Path(table), facts, Path(output), PruneOptions(**options), threads)


def _prune_system(
    system: Path, facts: Description, folder: Path, options: PruneOptions, threads: int | None
) -> Pruned:
    if layout.SOURCE_TEXT not in facts["files"]:
        raise InputError(f"{system} has no training text; prune the system that it came from")
    ini, paths = layout.contents(system, facts, layout.files_in_use(system, facts))
    files = {name: Artifact.of(path) for name, path in paths.items()}
    if paths.get(layout.TABLE) != system / layout.TABLE:
        raise InputError(f"{ini.name} does not use {layout.TABLE}; prune its table alone")
    has_dev = layout.DEV_SOURCE in files
    options = replace(options, dev=system / layout.DEV_SOURCE if has_dev else None)
    if options.method == "classifier" and not (has_dev or options.classifier):
        raise InputError(f"{system} has no dev set for the classifier; choose another --method")

    require_files(*options.inputs)
    if options.classifier:
        require_output(options.classifier, [*options.inputs, *paths.values()])

    with (
        within_budget(system_pruning_needs, system, facts, ini, options),
        layout.claimed(folder, ownership.PRUNED, system),
    ):
        cache = StepCache(folder / layout.WORK)
        tables = rule_tables_of(files, facts, options.seed, cache, threads)
        blind_tables, blind = as_tuned(tables, files, facts)
        keeps, teacher = [options.keep], Setup(ini, blind)
        (made,) = (trial,) = blind_tables.pruned(blind[layout.TABLE], options, keeps, teacher)
        if blind[layout.TABLE] != files[layout.TABLE]:
            options = replace(options, classifier=trial.classifier or options.classifier)
            (made,) = tables.pruned(files[layout.TABLE], options, keeps, teacher)
        if has_dev:
            dev = files[layout.DEV_SOURCE], files[layout.DEV_TARGET]
            with tuner(
                Setup(ini, blind | {layout.TABLE: trial.table}), dev, cache, threads
            ) as tune:
                found = tune("tune", TuneSettings(seed=options.seed, refine=True), {})
            log.info(
                "Dev BLEU: %.2f before pruning, %.2f after it, and %.2f retuned",
                *(facts.get("tuning", {}).get("dev_bleu", 0), found.untuned, found.dev_bleu),
            )
            ini, facts["tuning"] = ini.with_weights(found.weights), found.scores
        files[layout.TABLE] = made.table
        facts["kind"] = ownership.PRUNED
        layout.publish(folder, {name: file.path for name, file in files.items()}, ini, facts)
        cache.forget_unused()
    log.info("The smaller system is in %s", folder)
    return Pruned(made.entries, made.kept)
