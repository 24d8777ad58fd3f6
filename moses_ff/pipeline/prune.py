"""Prunes a table, or a whole trained system."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from moses_ff.arguments import require_list
from moses_ff.errors import InputError
from moses_ff.files import StrPath
from moses_ff.grammar.limits import Limits
from moses_ff.pipeline import layout, ownership
from moses_ff.pipeline.shared_steps import Files, tuned_on
from moses_ff.pipeline.steps import Artifact, StepCache
from moses_ff.progress import log
from moses_ff.pruning.options import PruneOptions
from moses_ff.pruning.prune import Pruned, prune_table
from moses_ff.storage.description import Description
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
    options = replace(
        options,
        source=system / layout.SOURCE_TEXT,
        target=system / layout.TARGET_TEXT,
        alignment=system / layout.ALIGNMENT,
        limits=Limits(**facts.get("limits", {})),
        dev=system / layout.DEV_SOURCE if has_dev else None,
    )
    if options.method == "classifier" and not (has_dev or options.classifier):
        raise InputError(f"{system} has no dev set for the classifier; choose another --method")

    with layout.claimed(folder, ownership.PRUNED, system):
        cache = StepCache(folder / layout.WORK)

        def make(into: Path) -> None:
            pruned = prune_table(system / layout.TABLE, into / layout.TABLE, options, threads, ini)
            (into / "sizes").write_text(f"{pruned.entries} {pruned.kept}")

        given = [*options.inputs, *filter(None, [options.classifier])]
        contents = [Artifact.of(path) if Path(path).is_file() else None for path in given]
        made = cache.run(
            "prune", [files, [line.text for line in ini.lines], contents, options.settings], make
        )
        files[layout.TABLE] = made[layout.TABLE]
        if has_dev:
            dev = files[layout.DEV_SOURCE], files[layout.DEV_TARGET]
            settings = TuneSettings(seed=options.seed, refine=True)
            whole = facts.get("tuning", {}).get("dev_bleu", 0)
            with cache.temporary("models") as links:
                models = _linked(files, links)
                ini, facts["tuning"] = tuned_on(cache, "tune", ini, models, dev, settings, threads)
            log.info(
                "Dev BLEU: %.2f before pruning, %.2f after it, and %.2f retuned",
                *(whole, facts["tuning"]["untuned"], facts["tuning"]["dev_bleu"]),
            )
        pruned = Pruned(*map(int, made["sizes"].path.read_text().split()))
        facts["kind"] = ownership.PRUNED
        layout.publish(folder, {name: file.path for name, file in files.items()}, ini, facts)
        cache.forget_unused()
    log.info("The smaller system is in %s", folder)
    return pruned


def _linked(files: Files, folder: Path) -> Files:
    """Under names that moses.ini can hold, whatever the system's folder is called."""
    links = {
        name: folder / f"{i}{file.path.suffix}" for i, (name, file) in enumerate(files.items())
    }
    for name, link in links.items():
        link.symlink_to(files[name].path.resolve())
    return {name: Artifact(link, files[name].digest) for name, link in links.items()}
