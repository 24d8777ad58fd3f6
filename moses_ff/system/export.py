"""Copies from a system only what translating needs."""

from pathlib import Path

from moses_ff.files import StrPath
from moses_ff.progress import log
from moses_ff.system import layout, ownership


def export(system: StrPath, output: StrPath) -> None:
    """Write a system that translates alike, without the training text or the finished steps.

    It has `moses.ini` as it now stands, and a copy of any model of your own that it names.
    """
    origin, folder = Path(system), Path(output)
    with layout.opened(origin) as facts:
        names = list(filter(layout.is_needed_to_translate, layout.files_in_use(origin, facts)))
        ini, files = layout.contents(origin, facts, names)
        with layout.claimed(folder, ownership.EXPORTED, origin):
            layout.publish(folder, files, ini, facts | {"kind": ownership.EXPORTED})
    log.info("The exported system is in %s. Its models still hold phrases of the text", folder)
