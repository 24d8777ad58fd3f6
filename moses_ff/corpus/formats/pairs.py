"""What every reader is asked for, and what it gives."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from moses_ff.corpus.languages import code_of
from moses_ff.errors import InputError

Languages = tuple[str | None, str | None]  # the standard codes of the source and the target
Place = int | str  # such as a line's number


@dataclass(frozen=True)
class Wanted:
    languages: Languages = (None, None)
    encoding: str = "utf-8"  # of files that do not declare theirs
    columns: tuple[str, ...] = ()
    must_have_columns: bool = True  # they may be meant for another of several files

    @classmethod
    def of(
        cls,
        source_language: str | None,
        target_language: str | None,
        encoding: str,
        columns: str | Sequence[str | int] | None,
    ) -> "Wanted":
        listed = columns.split(",") if isinstance(columns, str) else columns or ()
        names = tuple(str(column).strip() for column in listed)
        if columns is not None and not (len(names) == len({*names} - {""}) == 2):
            raise InputError("--columns takes the source's and the target's, as in 2,4 or en,de")
        return cls((code_of(source_language), code_of(target_language)), encoding, names)


@dataclass(frozen=True)
class Pairs:
    source: list[str]
    target: list[str]
    places: Sequence[Place]
    languages: Languages = (None, None)
    unit: str = "line"  # what `places` count
    skipped: Counter[str] = field(default_factory=Counter)  # by the reason
    origin: str = ""  # the names of the files
    is_named_in_reverse: bool = False  # those names suggest the other direction

    @classmethod
    def of(
        cls,
        entries: Iterable[tuple[Place, str, str]],
        languages: Languages,
        unit: str = "line",
        skipped: Counter[str] | None = None,
    ) -> "Pairs":
        places, source, target = [*map(list, zip(*entries, strict=True))] or ([], [], [])
        return cls(source, target, places, languages, unit, +(skipped or Counter()))

    def reversed(self) -> "Pairs":
        return replace(self, source=self.target, target=self.source, languages=self.languages[::-1])

    def place_of(self, row: int) -> str:
        return f"{self.origin}, {self.unit} {self.places[row]}"


def filled_in(languages: Languages, defaults: Languages) -> Languages:
    return languages[0] or defaults[0], languages[1] or defaults[1]
