"""Prunes a table, or a whole trained system."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from moses_ff.arguments import require_list
from moses_ff.decoding.ini import Ini
from moses_ff.errors import InputError
from moses_ff.files import StrPath
from moses_ff.grammar.limits import Cutoffs, Limits
from moses_ff.machine.memory import within_budget
from moses_ff.pipeline.needs import system_pruning_needs
from moses_ff.pipeline.steps.held_out import without_hidden
from moses_ff.pipeline.steps.rule_tables import RuleTables
from moses_ff.pipeline.steps.shared_steps import Files, over_cache, tuned_on
from moses_ff.progress import log
from moses_ff.pruning.options import PruneOptions
from moses_ff.pruning.prune import Pruned, prune_table
from moses_ff.storage.description import Description
from moses_ff.storage.step_cache import Artifact, Outputs, StepCache
from moses_ff.system import layout, ownership
from moses_ff.tuning.settings import TuneSettings

_CLASSIFIER = "classifier.json"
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
    options = replace(
        options,
        limits=Limits(**facts.get("limits", {})),
        dev=system / layout.DEV_SOURCE if has_dev else None,
    )
    if options.method == "classifier" and not (has_dev or options.classifier):
        raise InputError(f"{system} has no dev set for the classifier; choose another --method")

    with (
        within_budget(system_pruning_needs, system, ini, options),
        layout.claimed(folder, ownership.PRUNED, system),
    ):
        cache = StepCache(folder / layout.WORK)
        blind = _blind_to_dev(files, facts, options.limits, cache, threads)
        made = trial = _pruned(blind, ini, options, cache, threads)
        if blind[layout.TABLE] != files[layout.TABLE]:
            learnt = trial[_CLASSIFIER].path if _CLASSIFIER in trial else options.classifier
            made = _pruned(files, ini, replace(options, classifier=learnt), cache, threads)
        if has_dev:
            dev = files[layout.DEV_SOURCE], files[layout.DEV_TARGET]
            settings = TuneSettings(seed=options.seed, refine=True)
            whole = facts.get("tuning", {}).get("dev_bleu", 0)
            with cache.temporary("models") as links:
                models = _linked(blind | {layout.TABLE: trial[layout.TABLE]}, links)
                ini, facts["tuning"] = tuned_on(cache, "tune", ini, models, dev, settings, threads)
            log.info(
                "Dev BLEU: %.2f before pruning, %.2f after it, and %.2f retuned",
                *(whole, facts["tuning"]["untuned"], facts["tuning"]["dev_bleu"]),
            )
        files[layout.TABLE] = made[layout.TABLE]
        pruned = Pruned(*map(int, made["sizes"].path.read_text().split()))
        facts["kind"] = ownership.PRUNED
        layout.publish(folder, {name: file.path for name, file in files.items()}, ini, facts)
        cache.forget_unused()
    log.info("The smaller system is in %s", folder)
    return pruned


def _blind_to_dev(
    files: Files, facts: Description, limits: Limits, cache: StepCache, threads: int | None
) -> Files:
    """The system as it was tuned, before it learnt the pairs that were held out."""
    blind = files | {
        name: files[layout.TUNED_MODELS + name]
        for name in files
        if layout.TUNED_MODELS + name in files and name not in facts["accepted"]
    }
    if hidden := files.get(layout.HELD_OUT_ROWS):
        aligned = without_hidden([files[name] for name in layout.ALIGNED], hidden, cache)
        tables = RuleTables(limits, Cutoffs(**facts["cutoffs"]), facts["method"], cache, threads)
        grammar = tables.extracted(aligned)
        if model := files.get(layout.VECTORS):
            grammar = tables.decorated(grammar, aligned, model)
        blind |= zip(layout.ALIGNED, aligned, strict=True)
        blind[layout.TABLE] = grammar[layout.TABLE]
    return blind


def _pruned(
    files: Files, ini: Ini, options: PruneOptions, cache: StepCache, threads: int | None
) -> Outputs:
    """The smaller table, its sizes, and the classifier if one was learnt."""
    source, target, alignment = (files[name].path for name in layout.ALIGNED)
    options = replace(options, source=source, target=target, alignment=alignment)

    def make(into: Path) -> None:
        learns = options.method == "classifier" and not options.classifier
        used = replace(options, classifier=into / _CLASSIFIER) if learns else options
        with cache.temporary("models") as links:
            linked = over_cache(ini, _linked(files, links), cache)
            pruned = prune_table(
                files[layout.TABLE].path, into / layout.TABLE, used, threads, linked
            )
        (into / "sizes").write_text(f"{pruned.entries} {pruned.kept}")

    given = [*options.inputs, *filter(None, [options.classifier])]
    contents = [Artifact.of(path) if Path(path).is_file() else None for path in given]
    lines = [line.text for line in ini.lines]
    return cache.run("prune", [files, lines, contents, options.settings], make)


def _linked(files: Files, folder: Path) -> Files:
    """Under names that moses.ini can hold, whatever the system's folder is called."""
    links = {
        name: folder / f"{i}{file.path.suffix}" for i, (name, file) in enumerate(files.items())
    }
    for name, link in links.items():
        link.symlink_to(files[name].path.resolve())
    return {name: Artifact(link, files[name].digest) for name, link in links.items()}
