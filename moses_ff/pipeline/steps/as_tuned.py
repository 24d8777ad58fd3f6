"""A finished system's corpus and models, for tuning it again."""

from dataclasses import replace

from moses_ff.grammar.limits import Cutoffs, Limits
from moses_ff.pipeline.steps.held_out import without_hidden
from moses_ff.pipeline.steps.rule_tables import RuleTables
from moses_ff.storage.description import Description
from moses_ff.storage.step_cache import Files, StepCache
from moses_ff.system import layout


def rule_tables_of(
    files: Files, facts: Description, seed: int, cache: StepCache, threads: int | None
) -> RuleTables:
    limits, cutoffs = Limits(**facts.get("limits", {})), Cutoffs(**facts.get("cutoffs", {}))
    aligned = [files[name] for name in layout.ALIGNED]
    return RuleTables(aligned, limits, cutoffs, seed, cache, threads)


def as_tuned(tables: RuleTables, files: Files, facts: Description) -> tuple[RuleTables, Files]:
    """The system's corpus and files before it learnt the pairs that were held out."""
    files = files | {
        name: files[layout.TUNED_MODELS + name]
        for name in files
        if layout.TUNED_MODELS + name in files and name not in facts["accepted"]
    }
    if hidden := files.get(layout.HELD_OUT_ROWS):
        tables = replace(tables, aligned=without_hidden(tables.aligned, hidden, tables.cache))
        files |= tables.extracted()
        if layout.VECTORS in files:
            files = tables.decorated(files, facts["method"])
    return tables, files
