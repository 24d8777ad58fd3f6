"""From parallel text to a tuned system."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from moses_ff.decoding.decorated_ini import semantic_line, with_new_features_at_zero
from moses_ff.decoding.ini import Ini
from moses_ff.files import StrPath
from moses_ff.grammar.extract import extract
from moses_ff.pipeline import layout
from moses_ff.pipeline.initial_ini import initial_ini
from moses_ff.pipeline.preparation import Prepared, prepare
from moses_ff.pipeline.recipe import Recipe
from moses_ff.pipeline.shared_steps import (
    Files,
    alignment_of,
    language_model,
    own_language_model,
    sensible_cutoffs,
    tuned_on,
    vector_model,
)
from moses_ff.pipeline.steps import Artifact, StepCache
from moses_ff.pipeline.system import System
from moses_ff.pipeline.texts import read_texts
from moses_ff.progress import log
from moses_ff.vectors.coverage import NothingToDecorate
from moses_ff.vectors.decorate import decorate


def train(
    source: StrPath,
    target: StrPath | None = None,
    *,
    output: StrPath,
    threads: int | None = None,
    **settings: Any,
) -> System:
    """Train and tune a system in the folder `output`. `settings` are the fields of `Recipe`.

    Finished steps are kept in that folder, so calling this again does only what has changed.
    """
    recipe, folder = Recipe(source, target, **settings), Path(output)
    recipe.check(folder)
    texts = read_texts(recipe)
    with layout.claimed(folder, "system"):
        cache = StepCache(folder / layout.WORK)
        models = [own_language_model(cache, f"own-lm{i}", lm) for i, lm in enumerate(recipe.lm)]
        corpus = prepare(texts, recipe, cache, threads)
        del texts
        if not models:
            models.append(language_model(cache, "lm", corpus.target, recipe.lm_order))
        if corpus.monolingual:
            models.append(
                language_model(cache, "lm-monolingual", corpus.monolingual, recipe.lm_order)
            )
        alignment = corpus.alignment or alignment_of(
            cache, corpus.source, corpus.target, recipe.heuristic, threads
        )
        steps = _Steps(recipe, corpus, [corpus.source, corpus.target, alignment], cache, threads)

        files = steps.grammar() | {f"lm{i}.bin": model for i, model in enumerate(models)}
        ini, tuning = steps.tuned("tune", initial_ini(len(models)), files)
        if recipe.semantic and (decorated := steps.decorated(files[layout.TABLE])):
            files |= decorated
            line = semantic_line("SemSource0", layout.VECTORS, recipe.method)
            ini = with_new_features_at_zero(ini.with_line("feature", line))
            ini, with_feature = steps.tuned("tune-feature", ini, files, refine=True)
            if tuning:
                tuning |= {"baseline": tuning["dev_bleu"], "dev_bleu": with_feature["dev_bleu"]}
        facts: dict[str, Any] = {"tokenized": recipe.tokenized, "limits": vars(recipe.limits)}
        if corpus.dev:
            facts["tuning"] = tuning
            files |= {layout.DEV_SOURCE: corpus.dev[0], layout.DEV_TARGET: corpus.dev[1]}
        _report(tuning)

        files |= {
            **corpus.processors,
            layout.SOURCE_TEXT: corpus.source,
            layout.TARGET_TEXT: corpus.target,
            layout.ALIGNMENT: alignment,
        }
        layout.publish(folder, {name: file.path for name, file in files.items()}, ini, facts)
        cache.forget_unused()
    log.info("The system is in %s", folder)
    return System(folder)


def _report(tuning: dict[str, float]) -> None:
    if not tuning:
        log.warning("Too few pairs to hold out a dev set, so the weights are not tuned")
    elif "baseline" in tuning:
        log.info(
            "Dev BLEU: %.2f, which is %+.2f over the %.2f without the semantic feature",
            *(tuning["dev_bleu"], tuning["dev_bleu"] - tuning["baseline"], tuning["baseline"]),
        )
    else:
        log.info("Dev BLEU: %.2f", tuning["dev_bleu"])


@dataclass(frozen=True)
class _Steps:
    recipe: Recipe
    corpus: Prepared
    aligned: list[Artifact]  # the source, the target and their links
    cache: StepCache
    threads: int | None

    def grammar(self) -> Files:
        source, target, alignment = (each.path for each in self.aligned)
        cutoffs = self.recipe.cutoffs or sensible_cutoffs(self.aligned[0].path)

        def make(folder: Path) -> None:
            extract(
                source,
                target,
                alignment,
                folder / layout.TABLE,
                glue_grammar=folder / layout.GLUE,
                limits=self.recipe.limits,
                cutoffs=cutoffs,
                good_turing=True,
                threads=self.threads,
            )

        return dict(self.cache.run("extract", [self.aligned, self.recipe.limits, cutoffs], make))

    def decorated(self, table: Artifact) -> Files:
        recipe = self.recipe
        source, target, alignment = (each.path for each in self.aligned)
        model = vector_model(self.cache, self.aligned, recipe.method, recipe.seed, self.threads)

        def make(folder: Path) -> None:
            decorate(
                table.path,
                source,
                target,
                alignment,
                model.path,
                folder / layout.TABLE,
                method=recipe.method,
                limits=recipe.limits,
                threads=self.threads,
            )

        depends_on = [table, self.aligned, model, recipe.method]
        try:
            return {layout.VECTORS: model, **self.cache.run("decorate", depends_on, make)}
        except NothingToDecorate:
            log.warning(
                "The corpus gives no rule with a gap, so the system has no semantic feature"
            )
            return {}

    def tuned(
        self, step: str, ini: Ini, files: Files, *, refine: bool = False
    ) -> tuple[Ini, dict[str, float]]:
        """With the dev BLEU before and after. Without a dev set, `ini` stays as it is."""
        if not (dev := self.corpus.dev):
            return ini, {}
        settings = replace(self.recipe.tuning, refine=refine)
        return tuned_on(self.cache, step, ini, files, dev, settings, self.threads)
