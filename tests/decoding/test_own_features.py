import subprocess
from itertools import pairwise

import numpy as np
import pytest
from support import BIN, ROOT, code_blocks, refusal, run
from systems import SENTENCES, as_input, parse_nbest, write_ini

from moses_ff import Decoder, Feature


class Length(Feature):
    """Counts words in all three ways."""

    size = 3

    def evaluate_in_isolation(self, rule):
        return sum(isinstance(word, str) for word in rule.target), 0, 0

    def evaluate_with_source_context(self, sentence, application):
        own = set(range(*application.span)).difference(*(range(*gap) for gap in application.gaps))
        assert [sentence[i] for i in sorted(own)] == [
            word for word in application.rule.source if isinstance(word, str)
        ]
        return 0, len(own), 0

    def evaluate_when_applied(self, sentence, application, gap_states):
        length = sum(gap_states) + sum(isinstance(word, str) for word in application.rule.target)
        return (0, 0, length**2 * (application.span == (0, len(sentence)))), length


def test_each_hook_sees_what_it_should(sample):
    decoder = Decoder(
        sample.ini, features={"Length": Length()}, weights={"Length": [0.1, 0.2, -0.05]}
    )
    weights = np.concatenate([decoder.weights[feature.name] for feature in decoder.features])
    found = decoder.with_search(pop_limit=30).nbest_batch(SENTENCES[:6], 20, threads=3)
    for sentence, best in zip(SENTENCES, found, strict=False):
        np.testing.assert_allclose(best.features @ weights, best.scores, atol=1e-3)
        for each in best:
            length = len(each.text.split()) + 2
            assert each.features["Length"] == (length, len(sentence.split()) + 2, length**2)


@pytest.mark.parametrize(
    "hook", ["initialize_for_input", "evaluate_in_isolation", "evaluate_with_source_context"]
)
def test_a_hooks_exception_reaches_the_caller(sample, hook):
    broken = type("Broken", (Feature,), {hook: lambda *_: 1 / 0})
    decoder = Decoder(sample.ini, features={"Broken": broken()})
    with pytest.raises(ZeroDivisionError):
        decoder.translate("ich")
    with pytest.raises(ZeroDivisionError):
        decoder.translate_batch(SENTENCES)


@pytest.mark.parametrize(("scores", "message"), [((1, 2), "2 scores"), (float("nan"), "nan")])
def test_impossible_scores_are_refused(sample, scores, message):
    wrong = type("Wrong", (Feature,), {"evaluate_in_isolation": lambda *_: scores})
    with pytest.raises(ValueError, match=message):
        Decoder(sample.ini, features={"Wrong": wrong()}).translate("ich")


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent:Class", "PYTHONPATH"), ("os:system", "not a Feature"), ("x", "module:")],
)
def test_only_features_can_be_named(sample, tmp_path, name, message):
    ini = write_ini(tmp_path / "ini", sample.packed, features=[f"PythonFeature class={name}"])
    assert message in refusal("moses-ff-decode", "-f", ini)


def test_the_manuals_examples(sample, tmp_path, monkeypatch):
    page = ROOT / "docs/own-features.md"
    (tmp_path / "repeats.py").write_text(code_blocks(page, "python")[0])
    (tmp_path / "jumps.pyx").write_text(code_blocks(page, "cython")[0])
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    subprocess.run([BIN / "cythonize", "-i", "jumps.pyx"], cwd=tmp_path, check=True)
    ini = write_ini(tmp_path / "moses.ini", sample.packed, more="[cube-pruning-pop-limit]\n30")
    ini.write_text(ini.read_text() + "".join(code_blocks(page, "ini")))

    sentences = [*SENTENCES, "der hund hund ."]
    output = run("moses-ff-decode", "-f", ini, "-n-best-list", "-", 20, stdin=as_input(sentences))
    lines = [line for lines in parse_nbest(output.stdout).values() for line in lines]
    assert lines[0][1][1] == "Repeats0="
    for text, _, values in lines:
        words = text.split()
        assert values[1] == sum(a == b for a, b in pairwise(words))
    assert any(values[1] for _, _, values in lines)

    monkeypatch.syspath_prepend(tmp_path)
    swapped = 0
    for best in Decoder(ini).nbest_batch(SENTENCES, 50):
        for each in best:
            expected = sum(
                node.span[1] - node.span[0]
                for node in each.derivation.walk()
                if tuple(p for p in node.target_parts() if not isinstance(p, str)) != node.children
            )
            assert each.features["Jumps0"] == (expected,)
            swapped += expected
    assert swapped
    monkeypatch.chdir(tmp_path)
    exec(code_blocks(page, "python")[1], {})
