"""Writes the first pass of two-pass decoding to a file, for Moses."""

from collections.abc import Iterable, Iterator

from moses_ff.arguments import path_list
from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.feature_specs import TWO_PASS_TYPE
from moses_ff.decoding.ini import Ini
from moses_ff.files import StrPath, read_lines, require_files, require_output, write_lines
from moses_ff.parallel import ordered_map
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
    require_output(output, [ini, *inputs, *config.model_files(("path", "parses"))])
    for feature in config.features():
        if feature.type == TWO_PASS_TYPE:
            config = config.without_feature(feature.name)
    sentences = dict.fromkeys(line for path in inputs for line in read_lines(path))
    decoder = Decoder(config, threads=threads)
    with progress("First pass", "sentences", len(sentences)) as advance:

        def lines() -> Iterator[str]:
            for entry in ordered_map(decoder.first_pass_lines, sentences, threads):
                yield from entry
                advance(1)

        write_lines(output, lines())
