"""From parallel text to a tuned system."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from moses_ff.decoding.decorated_ini import with_features
from moses_ff.decoding.ini import Ini
from moses_ff.decoration.coverage import NothingToDecorate
from moses_ff.errors import InputError
from moses_ff.files import StrPath
from moses_ff.machine.memory import within_budget
from moses_ff.models.registry import METHODS
from moses_ff.models.rescorer.settings import RescorerSettings, has_pytorch
from moses_ff.pipeline.initial_ini import initial_ini
from moses_ff.pipeline.needs import train_needs
from moses_ff.pipeline.recipe import Paths, Recipe
from moses_ff.pipeline.steps.held_out import hold_out, without_hidden
from moses_ff.pipeline.steps.language_models import LanguageModels, any_fits, own_language_model
from moses_ff.pipeline.steps.preparation import (
    Prepared,
    align_corpus,
    encode_dev,
    encode_monolingual,
    prepare,
)
from moses_ff.pipeline.steps.rescorer import rescorer_model, tuned_rescorer, with_rescorer
from moses_ff.pipeline.steps.rule_tables import RuleTables, sensible_cutoffs
from moses_ff.pipeline.steps.tuning import Setup, tuner
from moses_ff.pipeline.steps.unknown_words import known_words, respelt
from moses_ff.pipeline.texts import read_texts
from moses_ff.progress import log
from moses_ff.storage.step_cache import Artifact, Files, StepCache
from moses_ff.system import layout
from moses_ff.system.system import System
from moses_ff.text import respelling
from moses_ff.tuning.settings import TuneSettings


def train(
    source: Paths,
    target: Paths | None = None,
    *,
    output: StrPath,
    threads: int | None = None,
    **settings: Any,
) -> System:
    """Train and tune a system in the folder `output`. `settings` are the fields of `Recipe`.

    Finished steps are kept in that folder, so calling this again does only what has changed.
    """
    recipe, folder = Recipe(source, target, **settings), Path(output)
    if recipe.rescorer is None:
        recipe = replace(recipe, rescorer=_rescorer_of(folder))
    recipe.check(folder)
    texts = read_texts(recipe)
    with within_budget(train_needs, recipe, texts), layout.claimed(folder, "system"):
        cache = StepCache(folder / layout.WORK)
        own = [own_language_model(cache, f"own-lm{i}", lm) for i, lm in enumerate(recipe.lm)]
        corpus = prepare(texts, recipe, cache, threads)
        estimates = not any_fits(recipe.lm, own, corpus.target)
        if own and estimates:
            log.warning("So the system gets a language model of the target text as well")
        more, dev = None, []
        if texts.monolingual:
            more = encode_monolingual(corpus, texts.monolingual, cache, threads)
        if texts.dev:
            dev = encode_dev(corpus, [texts.dev.source, texts.dev.target], cache, threads)
        del texts
        models = LanguageModels(own, estimates, more, recipe.lm_order, cache)
        files, ini, facts = _build(recipe, corpus, dev, models, cache, threads)
        layout.publish(folder, {name: file.path for name, file in files.items()}, ini, facts)
        cache.forget_unused()
    if recipe.rescorer is None and "tuning" in facts:
        extra = "" if has_pytorch() else ', with the extra "neural",'
        log.info("Next, moses-ff add-rescorer%s may gain up to 3 more BLEU points", extra)
    log.info("The system is in %s", folder)
    return System(folder)


def _rescorer_of(folder: Path) -> RescorerSettings | None:
    """Training again keeps one that the system has been given."""
    with suppress(InputError, KeyError, TypeError):
        if layout.RESCORER in layout.files_in_use(folder, stored := layout.finished(folder)):
            return RescorerSettings(**stored["rescorer"])
    return None


def _build(
    recipe: Recipe,
    corpus: Prepared,
    dev: list[Artifact],
    language_models: LanguageModels,
    cache: StepCache,
    threads: int | None,
) -> tuple[Files, Ini, dict[str, Any]]:
    """Tune models that have not seen the dev set, then make them again from all pairs."""
    held_out = hold_out(corpus, dev, recipe.seed, cache)
    whole = align_corpus(corpus, recipe.heuristic, recipe.seed, cache, threads)
    aligned = without_hidden(whole, held_out.hidden if held_out else None, cache)
    cutoffs = recipe.cutoffs or sensible_cutoffs(whole[0].path)
    tables = RuleTables(aligned, recipe.limits, cutoffs, recipe.seed, cache, threads)
    if held_out:
        models = language_models.blind_to(held_out.dev[1], aligned[1])
    else:
        models = language_models.whole(whole[1])

    respells = recipe.respell and not recipe.subwords
    dev = list(held_out.dev) if held_out else []
    if dev and respells:
        dev[0] = respelt(dev[0], known_words(aligned, cache), cache)

    def tune(step: str, ini: Ini, settings: TuneSettings) -> tuple[Ini, dict[str, float]]:
        if not held_out:
            return ini, {}
        with tuner(Setup(ini, grammar | models), dev, cache, threads) as run:
            found = run(step, settings, {})
        return ini.with_weights(found.weights), found.scores

    grammar = tables.extracted()
    ini, tuning = tune("tune", initial_ini(len(models)), recipe.tuning.rough())
    if recipe.semantic and (decorated := _with_vectors(grammar, tables, recipe.method)):
        features = METHODS[recipe.method].features()
        grammar, ini = decorated, with_features(ini, features, {"path": layout.VECTORS})
    ini, refined = tune("refine", ini, replace(recipe.tuning, refine=True))
    if tuning:
        tuning["dev_bleu"] = refined["dev_bleu"]
        tuning |= {"baseline": refined["untuned"]} if layout.VECTORS in grammar else {}

    files = dict(zip(layout.ALIGNED, whole, strict=True))
    facts: dict[str, Any] = {"tokenized": recipe.tokenized, "limits": vars(recipe.limits)}
    facts |= {"cutoffs": vars(cutoffs), "method": recipe.method}
    if settings := recipe.rescorer_settings:
        if held_out:
            files[layout.RESCORER] = rescorer_model(aligned, settings, cache, threads)
            setup = with_rescorer(Setup(ini, grammar | models), files[layout.RESCORER])
            (found,) = tuned_rescorer(setup, [{}], dev, cache, threads)
            ini, facts["rescorer"] = setup.ini.with_weights(found.weights), vars(settings)
            tuning |= {"dev_bleu": found.dev_bleu, "without_rescorer": tuning["dev_bleu"]}
        else:
            log.warning("Too few pairs to tune a rescorer, so the system has none")
    if held_out:
        facts["tuning"] = tuning
        files |= {layout.DEV_SOURCE: dev[0], layout.DEV_TARGET: dev[1]}
        tuned_with, models = models, language_models.whole(whole[1])
        files |= {
            layout.TUNED_MODELS + name: model
            for name, model in tuned_with.items()
            if model.digest != models[name].digest
        }
    if held_out and held_out.hidden:
        log.info("Learning the held-out pairs too")
        files[layout.HELD_OUT_ROWS] = held_out.hidden
        tables = replace(tables, aligned=whole)
        grammar |= tables.extracted()
        if layout.VECTORS in grammar:
            grammar = tables.decorated(grammar, recipe.method)
    if respells:
        files[respelling.FILE_NAME] = known_words(whole, cache)
    _report(tuning)
    return {**files, **grammar, **models, **corpus.processors}, ini, facts


def _with_vectors(grammar: Files, tables: RuleTables, method: str) -> Files | None:
    vectors = {layout.VECTORS: tables.vector_model(METHODS[method])}
    try:
        return tables.decorated(grammar | vectors, method)
    except NothingToDecorate:
        log.warning("The corpus gives no rule with a gap, so the system has no semantic feature")
        return None


def _report(tuning: dict[str, float]) -> None:
    if not tuning:
        log.warning("Too few pairs to hold out a dev set, so the weights are not tuned")
        return
    bleu = tuning.get("without_rescorer", tuning["dev_bleu"])
    if "baseline" in tuning:
        log.info(
            "Dev BLEU: %.2f, which is %+.2f over the %.2f without the semantic feature",
            *(bleu, bleu - tuning["baseline"], tuning["baseline"]),
        )
    else:
        log.info("Dev BLEU: %.2f", bleu)
    if "without_rescorer" in tuning:
        log.info("With the rescorer: %.2f", tuning["dev_bleu"])
