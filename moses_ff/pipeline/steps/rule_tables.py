"""The cached steps from an aligned corpus to a system's rule table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from moses_ff.decoration.decorate import decorate
from moses_ff.grammar.extract import extract
from moses_ff.grammar.limits import Cutoffs, Limits
from moses_ff.pipeline.steps.shared_steps import Files
from moses_ff.storage.step_cache import Artifact, StepCache
from moses_ff.system import layout


@dataclass(frozen=True)
class RuleTables:
    """`aligned` is always the source, the target and their links."""

    limits: Limits
    cutoffs: Cutoffs
    method: str
    cache: StepCache
    threads: int | None

    def extracted(self, aligned: Sequence[Artifact]) -> Files:
        source, target, alignment = (each.path for each in aligned)

        def make(folder: Path) -> None:
            extract(
                source,
                target,
                alignment,
                folder / layout.TABLE,
                glue_grammar=folder / layout.GLUE,
                limits=self.limits,
                cutoffs=self.cutoffs,
                good_turing=True,
                threads=self.threads,
            )

        return dict(self.cache.run("extract", [aligned, self.limits, self.cutoffs], make))

    def decorated(self, grammar: Files, aligned: Sequence[Artifact], model: Artifact) -> Files:
        source, target, alignment = (each.path for each in aligned)
        table = grammar[layout.TABLE]

        def make(folder: Path) -> None:
            decorate(
                table.path,
                source,
                target,
                alignment,
                model.path,
                folder / layout.TABLE,
                method=self.method,
                limits=self.limits,
                threads=self.threads,
            )

        made = self.cache.run("decorate", [table, aligned, model, self.method], make)
        return {**grammar, layout.VECTORS: model, **made}
