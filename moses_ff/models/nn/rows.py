"""Sums of rows of a table, with their gradients."""

from dataclasses import dataclass

import numpy as np

from moses_ff._training import add_rows, distinct, row_dots
from moses_ff.corpus.aligned import Integers
from moses_ff.models.nn.layers import Floats


@dataclass(frozen=True)
class RowGradients:
    """Of a table of which a batch touches few rows."""

    rows: Integers
    values: Floats

    @classmethod
    def summed(cls, table: Floats, rows: Integers, deltas: Floats, of: Integers) -> "RowGradients":
        """The row `rows[i]` gets `deltas[of[i]]`."""
        touched, places = distinct(rows, len(table))
        return cls(touched, summed_rows(len(touched), places, deltas, of))


def summed_rows(
    count: int, sum_rows: Integers, terms: Floats, term_rows: Integers, by: Floats | None = None
) -> Floats:
    """`count` sums. The sum `sum_rows[i]` has the term `by[i] * terms[term_rows[i]]`."""
    sums = np.zeros((count, terms.shape[1]), terms.dtype)
    add_rows(sums, sum_rows, terms, term_rows, by)
    return sums


@dataclass(frozen=True)
class RowProducts:
    """z_i = a[a_rows[i]] · b[b_rows[i]], so da = Σ dz b and db = Σ dz a."""

    a: Floats
    a_rows: Integers
    b: Floats
    b_rows: Integers

    def forward(self) -> Floats:
        return row_dots(self.a, self.a_rows, self.b, self.b_rows)

    def backward(self, deltas: Floats) -> tuple[Floats, Floats]:
        return (
            summed_rows(len(self.a), self.a_rows, self.b, self.b_rows, deltas),
            summed_rows(len(self.b), self.b_rows, self.a, self.a_rows, deltas),
        )


def ranges(starts: Integers, sizes: Integers) -> tuple[Integers, Integers]:
    """The numbers in all these ranges, and for each the number of its range."""
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return np.arange(len(owners)) + (starts + sizes - np.cumsum(sizes))[owners], owners
