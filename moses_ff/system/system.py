"""A trained system, which translates raw text."""

from pathlib import Path

from moses_ff.decoding.decoder import Decoder
from moses_ff.files import StrPath
from moses_ff.system import layout
from moses_ff.system.line_reading import load_reader
from moses_ff.system.translator import Translator
from moses_ff.text import respelling


class System(Translator):
    """The folder that `train` wrote, loaded. Any number of threads may use it.

    A system trained on tokenised text takes and gives tokenised text.
    """

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder).absolute()
        with layout.opened(self.folder) as description:
            respells = respelling.FILE_NAME in description["files"]
            reader = load_reader(self.folder, tokenized=description["tokenized"], respells=respells)
            super().__init__(Decoder(layout.read_ini(self.folder)), reader)
