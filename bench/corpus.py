"""A folder of tokenised text: train, dev and test in two languages, and train.align."""

import sys
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from moses_ff.files import read_lines, write_lines

TARGET = "en"

_LEAST_LINES = 60


@dataclass(frozen=True)
class Corpus:
    folder: Path

    @property
    def language(self) -> str:
        names = {path.name.split(".")[1] for path in self.folder.glob("train.*")}
        if len(found := names - {TARGET, "align"}) != 1:
            sys.exit(f"{self.folder} needs train.{TARGET} and one source text, such as train.de")
        return found.pop()

    @property
    def name(self) -> str:
        return f"{self.language}-{TARGET}"

    def files(self, part: str, suffix: str) -> list[Path]:
        """Several, if there are several references."""
        if not (found := sorted(self.folder.glob(f"{part}.{suffix}*"))):
            sys.exit(f"{self.folder} has no {part}.{suffix}")
        return found

    def training(self) -> list[Path]:
        return [self.files("train", suffix)[0] for suffix in (self.language, TARGET, "align")]

    def lines(self, part: str, count: int | None = None) -> list[list[str]]:
        """The source, then each reference."""
        paths = [self.files(part, self.language)[0], *self.files(part, TARGET)]
        return [list(islice(read_lines(path), count)) for path in paths]

    def share(self, divisor: int, folder: Path) -> "Corpus":
        """A copy with the first part of each file."""
        folder.mkdir(parents=True, exist_ok=True)
        for part in "train", "dev", "test":
            for suffix in [self.language, TARGET, "align"][: 3 if part == "train" else 2]:
                lines = list(read_lines(self.files(part, suffix)[0]))
                write_lines(
                    folder / f"{part}.{suffix}", lines[: max(len(lines) // divisor, _LEAST_LINES)]
                )
        return Corpus(folder)
