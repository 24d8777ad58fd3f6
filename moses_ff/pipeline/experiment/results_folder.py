"""An experiment's report, written so that the user's edits to an earlier one are kept."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from moses_ff.machine.scratch import scratch_folder
from moses_ff.storage import owned
from moses_ff.storage.replacement import replacement

_RECORD = ".moses-ff.results"


@contextmanager
def results_folder(folder: Path) -> Iterator[Path]:
    """An empty folder, whose files then replace the earlier results in the claimed `folder`."""
    with scratch_folder(folder / _RECORD) as scratch:
        (results := scratch / "results").mkdir()
        yield results
        with replacement(folder, owned.with_record(folder, _RECORD)) as new:
            for path in sorted(results.iterdir()):
                new.copy(path.name, path)
            new.write(_RECORD, json.dumps(new.digests, indent=1).encode())
