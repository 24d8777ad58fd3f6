"""A word's vector is the sum of those of its spellings: the word itself and its affixes."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from moses_ff import _engine
from moses_ff.corpus.aligned import Integers
from moses_ff.files import as_bytes
from moses_ff.models.nn.layers import Floats
from moses_ff.models.nn.rows import RowGradients, ranges, summed_rows

_LEAST_WORD_COUNT = 2
_LEAST_AFFIX_TYPES = 3


class Spellings:
    """The words have their numbers. Then they come again as if unseen: by their affixes alone."""

    def __init__(self, words: Sequence[str], counts: Integers) -> None:
        found = [_engine.spellings(as_bytes(word)) for word in words]
        types = Counter(affix for each in found for affix in each[1:])
        unseen = [[a for a in each[1:] if types[a] >= _LEAST_AFFIX_TYPES] for each in found]
        seen = [
            [word, *affixes] if count >= _LEAST_WORD_COUNT else affixes
            for word, count, affixes in zip(words, counts, unseen, strict=True)
        ]
        self.names = list(dict.fromkeys(part for row in seen for part in row))
        numbers = {part: i for i, part in enumerate(self.names)}
        self._rows = np.array([numbers[part] for row in seen + unseen for part in row], np.int64)
        self._sizes = np.array(list(map(len, seen + unseen)))
        self._starts = np.cumsum(self._sizes) - self._sizes

    def embed(
        self, words: Integers, table: Floats
    ) -> tuple[Floats, Callable[[Floats], RowGradients]]:
        """x = S E, where S marks each word's spellings and E is the table. So dE = Sᵀ dx."""
        places, owners = ranges(self._starts[words], self._sizes[words])
        rows = self._rows[places]
        vectors = summed_rows(len(words), owners, table, rows)
        return vectors, lambda deltas: RowGradients.summed(table, rows, deltas, owners)
