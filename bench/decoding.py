"""Times our decoder beside Moses and Moses2, taking turns at each setting."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import mean

import sacrebleu
from corpus import Corpus
from timing import MOSES, OURS, print_header, print_row, served, timed

import moses_ff
from moses_ff.decoding.ini import Ini
from moses_ff.files import read_lines, write_lines
from moses_ff.grammar.packed import open_pack
from moses_ff.pipeline.initial_ini import initial_ini
from moses_ff.pipeline.steps.rule_tables import sensible_cutoffs

_TABLE = "TranslationModel0"
_UNKNOWN_WORD = -100
_GUIDED, _INCREMENTAL = "moses-ff, guided", "Moses, incremental"
_RIVALS = ("moses-ff", _GUIDED, "Moses", _INCREMENTAL, "Moses2")

# The pop limit, threads, size of distinct lists, and who takes part.
_SETTINGS = [
    (20, 1, 1, ("moses-ff", "moses-ff, text table")),
    (200, 1, 1, (*_RIVALS, "Moses, packed table")),
    (1000, 1, 1, _RIVALS),
    (2000, 1, 1, (_GUIDED, _INCREMENTAL)),
    (200, 1, 100, ("moses-ff", "Moses")),
    (200, 2, 1, ("moses-ff", "Moses2")),
    (1000, 2, 1, ("moses-ff",)),
]


@dataclass(frozen=True)
class Point:
    decoder: str
    milliseconds: float
    score: float


def compare_decoders(corpus: Corpus, words: int, work: Path) -> list[Point]:
    """On the first test sentences that have so many words in all."""
    sources = corpus.lines("test")[0]
    count = round(words / mean(len(sentence.split()) for sentence in sources))
    sources, *references = corpus.lines("test", count)
    ini = _tuned(corpus, work)
    commands = dict(_commands(corpus, ini, sources, work))
    weights = moses_ff.Decoder(work / "rules.pack.ini").weights
    print_header(
        f"{corpus.name}, {len(sources)} sentences",
        *("Decoder", "Pop limit", "Threads", "List", "Loading s", "ms a sentence"),
        *("Peak MB", "Mean score", "BLEU"),
    )
    points = []
    for pop_limit, threads, size, names in _SETTINGS:
        for name in filter(commands.get, names):
            lists = ["-n-best-list", work / "lists", size, *["distinct"] * (size > 1)]
            flags = ["-cube-pruning-pop-limit", pop_limit, "-threads", threads, *lists]
            loading, cost = served([*commands[name], *flags], [".", *sources], work / "log")
            texts, scores = zip(*list(_best_of(work / "lists", weights))[1:], strict=True)
            bleu = sacrebleu.corpus_bleu(texts, references, tokenize="none", force=True).score
            point = Point(name, 1000 * cost.wall / len(sources), mean(scores))
            print_row(
                *(name, pop_limit, threads, size, f"{loading:.1f}", f"{point.milliseconds:.1f}"),
                *(f"{cost.megabytes:.0f}", f"{point.score:.4f}", f"{bleu:.2f}"),
            )
            points += [point] * (threads == size == 1 and name in _RIVALS)
    milliseconds = _through_python(work / "rules.pack.ini", sources)
    print_row("moses-ff, `translate` in Python", 200, 1, 1, "", f"{milliseconds:.1f}", "", "", "")
    _report_sizes(work)
    _report_lengths(work / "rules.pack.ini", sources)
    return points


def _tuned(corpus: Corpus, work: Path) -> Ini:
    """Kept for later runs."""
    if not (work / "moses.ini").exists():
        moses_ff.estimate_lm(corpus.training()[1:2], work / "lm0.bin")
        _extract(corpus, corpus.files("dev", corpus.language), work / "rule-table.pack")
        sources, *references = corpus.lines("dev")
        start = Ini.parse([line.text for line in initial_ini(1).lines], work)
        tuned = moses_ff.tune(moses_ff.Decoder(start), sources, references)
        start.with_weights(tuned.weights).write(work / "moses.ini")
    return Ini.read(work / "moses.ini")


def _extract(corpus: Corpus, inputs: Sequence[Path], table: Path) -> None:
    moses_ff.extract(
        *corpus.training(),
        table,
        glue_grammar=table.with_name("glue-grammar"),
        good_turing=True,
        cutoffs=sensible_cutoffs(corpus.training()[0]),
        for_input=inputs,
    )


def _commands(
    corpus: Corpus, ini: Ini, sources: Sequence[str], work: Path
) -> Iterator[tuple[str, list[object]]]:
    """All get the same rules: those that the sentences can use."""

    def config(table: str, kind: str) -> list[object]:
        changed = ini.with_feature(_TABLE, {"path": str(work / table)}, kind)
        changed.write(work / f"{table}.ini")
        return ["-f", work / f"{table}.ini"]

    if not (work / "input").exists() or list(read_lines(work / "input")) != sources:
        write_lines(work / "new-input", sources)
        _extract(corpus, [work / "new-input"], work / "rules")
        (work / "new-input").replace(work / "input")
    moses_ff.pack(work / "rules", work / "rules.pack")
    packed = config("rules.pack", "PhraseDictionaryPacked")
    text = config("rules", "PhraseDictionaryMemory")
    yield "moses-ff", [OURS / "moses-ff-decode", *packed]
    yield _GUIDED, [OURS / "moses-ff-decode", *packed, "-guided-search"]
    yield "moses-ff, text table", [OURS / "moses-ff-decode", *text]
    if MOSES:
        moses = [MOSES / "bin/moses", "-v", 0]
        yield "Moses", [*moses, *text]
        yield _INCREMENTAL, [*moses, *text, "-search-algorithm", 5]
        if (MOSES / "moses/FF/moses_ff").is_dir():
            yield "Moses, packed table", [*moses, *packed]
        timed(
            *(MOSES / "bin/CreateProbingPT", "--scfg", "--num-scores", 4, "--log-prob"),
            *("--input-pt", work / "rules", "--output-dir", work / "probing"),
            log=work / "log",
        )
        yield "Moses2", [MOSES / "bin/moses2", *config("probing", "ProbingPT")]


def _best_of(lists: Path, weights: dict[str, Sequence[float]]) -> Iterator[tuple[str, float]]:
    """Scores come from the features, as incremental search prints totals on another footing."""
    rows = (line.split("|||") for line in read_lines(lists))
    for _, entries in groupby(rows, lambda row: int(row[0])):
        _, text, features, total = next(entries)[:4]
        score = 0.0
        for word in features.split():
            if word.endswith("="):
                factors = iter(weights[word[:-1]])
            else:
                score += next(factors) * float(word)
        unknown_words = round((float(total) - score) / _UNKNOWN_WORD)  # which are not listed
        yield text.strip(), score + _UNKNOWN_WORD * unknown_words


def _through_python(ini: Path, sentences: Sequence[str], pop_limit: int = 200) -> float:
    decoder = moses_ff.Decoder(ini).with_search(pop_limit=pop_limit)
    start = time.perf_counter()
    for sentence in sentences:
        decoder.translate(sentence)
    return 1000 * (time.perf_counter() - start) / len(sentences)


def _report_sizes(work: Path) -> None:
    rules = open_pack(work / "rules.pack").rule_count
    print(
        f"\n{rules:,} rules; bytes each: {(work / 'rules.pack').stat().st_size / rules:.1f} packed"
    )
    if MOSES:
        size = sum(path.stat().st_size for path in (work / "probing").iterdir())
        print(f"and {size / rules:.1f} in ProbingPT")


def _report_lengths(ini: Path, sentences: Sequence[str]) -> None:
    words = " ".join(sentences).split()[:1000]
    for length in 10, 100, 500:
        cut = [" ".join(words[i : i + length]) for i in range(0, len(words), length)]
        each = _through_python(ini, cut) * len(cut) / len(words)
        print(f"Cut into sentences of {length} words: {each:.2f} ms a word")


def plot(points: dict[str, list[Point]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.5 * len(points), 4), layout="constrained")
    panels = figure.subplots(1, len(points), squeeze=False)[0]
    for axes, (corpus, measured) in zip(panels, points.items(), strict=True):
        best = max(point.score for point in measured)
        for name in _RIVALS:
            own = [(p.milliseconds, p.score - best) for p in measured if p.decoder == name]
            if own:
                axes.plot(*zip(*own, strict=True), marker="o", label=name)
        axes.set(title=corpus, xscale="log", xlabel="ms a sentence")
    panels[0].set_ylabel("Mean model score, less the best")
    panels[0].legend()
    figure.savefig(path, dpi=110)
