"""From a word-aligned corpus to a Moses hierarchical rule table."""

from collections.abc import Sequence
from pathlib import Path

from moses_ff import _engine
from moses_ff.arguments import path_list
from moses_ff.corpus.aligned import AlignedCorpus, read_aligned_corpus
from moses_ff.corpus.size import CorpusSize
from moses_ff.corpus.stash import StashedCorpus
from moses_ff.errors import InputError
from moses_ff.files import StrPath, open_output, require_files, require_output, write_lines
from moses_ff.grammar.extraction import Extraction, Job, as_pack, as_text, extraction_needs
from moses_ff.grammar.inputs import DEFAULT_MAX_SPAN, Inputs
from moses_ff.grammar.lexical import lexical_factors
from moses_ff.grammar.limits import Cutoffs, Limits
from moses_ff.grammar.occurrences import Occurrences
from moses_ff.grammar.packed import bytes_a_rule, compressor_bytes, is_packed, write_pack
from moses_ff.machine.memory import Needs, beside, within_budget
from moses_ff.machine.parallel import thread_count
from moses_ff.machine.scratch import require_disk, scratch_folder

GLUE_RULES = (
    "<s> [X] ||| <s> [S] ||| 1 ||| 0-0 ||| 0 ||| |||",
    "[X][S] </s> [X] ||| [X][S] </s> [S] ||| 1 ||| 0-0 1-1 ||| 0 ||| |||",
    "[X][S] [X][X] [X] ||| [X][S] [X][X] [S] ||| 2.718 ||| 0-0 1-1 ||| 0 ||| |||",
)

# Of scratch files at their largest, for each occurrence.
_SPILL_BYTES, _SELECTIVE_SPILL_BYTES = 30, 10
_RULES_AN_OCCURRENCE = 0.6  # at least, in most corpora


def extract(
    source: StrPath,
    target: StrPath,
    alignment: StrPath,
    output: StrPath,
    *,
    glue_grammar: StrPath | None = None,
    limits: Limits | None = None,
    cutoffs: Cutoffs | None = None,
    good_turing: bool = False,
    for_input: Sequence[StrPath] = (),
    max_chart_span: int = DEFAULT_MAX_SPAN,
    threads: int | None = None,
) -> None:
    """Write the rule table: packed if `output` ends in `.pack`, else as Moses' sorted text.

    With `for_input`, it has only the rules that can apply to those tokenised files.
    """
    for_input = path_list(for_input)
    inputs = [source, target, alignment, *for_input]
    require_files(*inputs)
    require_output(output, inputs)
    if glue_grammar is not None:
        require_output(glue_grammar, [*inputs, output])

    sentences = Inputs.read(for_input, max_chart_span)
    corpus = read_aligned_corpus(source, target, alignment)
    words = _engine.Vocabulary(corpus.vocabulary)
    limits, cutoffs = limits or Limits(), cutoffs or Cutoffs()

    with (
        within_budget(_needs, corpus, limits, cutoffs, sentences, output),
        scratch_folder(output) as folder,
    ):
        stash = StashedCorpus.of(corpus, folder, **lexical_factors(corpus))
        del corpus
        job = Job(stash, folder, limits, cutoffs, sentences)
        extraction = Extraction(job, threads)
        _require_disk_space(job, extraction.wanted, output)
        if not extraction.count(good_turing):
            raise InputError(
                "no rule is left; loosen the limits and cut-offs, or check --for-input"
            )
        with open_output(output, thread_count(threads)) as stream:
            if is_packed(output):
                write_pack(stream.write, extraction.pieces(as_pack), lambda: (words, ""), output)
            else:
                for lines in extraction.pieces(as_text):
                    stream.write(memoryview(lines))
    if glue_grammar is not None:
        write_lines(glue_grammar, GLUE_RULES)


def _needs(
    corpus: AlignedCorpus, limits: Limits, cutoffs: Cutoffs, inputs: Inputs | None, output: StrPath
) -> Needs:
    found = Occurrences.of(corpus, limits, inputs)
    held = compressor_bytes(output) + (inputs.matcher_bytes if inputs else 0)
    size = CorpusSize.of(corpus)
    return beside(held, extraction_needs(size, found, cutoffs, packs=is_packed(output)))


def _require_disk_space(job: Job, occurrences: float, output: StrPath) -> None:
    # A sample does not tell how many rules will pass a cut-off.
    is_cut = job.cutoffs != Cutoffs()
    spilled = occurrences * (_SELECTIVE_SPILL_BYTES if job.is_selective else _SPILL_BYTES)
    rules = 0 if is_cut else occurrences * _RULES_AN_OCCURRENCE / (4 if job.inputs else 1)
    require_disk((job.folder, spilled))
    require_disk((job.folder, spilled / 2), (Path(output), rules * bytes_a_rule(output)))
