"""Whatever is done to a file, it is read or refused. `make sanitize` runs many more rounds."""

from collections import Counter
from types import SimpleNamespace

import pytest
from mutations import chances, edited_text, with_edited_group, with_edited_section
from systems import TINY, first_pairs, write_ini

import moses_ff
from moses_ff import Decoder, InputError
from moses_ff.files import read_lines
from moses_ff.grammar.packed import open_pack

FEATURES = {
    "trained": ["SemanticNonterminal similarity=dot", "SemanticContext"],
    "mean": ["SemanticNonterminal", "SemanticNonterminal side=target", "SemanticTwoPass"],
}


@pytest.fixture(scope="module", params=FEATURES)
def tiny(request, tmp_path_factory):
    """So small that a sentence uses much of each file."""
    folder, method = tmp_path_factory.mktemp("tiny"), request.param
    corpus, model = first_pairs(folder, 2), folder / "model"
    limits = moses_ff.Limits(max_span=4)
    moses_ff.extract(*corpus, folder / "plain", glue_grammar=folder / "glue-grammar", limits=limits)
    if method == "trained":
        moses_ff.train_vectors(*corpus, model, settings=TINY)
    else:
        settings = moses_ff.EmbedSettings("brae", 4, min_count=1, rounds=1)
        moses_ff.embed(*corpus[:2], model, alignment=corpus[2], settings=settings)
    for name in "text", "rules.pack":
        moses_ff.decorate(folder / "plain", *corpus, model, folder / name, limits=limits)
    moses_ff.estimate_lm([corpus[1]], folder / "lm.bin")

    def ini(table, model=model):
        lines = [f"{line} name=S{i} path={model}" for i, line in enumerate(FEATURES[method])]
        sizes = [3, 2] if method == "trained" else [1] * len(lines)
        weights = [f"S{i}= {'0.1 ' * size}" for i, size in enumerate(sizes)]
        return write_ini(
            folder / "ini", table, features=lines, weights=weights, lm=folder / "lm.bin"
        )

    def decode(ini):
        decoder = Decoder(ini, threads=1).with_search(pop_limit=20)
        for sentence in read_lines(corpus[0]):
            decoder.nbest(sentence, 3)[0].alignment  # noqa: B018

    return SimpleNamespace(**locals())


def assert_read_or_refused(path, edit, *uses):
    """Both must happen, or the edits would test little."""
    outcomes = Counter()
    for chance in chances():
        path.unlink(missing_ok=True)
        path.write_bytes(edit(chance))
        for use in uses:
            try:
                use()
                outcomes["read"] += 1
            except InputError:
                outcomes["refused"] += 1
    assert min(outcomes["read"], outcomes["refused"]) > outcomes.total() / 25


def test_moses_ini(tiny):
    whole, path = tiny.ini(tiny.folder / "rules.pack").read_bytes(), tiny.folder / "edited.ini"
    whole = whole.replace(bytes(tiny.folder) + b"/", b"")  # or the edits would depend on its name
    assert_read_or_refused(path, lambda c: edited_text(whole, c), lambda: tiny.decode(path))


def test_rule_lines_and_their_vectors(tiny):
    whole, path = (tiny.folder / "text").read_bytes(), tiny.folder / "edited"
    out = tiny.folder / "out"
    assert_read_or_refused(
        path,
        lambda chance: edited_text(whole, chance),
        lambda: tiny.decode(tiny.ini(path)),
        lambda: moses_ff.strip(path, out, threads=1),
        lambda: moses_ff.prune(path, out, method="entropy", threads=1),
    )


@pytest.mark.parametrize("part", ["groups", "sections"])
def test_packed_tables(tiny, part):
    table, path = tiny.folder / "rules.pack", tiny.folder / "edited.pack"
    whole, groups_end = table.read_bytes(), open_pack(table).marks[-1]
    out, sides = tiny.folder / "out.pack", {"source": tiny.corpus[0], "target": tiny.corpus[1]}

    def edit(chance):
        if part == "groups":
            return with_edited_group(whole, groups_end, chance)
        return with_edited_section(whole, chance)

    assert_read_or_refused(
        path,
        edit,
        lambda: tiny.decode(tiny.ini(path)),
        lambda: moses_ff.filter_table(path, tiny.corpus[:1], out, threads=1),
        lambda: moses_ff.decorate(path, *tiny.corpus, tiny.model, out, threads=1),
        lambda: moses_ff.prune(path, out, method="significance", threads=1, **sides),
    )


def test_vector_models(tiny):
    whole, path = tiny.model.read_bytes(), tiny.folder / "edited.model"
    plain, out = tiny.folder / "plain", tiny.folder / "out.pack"

    def decorate_and_decode():
        moses_ff.decorate(plain, *tiny.corpus, path, out, threads=1)
        tiny.decode(tiny.ini(out, path))

    assert_read_or_refused(
        path,
        lambda chance: with_edited_section(whole, chance),
        decorate_and_decode,
        lambda: moses_ff.neighbours(path, "ein hund", translate=True),
        lambda: moses_ff.add_similarity(plain, path, out, threads=1),
    )
