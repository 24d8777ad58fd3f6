"""Gives a trained system a rescorer."""

from pathlib import Path

from moses_ff.decoding.feature_specs import RESCORER_NAME
from moses_ff.errors import InputError
from moses_ff.files import StrPath, require_writable
from moses_ff.machine.memory import within_budget
from moses_ff.models.rescorer.settings import RescorerSettings, require_pytorch
from moses_ff.pipeline.needs import added_rescorer_needs
from moses_ff.pipeline.steps.as_tuned import as_tuned, rule_tables_of
from moses_ff.pipeline.steps.rescorer import (
    rescorer_model,
    tuned_rescorer,
    with_rescorer,
    with_rescorer_line,
    without_rescorer,
)
from moses_ff.pipeline.steps.tuning import Setup
from moses_ff.progress import log
from moses_ff.storage.step_cache import Artifact, StepCache
from moses_ff.system import layout, ownership
from moses_ff.system.system import System


def add_rescorer(
    system: StrPath, *, settings: RescorerSettings | None = None, threads: int | None = None
) -> System:
    """Train a rescorer on the system's corpus, tune its weights, and put it in the system.

    It replaces any that is there. A run that was stopped resumes when it is called again.
    """
    folder, settings = Path(system), settings or RescorerSettings()
    layout.read_description(folder)
    require_pytorch()
    for path in (folder, folder / layout.INI, folder / layout.DESCRIPTION):
        require_writable(path)
    with ownership.locked(folder):
        facts = layout.read_description(folder)
        if layout.SOURCE_TEXT not in facts["files"]:
            raise InputError(f"{folder} has no training text; use the system that it came from")
        if layout.DEV_SOURCE not in facts["files"]:
            raise InputError(f"{folder} has no dev set to tune a rescorer on; train on more pairs")
        names = [name for name in layout.files_in_use(folder, facts) if name != layout.RESCORER]
        ini = without_rescorer(layout.read_ini(folder))
        linkable, paths = layout.contents(folder, facts, names, ini)
        files = {name: Artifact.of(path) for name, path in paths.items()}
        with within_budget(added_rescorer_needs, folder, facts, ini):
            cache = StepCache(folder / layout.WORK)
            tables, blind = as_tuned(rule_tables_of(files, facts, 1, cache, threads), files, facts)
            model = rescorer_model(tables.aligned, settings, cache, threads)
            setup = with_rescorer(Setup(linkable, blind), model)
            dev = files[layout.DEV_SOURCE], files[layout.DEV_TARGET]
            (found,) = tuned_rescorer(setup, [{}], dev, cache, threads)
        facts["rescorer"] = vars(settings)
        facts["tuning"] = facts.get("tuning", {}) | {"dev_bleu": found.dev_bleu}
        staying = {name: folder / name for name in facts["files"] if name != layout.INI}
        ini = with_rescorer_line(ini).with_weights({RESCORER_NAME: found.weights[RESCORER_NAME]})
        layout.publish(folder, staying | {layout.RESCORER: model.path}, ini, facts)
    log.info("The system in %s has its rescorer", folder)
    return System(folder)
