"""Writes the first pass of two-pass decoding to a file, for Moses."""

from collections.abc import Iterable, Iterator

from moses_ff.arguments import path_list
from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.feature_specs import RESCORER_TYPE
from moses_ff.decoding.ini import FILE_KEYS, Ini
from moses_ff.decoding.two_pass import PHRASES_KEY, SECOND_PASS_TYPES, first_pass
from moses_ff.files import StrPath, read_lines, require_files, require_output, write_lines
from moses_ff.machine.parallel import ordered_map
from moses_ff.progress import progress


def write_first_pass(
    ini: StrPath,
    inputs: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    threads: int | None = None,
) -> None:
    """Write the file that `phrases=` names: each sentence of `inputs`, with its phrases."""
    config, inputs = Ini.read(ini), path_list(inputs)
    require_files(*inputs)
    read = config.model_files([key for key in FILE_KEYS if key != PHRASES_KEY])
    require_output(output, [ini, *inputs, *read])
    for feature in config.features():
        if feature.type in (*SECOND_PASS_TYPES, RESCORER_TYPE):
            config = config.without_feature(feature.name)
    sentences = dict.fromkeys(line for path in inputs for line in read_lines(path))
    decoder = Decoder(config, threads=threads)

    def entries(sentence: str) -> list[str]:
        pieces = decoder.requests(sentence).values()
        return [" ".join(piece.words) + first_pass(decoder.engine, piece) for piece in pieces]

    with progress("First pass", "sentences", len(sentences)) as advance:

        def lines() -> Iterator[str]:
            for entry in ordered_map(entries, sentences, threads):
                yield from entry
                advance(1)

        write_lines(output, lines())
