"""The steps from an aligned corpus to a rule table and the vectors on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from moses_ff.corpus.aligned import read_aligned_corpus
from moses_ff.decoration.decorate import decorate
from moses_ff.files import read_blocks, write_lines
from moses_ff.grammar.extract import GLUE_RULES, extract
from moses_ff.grammar.filter import filter_table
from moses_ff.grammar.limits import Cutoffs, Limits
from moses_ff.models.autoencoder.method import bilingual
from moses_ff.models.method import Method
from moses_ff.pipeline.steps.tuning import Setup
from moses_ff.progress import log
from moses_ff.pruning.options import PruneOptions
from moses_ff.pruning.prune import ranked
from moses_ff.pruning.similarity import add_similarity
from moses_ff.storage.step_cache import Artifact, Files, StepCache
from moses_ff.system.layout import GLUE, TABLE, VECTORS

PARSES = "parses.conllu"

_CLASSIFIER = "classifier.json"
_LARGE_CORPUS_WORDS = 3_000_000
_LARGE_CORPUS_CUTOFFS = Cutoffs(min_count_hierarchical=0.5, min_direct_score=0.0001)


@dataclass(frozen=True)
class PrunedTable:
    table: Artifact
    entries: int
    kept: int
    classifier: Path | None  # if one was learnt


@dataclass(frozen=True)
class RuleTables:
    aligned: Sequence[Artifact]  # the source, the target and their links
    limits: Limits
    cutoffs: Cutoffs
    seed: int
    cache: StepCache
    threads: int | None

    def extracted(self, inputs: Sequence[Artifact] = ()) -> Files:
        """The table and the glue grammar. With `inputs`, only the rules that can apply to them."""

        def make(folder: Path) -> None:
            extract(
                *self._paths,
                folder / TABLE,
                glue_grammar=folder / GLUE,
                limits=self.limits,
                cutoffs=self.cutoffs,
                good_turing=True,
                for_input=[each.path for each in inputs],
                threads=self.threads,
            )

        return self.cache.run("extract", [self.aligned, self.limits, self.cutoffs, inputs], make)

    def filtered(self, table: Artifact, inputs: Sequence[Artifact]) -> Files:
        """Likewise, from a table that exists."""

        def make(folder: Path) -> None:
            texts = [each.path for each in inputs]
            filter_table(table.path, texts, folder / TABLE, threads=self.threads)
            write_lines(folder / GLUE, GLUE_RULES)

        return self.cache.run("filter", [table, inputs], make)

    def vector_model(self, method: Method) -> Artifact:
        method = method.seeded(self.seed)

        def make(folder: Path) -> None:
            method.train(read_aligned_corpus(*self._paths), folder / VECTORS, self.threads)

        depends_on = [self.aligned, method.settings]
        return self.cache.run(f"vectors-{method.kind}", depends_on, make)[VECTORS]

    def decorated(self, files: Files, method: str, *, shuffle: bool = False) -> Files:
        """`files`, which have a table, a vector model and any parses, with vectors on the table."""
        used = {name: files[name] for name in (TABLE, VECTORS, PARSES) if name in files}

        def make(folder: Path) -> None:
            decorate(
                used[TABLE].path,
                *self._paths,
                used[VECTORS].path,
                folder / TABLE,
                method=method,
                parses=used[PARSES].path if PARSES in used else None,
                shuffle=shuffle,
                limits=self.limits,
                seed=self.seed,
                threads=self.threads,
            )

        depends_on = [used, self.aligned, self.limits, shuffle and self.seed + 1]
        return files | self.cache.run(f"decorate-{method}", depends_on, make)

    def with_similarities(self, table: Artifact, dimension: int) -> Artifact:
        model = self.vector_model(bilingual(dimension))

        def make(folder: Path) -> None:
            add_similarity(table.path, model.path, folder / TABLE, threads=self.threads)

        return self.cache.run("add-similarity", [table, model], make)[TABLE]

    def pruned(
        self,
        table: Artifact,
        options: PruneOptions,
        keeps: Sequence[float | None],
        teacher: Setup,
        inputs: Sequence[Artifact] = (),
    ) -> list[PrunedTable]:
        """One for each share, filtered for any `inputs`. A classifier learns from `teacher`."""
        source, target, alignment = self._paths
        options = replace(
            options, source=source, target=target, alignment=alignment, limits=self.limits
        )

        def make(folder: Path) -> None:
            saves = options.learns and not options.classifier
            used = replace(options, classifier=folder / _CLASSIFIER) if saves else options
            with (
                teacher.loadable(self.cache) as ini,
                ranked(table.path, used, ini, folder / TABLE, self.threads) as ranking,
            ):
                for i, keep in enumerate(keeps):
                    output = folder / f"{i}.pack"
                    sizes = ranking.write(folder / TABLE if inputs else output, keep)
                    (folder / f"{i}.sizes").write_text(f"{sizes.entries} {sizes.kept}")
                    if inputs:
                        texts = [each.path for each in inputs]
                        filter_table(folder / TABLE, texts, output, threads=self.threads)
                        (folder / TABLE).unlink()

        given = [*options.inputs, *filter(None, [options.classifier])]
        contents = [Artifact.of(path) if Path(path).is_file() else None for path in given]
        depends_on = [table, contents, options.settings, keeps, teacher.identity, inputs]
        made = self.cache.run("prune", depends_on, make)
        learnt = made[_CLASSIFIER].path if _CLASSIFIER in made else None
        sizes = (made[f"{i}.sizes"].path.read_text().split() for i in range(len(keeps)))
        return [
            PrunedTable(made[f"{i}.pack"], int(entries), int(kept), learnt)
            for i, (entries, kept) in enumerate(sizes)
        ]

    @property
    def _paths(self) -> tuple[Path, Path, Path]:
        source, target, links = self.aligned
        return source.path, target.path, links.path


def sensible_cutoffs(source: Path) -> Cutoffs:
    """None for a small corpus. A large one would give thousands of millions of rules."""
    words = sum(block.count(b" ") + block.count(b"\n") for block in read_blocks(source))
    if (cutoffs := cutoffs_for(words)) != Cutoffs():
        log.info("The corpus is large, so rules are cut with %s", cutoffs)
    return cutoffs


def cutoffs_for(source_words: float) -> Cutoffs:
    return Cutoffs() if source_words < _LARGE_CORPUS_WORDS else _LARGE_CORPUS_CUTOFFS
