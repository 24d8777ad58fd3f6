import re
import shutil
import subprocess
from copy import copy

import pytest
from support import SAMPLE, refusal, run

from moses_ff import explain, train
from moses_ff.system.explaining.as_html import as_html
from moses_ff.system.explaining.as_text import as_text

SENTENCE = "Ich glaube, dass mein Bruder ein neues Fahrrad gekauft hat."


def substitutions(uses):
    for use in uses:
        for substitution in use.substitutions:
            yield substitution
            yield from substitutions([substitution.filler])


@pytest.fixture(scope="module")
def published(system, tmp_path_factory):
    """A system with the published method. Its alignment and baseline are done already."""
    folder = shutil.copytree(system.folder, tmp_path_factory.mktemp("published") / "system")
    dev = {"dev_source": SAMPLE / "dev.de", "dev_target": SAMPLE / "dev.en"}
    return train(SAMPLE / "train.de", SAMPLE / "train.en", output=folder, method="mean", **dev)


def test_trained_scores_add_up_to_the_feature(system):
    weights = [0.01] * 3
    weighted = copy(system)
    weighted.decoder = system.decoder.with_weights({"SemSource0": weights})
    explained, best = explain(weighted, SENTENCE), weighted.nbest(SENTENCE, 1)[0]
    uses = [*explained.pieces, *(gap.filler for gap in substitutions(explained.pieces))]
    shown = sum(score for use in uses for name, score in use.scores if name == "words")
    assert shown == pytest.approx(0.01 * best.features["SemSource0"][0], abs=1e-5)
    for page in as_text(explained), as_html(explained):
        assert re.search(r"context [+-]\d.* · words [+-]\d", page)


def test_the_explanation_is_of_the_translation(published):
    system = published
    explained, best = explain(system, SENTENCE), system.nbest(SENTENCE, 1)[0]
    assert explained.translation == best.text
    assert " ".join(piece.covers for piece in explained.pieces) == (
        system.read_line(explained.sentence).sentences[0].encoded
    )
    gaps = list(substitutions(explained.pieces))
    assert gaps
    assert sum(gap.similarity for gap in gaps) == pytest.approx(
        best.features["SemSource0"][0], abs=1e-4
    )
    corpus = (system.folder / "corpus/source").read_text()
    assert all(phrase in corpus for gap in gaps for phrase, _ in gap.nearest)
    silent = system.decoder.with_weights({"SemSource0": [0]})
    (sentence,) = system.read_line(SENTENCE).sentences
    assert explained.without_feature == sentence.restore(silent.translate(sentence.encoded)).text


def test_the_terminal_tree(published):
    system = published
    shown = run("moses-ff", "explain", system.folder, SENTENCE + "\x1b[2J").stdout
    assert re.search(r"└─ \[X\d\] = .* similarity -?\d\.\d\d\n.*nearest: ", shown)
    assert "Without the feature" in shown
    assert "\x1b" not in shown
    assert "at most 200 words" in refusal("moses-ff", "explain", system.folder, "ja " * 201)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_the_page_in_a_browser(published, tmp_path):
    system = published
    sentence = f"{SENTENCE} </title><script>document.write('x')</script><img src=x> $title"
    run("moses-ff", "explain", system.folder, sentence, "--html", tmp_path / "page.html")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    options = ["--headless", "--no-sandbox", f"--user-data-dir={tmp_path}/profile", *offline]
    command = ["chromium", *options, "--dump-dom", (tmp_path / "page.html").as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert page.count("<meter") == len(list(substitutions(explain(system, sentence).pieces))) > 0
    assert "&lt;script&gt;document.write('x')&lt;/script&gt;&lt;img src=x&gt; $title" in page
    assert not re.search(r"<(script|img|link|iframe)\b|https?:", page)
