"""Cuts a table down to the rules that some given sentences can use."""

from collections.abc import Iterable

from moses_ff import _engine
from moses_ff.arguments import path_list
from moses_ff.errors import InputError
from moses_ff.files import StrPath, open_output, require_files, require_output
from moses_ff.grammar.inputs import DEFAULT_MAX_SPAN
from moses_ff.grammar.pack import ANY_NUMBER, load_table
from moses_ff.grammar.packed import is_packed, streaming_needs, write_pack
from moses_ff.grammar.text_table import text_in_encoding_of
from moses_ff.machine.memory import within_budget
from moses_ff.machine.parallel import numbered_tasks
from moses_ff.text.words import read_sentences

_SIDES_PER_PIECE = 200
_BYTES_A_WORD = 1500  # of the input, for the source sides that match it


def filter_table(
    table: StrPath,
    inputs: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    max_span: int = DEFAULT_MAX_SPAN,
    threads: int | None = None,
) -> int:
    """Write a packed table that translates the tokenised `inputs` just as `table` does.

    `max_span` is the table's max-chart-span in moses.ini. Returns the number of rules kept.
    """
    inputs = path_list(inputs)
    require_files(table, *inputs)
    require_output(output, [table, *inputs])
    if not is_packed(output):
        raise InputError(f"{output}: a filtered table is packed, so its name must end in .pack")
    with text_in_encoding_of(table):
        sentences = [["<s>", *words, "</s>"] for path in inputs for words in read_sentences(path)]
    with within_budget(streaming_needs, output, _BYTES_A_WORD * sum(map(len, sentences))):
        rules = load_table(table, ANY_NUMBER, threads)
        kept = _engine.TableFilter(rules, max_span)
        list(numbered_tasks("Matching", lambda i: kept.add(sentences[i]), len(sentences), threads))
        pieces = numbered_tasks(
            "Filtering",
            lambda i: kept.piece(i * _SIDES_PER_PIECE, (i + 1) * _SIDES_PER_PIECE),
            kept.sort() // _SIDES_PER_PIECE + 1,
            threads,
        )
        with open_output(output) as stream:
            return write_pack(stream.write, pieces, lambda: (rules.words, rules.model_id), output)
