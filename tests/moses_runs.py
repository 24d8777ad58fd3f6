"""The runs whose outputs are kept in moses/recorded, for machines without Moses.

To record them again, with a Moses that has the feature:  MOSES_ROOT=... python tests/moses_runs.py
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

from support import MOSES_ROOT, ROOT
from systems import (
    CORPUS,
    SENTENCES,
    as_input,
    first_pairs,
    write_random_model,
    write_semantic_ini,
    write_trained_ini,
)

import moses_ff
from moses_ff.files import read_lines

RECORDED = ROOT / "tests/moses/recorded"
TABLE_PAIRS = 12
TRAINED = {"trained": None, "context": ""}
OUTPUTS = ("nbest.txt", "trace.txt", "alignment.txt")
INPUT = as_input(
    [
        *SENTENCES[:8],
        "",
        "ich habe 42 xyzzy gekauft .",
        'wo ist <n translation="the lift||a lift" prob="0.6||0.4">der fahrstuhl</n> ?',
    ]
)
REORDERED = [line for line in read_lines(CORPUS[0]) if " nicht " in line]
TRAINED_INPUT = INPUT + as_input(REORDERED[:10])


def moses_program(name, *arguments, stdin="", cwd=None):
    command = [MOSES_ROOT / name, *map(str, arguments)]
    result = subprocess.run(command, input=stdin, cwd=cwd, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr[-3000:]
    return result.stdout


def train_with_moses(folder, pairs, *options):
    """Returns the corpus and the table."""
    corpus = first_pairs(folder, pairs)
    (folder / "model").mkdir()
    moses_program(
        "scripts/training/train-model.perl",
        *("-root-dir", folder, "-corpus", folder / "corpus", "-f", "de", "-e", "en"),
        *("-alignment-file", folder / "aligned", "-alignment", "given", "-cores", 1),
        *("-first-step", 4, "-last-step", 6, "-hierarchical", "-score-options=--GoodTuring"),
        *options,
    )
    return corpus, folder / "model/rule-table.gz"


def decoding_flags(folder):
    """Builds a decorated system in `folder`; the flags write OUTPUTS there."""
    table, decorated = folder / "rules", folder / "decorated"
    model = write_random_model(folder / "vectors.model")
    moses_ff.extract(*CORPUS, table, glue_grammar=folder / "glue-grammar", good_turing=True)
    moses_ff.decorate(table, *CORPUS, model, decorated)
    nbest, trace, alignment = (folder / name for name in OUTPUTS)
    return [
        *(
            "-f",
            write_semantic_ini(folder / "moses.ini", decorated, model),
            "-xml-input",
            "inclusive",
        ),
        *("-n-best-list", nbest, 8, "distinct", "-T", trace, "-alignment-output-file", alignment),
    ]


def trained_flags(folder, name):
    """Likewise for the default method, with n-best lists alone.

    Training differs from machine to machine, so small models are kept with the outputs:
    "trained" is of the first release, and "context" has the target context too.
    """
    table, decorated, model = folder / "rules", folder / "trained", RECORDED / f"{name}.model"
    moses_ff.extract(*CORPUS, table, glue_grammar=folder / "glue-grammar", good_turing=True)
    moses_ff.decorate(table, *CORPUS, model, decorated)
    ini = write_trained_ini(folder / "trained.ini", decorated, model, context=TRAINED[name])
    few_glue_rules = ["-weight-overwrite", "TM1= -1"]  # or hardly a rule would have a gap
    return [
        "-f",
        ini,
        *few_glue_rules,
        "-xml-input",
        "inclusive",
        "-n-best-list",
        "-",
        8,
        "distinct",
    ]


def record(folder):
    shutil.copy(train_with_moses(folder, TABLE_PAIRS)[1], RECORDED)
    flags = decoding_flags(folder)
    (RECORDED / "output.txt").write_text(moses_program("bin/moses", *flags, stdin=INPUT))
    for name in OUTPUTS:
        shutil.copy(folder / name, RECORDED)
    (RECORDED / "weights.txt").write_text(moses_program("bin/moses", *flags, "-show-weights"))
    for name in TRAINED:
        lists = moses_program("bin/moses", *trained_flags(folder, name), stdin=TRAINED_INPUT)
        (RECORDED / f"{name}-nbest.txt").write_text(lists)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(Path(scratch))
