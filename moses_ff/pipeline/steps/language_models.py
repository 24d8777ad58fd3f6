"""The language models of a system: the user's, one of the target text, and one of more text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from moses_ff.errors import InputError
from moses_ff.files import StrPath, read_lines
from moses_ff.lm import estimate_lm, kenlm
from moses_ff.lm.inspection import frequent_words, has_seen, unknown_words
from moses_ff.pipeline.steps.held_out import without_references
from moses_ff.progress import log
from moses_ff.storage.step_cache import Artifact, Files, StepCache
from moses_ff.text.escaping import has_marks

# Shares of the target text's tokens that a model lacks, of those that it should have.
_SHARE_TO_SUPPLEMENT = 0.001
_SHARE_TO_REFUSE = 0.25
_EXAMPLES = 5


@dataclass(frozen=True)
class LanguageModels:
    own: Sequence[Artifact]  # the user's
    estimates_target: bool
    monolingual: Artifact | None
    order: int
    cache: StepCache

    def whole(self, target: Artifact) -> Files:
        return self._named(self.own, target, self.monolingual)

    def blind_to(self, references: Artifact, target: Artifact) -> Files:
        """For tuning. `target` has been rid of the references already."""
        sentences = [line.split(" ") for line in read_lines(references.path)]
        own = list(self.own)
        for i, model in enumerate(own):
            if has_seen(model.path, sentences):
                log.info("LM%d has seen the dev set, so ours stands in for it while tuning", i)
                own[i] = language_model(self.cache, "lm", target, self.order)
        text = self.monolingual and without_references(self.monolingual, references, self.cache)
        has_text = text and text.path.stat().st_size
        return self._named(own, target, text if has_text or not text else target)

    def _named(
        self, own: Sequence[Artifact], target: Artifact, monolingual: Artifact | None
    ) -> Files:
        texts = {"lm": target if self.estimates_target else None, "lm-monolingual": monolingual}
        estimated = [
            language_model(self.cache, s, text, self.order) for s, text in texts.items() if text
        ]
        return {f"lm{i}.bin": model for i, model in enumerate([*own, *estimated])}


def own_language_model(cache: StepCache, step: str, path: StrPath) -> Artifact:
    """A binary copy of the user's language model, so that the system can be moved."""

    def make(folder: Path) -> None:
        kenlm.write_binary(path, folder / "lm.bin")

    return cache.run(step, Artifact.of(path), make)["lm.bin"]


def language_model(cache: StepCache, step: str, text: Artifact, order: int) -> Artifact:
    def make(folder: Path) -> None:
        estimate_lm([text.path], folder / "lm.bin", order=order)

    return cache.run(step, [text, order], make)["lm.bin"]


def any_fits(paths: Sequence[StrPath], models: Sequence[Artifact], target: Artifact) -> bool:
    """Whether one of the user's models has the tokens of the target text. Refuses a useless one."""
    if not models:
        return False
    counts = Counter(word for line in read_lines(target.path) for word in line.split(" "))
    expected = {*frequent_words(counts), *filter(has_marks, counts)}
    faults = []
    for path, model in zip(paths, models, strict=True):
        unknown = unknown_words(
            model.path, [word for word, _ in counts.most_common() if word in expected]
        )
        share = sum(map(counts.__getitem__, unknown)) / counts.total()
        if share > _SHARE_TO_SUPPLEMENT:
            faults.append(
                f"{path} was made of other tokens: it lacks {share:.1%} of those in the target"
                f" text, such as {' '.join(unknown[:_EXAMPLES])}. To make it again, give its text"
                " to --monolingual"
            )
        if share > _SHARE_TO_REFUSE:
            raise InputError(faults[-1])
    for fault in faults:
        log.warning("%s", fault)
    return len(faults) < len(models)
