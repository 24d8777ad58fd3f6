"""What to do about a table in one of Moses' binary formats, which we do not read."""

import shlex
from dataclasses import replace
from pathlib import Path

from moses_ff.decoding.ini import FeatureLine, Ini
from moses_ff.progress import log

BINARISED_TYPES = ("PhraseDictionaryOnDisk", "ProbingPT")


def with_text_table(feature: FeatureLine, ini: Ini) -> FeatureLine:
    """Moses' filter script, and so EMS, leaves the text of a table beside its binarised form."""
    binarised = ini.resolve(feature.settings.get("path", "table"))
    stem = Path(binarised.parent, binarised.stem)
    text = next((path for path in (Path(f"{stem}.gz"), stem) if path.is_file()), None)
    if text and stem.name.startswith("phrase-table.") and stem.with_name("info").is_file():
        log.info("Reading %s, from which %s was made", text, binarised)
        settings = {**feature.settings, "path": str(text.absolute())}
        return replace(feature, type="PhraseDictionaryMemory", settings=settings)
    packed = f"{stem}.pack"
    command = shlex.join(["moses-ff", "pack", str(text or "TEXT_TABLE"), "-o", packed])
    raise feature.line.error(
        f"{feature.type} is not supported. Pack the text table that it was made from, with"
        f" `{command}`, and make this line a PhraseDictionaryPacked with path={packed}"
    )
