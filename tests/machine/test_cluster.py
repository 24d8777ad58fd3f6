"""A real Dask scheduler with two worker processes, on the loopback interface."""

import os
import signal
import threading
import time
from unittest import mock

import pytest
from distributed import Client, LocalCluster
from systems import CORPUS, TOKENIZED

from moses_ff import Decoder, InputError, TuneSettings, decorate, extract, prune, resources, tune
from moses_ff.files import read_lines


@pytest.fixture(scope="module")
def cluster():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        yield client


def tasks_done(cluster):
    return cluster.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)


def test_extraction_survives_the_death_of_a_worker(cluster, sample, tmp_path):
    victim, start = min(cluster.run(os.getpid).values()), tasks_done(cluster)
    killed_at = []

    def kill_midway():
        while tasks_done(cluster) < start + 30:
            time.sleep(0.01)
        os.kill(victim, signal.SIGKILL)
        killed_at.append(tasks_done(cluster))

    threading.Thread(target=kill_midway, daemon=True).start()
    with (
        resources(scheduler=cluster.scheduler.address),
        mock.patch("moses_ff.grammar.extraction._LEAST_TASK", 2000),
        mock.patch("moses_ff.grammar.extraction._RECORDS_A_PART", 1),
    ):
        extract(*CORPUS, tmp_path / "rules", good_turing=True)
    assert killed_at[0] < tasks_done(cluster)
    assert (tmp_path / "rules").read_bytes() == sample.table.read_bytes()


def test_every_job_gives_what_it_gives_here(cluster, sample, trained, tmp_path, monkeypatch):
    dev, references = (list(read_lines(TOKENIZED / f"dev.{x}"))[:20] for x in ("de", "en"))
    learning = {"ini": sample.ini, "dev": TOKENIZED / "dev.de"}
    jobs = [
        lambda: extract(*CORPUS, "out.pack", for_input=[TOKENIZED / "dev.de"], good_turing=True),
        lambda: decorate(sample.table, *CORPUS, sample.model, "out.pack"),
        lambda: decorate(sample.packed, *CORPUS, trained.model, "out.pack"),
        lambda: prune(sample.packed, "out.pack", source=CORPUS[0], target=CORPUS[1], **learning),
        lambda: tune(Decoder(sample.ini), dev, [references], settings=TuneSettings(refine=True)),
    ]
    monkeypatch.chdir(tmp_path)
    for job in jobs:
        here = job(), (tmp_path / "out.pack").read_bytes()
        start = tasks_done(cluster)
        with resources(scheduler=cluster.scheduler.address):
            assert (job(), (tmp_path / "out.pack").read_bytes()) == here
        assert tasks_done(cluster) > start


def test_a_fault_in_the_input_comes_back_as_a_message(cluster, sample, tmp_path):
    (tmp_path / "table").write_text(f"{next(read_lines(sample.table))}\nno rule\n")
    with resources(scheduler=cluster.scheduler.address), pytest.raises(InputError, match="line 2"):
        decorate(tmp_path / "table", *CORPUS, sample.model, tmp_path / "out")
