"""The moses.ini of a new system, with the weights that tuning starts from."""

from pathlib import Path

from moses_ff.decoding.ini import Ini
from moses_ff.system import layout

_FACTORS = "input-factor=0 output-factor=0"
_BASE = f"""\
# A system from moses-ff train. Paths are relative to this folder: run Moses from inside it.

[search-algorithm]
3

[input-factors]
0

[non-terminals]
X

[mapping]
0 T 0
1 T 1

[max-chart-span]
20
1000

[cube-pruning-pop-limit]
200

[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty
PhraseDictionaryPacked name=TranslationModel0 num-features=4 path={layout.TABLE} {_FACTORS}
PhraseDictionaryMemory name=TranslationModel1 num-features=1 path={layout.GLUE} {_FACTORS}

[weight]
UnknownWordPenalty0= 1
WordPenalty0= -1
PhrasePenalty0= 0.2
TranslationModel0= 0.2 0.2 0.2 0.2
TranslationModel1= 1
"""
_LANGUAGE_MODEL_WEIGHT = 0.5  # shared among them


def initial_ini(language_models: int) -> Ini:
    ini = Ini.parse(_BASE.splitlines(), Path())
    for i in range(language_models):
        ini = ini.with_line("feature", f"KENLM name=LM{i} factor=0 path=lm{i}.bin")
        ini = ini.with_weights({f"LM{i}": [_LANGUAGE_MODEL_WEIGHT / language_models]})
    return ini
