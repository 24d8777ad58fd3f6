"""Every command that writes a folder, among foreign files, links and edits, and killed midway."""

import random
import shutil

import pytest
from folders import append, put, run_killed, state, translations
from support import run
from systems import TOKENIZED, corpus_options, first_pairs

from moses_ff.files import read_lines, write_lines

NAMES = [
    "notes.txt",
    ".hidden",
    "moses.ini.bak",
    "lm7.bin",
    "corpus/mine",
    "source/mine",
    "kept-1/mine",
    "deep/er/mine",
    "work/mine",
    "work/job/files.json",
    "work/job.partial/mine",
    "work/lm-0123456789abcdef/lm.bin",
    "work/tune-0123456789abcdef.partial/mine",
    ".moses-ff-scratch-mine/mine",
]


class User:
    """Leaves things about, and later looks for them."""

    def __init__(self, outside, chance):
        self.outside, self.chance = put(outside / "precious").parent, chance
        self.foreign, self.edits = {outside / "precious": state(outside / "precious")}, []

    def meddle(self, folder, editable):
        for path in (folder / name for name in self.chance.sample(NAMES, 6)):
            if path not in self.foreign:
                put(path, str(self.chance.random())).chmod(self.chance.choice([0o600, 0o444]))
                if target := self.chance.choice([None, None, "precious", ".", "absent"]):
                    path.unlink()
                    path.symlink_to(self.outside / target)
                self.foreign[path] = state(path)
        for name in editable:
            append(folder / name, remark := f"# {self.chance.random()}\n")
            self.edits.append((folder, name, remark))

    def find_everything(self):
        assert {path: state(path) for path in self.foreign} == self.foreign
        assert [path.name for path in self.outside.iterdir()] == ["precious"]
        for folder, name, remark in self.edits:
            copies = [folder / name, *folder.glob(f"kept-*/{name}")]
            assert any(remark in path.read_text() for path in copies if path.exists())


@pytest.mark.parametrize("seed", [1, 2])
def test_systems(folder, original, other, disk, tmp_path, seed):
    chance = random.Random(seed)
    user = User(tmp_path / "outside", chance)
    if seed % 2:
        (folder / "work").symlink_to(shutil.move(folder / "work", disk))
    small, shipped = tmp_path / "small", tmp_path / "shipped"
    pruning = ["prune", folder, "--method=threshold", "--keep=0.5", "-o", small]
    exporting = ["export", folder, "-o", shipped]
    for command in pruning, exporting:
        run("moses-ff", *command)
    corpus = corpus_options(first_pairs(tmp_path, 45))
    training = ["train", "--tokenized", "--no-semantic", *corpus, "-o", folder]

    for command in training, pruning, exporting:
        output = command[-1]
        seen = [translations(output)]
        for changes, after in (chance.randrange(15), ""), (chance.randrange(12), "plan.json"):
            user.meddle(output, ["moses.ini", *["corpus/target"] * (output == small)])
            assert run_killed(changes, *command, after=after)
            seen.append(translations(output))
            user.find_everything()
        run("moses-ff", *command)
        user.find_everything()
        assert all(each in (seen[0], translations(output)) for each in seen)
    assert translations(folder) == translations(shipped) == translations(other)
    assert translations(other) != translations(original)


def test_an_experiment(tmp_path):
    chance, folder = random.Random(3), tmp_path / "experiment"
    user = User(tmp_path / "outside", chance)
    for name in "dev.de", "dev.en", "test.de", "test.en":
        write_lines(tmp_path / name, list(read_lines(TOKENIZED / name))[:8])
    source, target, links = first_pairs(tmp_path, 30)

    def command(order):
        text = f"""
            [data]
            source = "{source.name}"
            target = "{target.name}"
            alignment = "{links.name}"
            dev_source = "dev.de"
            dev_references = "dev.en"
            test_source = "test.de"
            test_references = "test.en"
            [settings]
            runs = 1
            lm_order = {order}"""
        return "experiment", put(tmp_path / "config.toml", text), "-o", folder

    run("moses-ff", *command(2))
    user.meddle(folder, ["results.md"])
    assert run_killed(chance.randrange(10), *command(3), after="/work/")
    user.find_everything()
    run("moses-ff", *command(3))
    user.find_everything()
    assert "BLEU" in (folder / "results.md").read_text()
