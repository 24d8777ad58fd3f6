"""Streams a table, text or packed, through the native code that sets or strips its vectors."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from moses_ff import _engine
from moses_ff.errors import InputError
from moses_ff.files import StrPath, open_output
from moses_ff.grammar.inputs import Inputs
from moses_ff.grammar.pack import pack_text
from moses_ff.grammar.packed import Range, is_packed, open_pack, pack_chunks, write_pack
from moses_ff.grammar.text_table import Chunk, read_checked, read_chunks
from moses_ff.machine.parallel import thread_count
from moses_ff.machine.workers import Workers
from moses_ff.progress import progress

# Is given each chunk's survey, then None before the output gets its name. It may raise.
Inspect = Callable[[_engine.Survey | None], object]
Load = Callable[[], _engine.Decoration | None]  # None strips


class Shard(NamedTuple):
    """Consecutive chunks of a table, whose vectors are in memory together."""

    load: Load
    chunks: int | None = None  # by default all that are left


@dataclass(frozen=True)
class Table:
    path: StrPath
    inputs: Inputs | None  # the rules that cannot match these are left out
    threads: int | None

    def chunks(self, advance: Callable[[int], object]) -> Iterator[Chunk | Range]:
        if not is_packed(self.path):
            yield from read_chunks(self.path, advance)
            return
        rules = open_pack(self.path)
        ranges = pack_chunks(rules)
        for each in ranges:
            yield each
            advance(rules.rule_count // len(ranges))

    def survey(self, decoration: _engine.Decoration, chunks: slice) -> list[_engine.Survey]:
        """Show some chunks to a decoration that learns from them, and so must be this one."""
        workers = Workers(partial(_Tasks, self, lambda: decoration), self.threads, here=True)
        some = islice(self.chunks(lambda _: None), chunks.start, chunks.stop)
        return list(workers.map(_Tasks.survey, some))


class _Tasks:
    def __init__(self, table: Table, load: Load) -> None:
        self._path = table.path
        matcher = table.inputs.matcher() if table.inputs else None
        rules = open_pack(table.path) if is_packed(table.path) else None
        self._decorator = _engine.Decorator(decoration=load(), inputs=matcher, table=rules)

    def rewrite(self, chunk: Chunk | Range) -> tuple[Any, _engine.Survey]:
        """A packed piece, or text with the chunk that it came from, emptied."""
        if not isinstance(chunk, Chunk):
            return self._decorator.pack(*chunk)
        text, survey = read_checked(lambda whole: self._decorator.text(*whole), self._path, chunk)
        return (text, chunk._replace(text=b"")), survey

    def survey(self, chunk: Chunk | Range) -> _engine.Survey:
        return self.rewrite(chunk)[1]


class Rewriter:
    def __init__(self, table: Table, model_id: str, shards: Sequence[Shard]) -> None:
        self._table, self._model_id, self._shards = table, model_id, shards
        self._loaded: dict[int, Workers[_Tasks]] = {}

    def survey(self) -> list[_engine.Survey]:
        """What `write` would see."""
        return list(self._run(_Tasks.survey))

    def write(self, output: StrPath, inspect: Inspect) -> None:
        def results() -> Iterator[Any]:
            for result, survey in self._run(_Tasks.rewrite):
                inspect(survey)
                yield result

        path, threads, model_id = self._table.path, self._table.threads, self._model_id
        with open_output(output, thread_count(threads)) as stream:
            if is_packed(path):
                rules = open_pack(path)
                write_pack(stream.write, results(), lambda: (rules.words, model_id), output)
            elif is_packed(output):
                chunks = (old._replace(text=bytes(memoryview(text))) for text, old in results())
                pack_text(chunks, path, stream.write, output, threads, model_id=model_id)
            else:
                for text, _ in results():
                    stream.write(memoryview(text))
            inspect(None)

    def _run(self, task: Callable[[_Tasks, Chunk | Range], Any]) -> Iterator[Any]:
        with progress("Decorating" if self._model_id else "Stripping", "rules") as advance:
            chunks = self._table.chunks(advance)
            for number, (load, count) in enumerate(self._shards):
                if number not in self._loaded:
                    self._loaded.clear()  # memory holds one shard's vectors
                    tasks = partial(_Tasks, self._table, load)
                    self._loaded[number] = Workers(tasks, self._table.threads)
                yield from self._loaded[number].map(task, islice(chunks, count))


def require_convertible(table: StrPath, output: StrPath) -> None:
    if is_packed(table) and not is_packed(output):
        raise InputError(f"{table} is packed, so the output's name must end in .pack too")
