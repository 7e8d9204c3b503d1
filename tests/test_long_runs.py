"""Kills, full disks, resuming, and a real Dask cluster on this machine."""

import contextlib
import signal
import subprocess
import time

import numpy as np
import pytest
from media import sign, write_clip

from scenetext import cluster
from scenetext.errors import RunError
from scenetext.inputs import tasks_from
from scenetext.settings import Reading

JOB = "textmap in --recipe fast --maps -o r.jsonl"


@pytest.fixture(autouse=True)
def pictures(tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(12):
        sign(f"GATE {number}").save(tmp_path / "in" / f"{number:02}.png")


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_leaves_nothing_that_looks_complete(tmp_path, sh, stop, jobs):
    line, partial = sh("textmap in/00.png").stdout.encode(), tmp_path / "r.jsonl.partial"
    with subprocess.Popen(
        ["group-lines", "-o", "r.jsonl", "--jobs", jobs],
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(line)
        process.stdin.flush()
        while not (partial.exists() and partial.read_bytes().endswith(b"\n")):
            assert process.poll() is None
            time.sleep(0.02)
        assert "another run" in sh("group-lines -o r.jsonl", status=2).stderr
        process.send_signal(stop)
        assert process.wait(60) == (130 if stop == signal.SIGINT else -stop)
        assert process.stderr.read() == b""
    assert not (tmp_path / "r.jsonl").exists()


@pytest.mark.parametrize("job", [JOB, "scenetext detect in --recipe fast --keep k -o r.jsonl"])
def test_resuming_after_a_full_disk_gives_the_same_files(tmp_path, sh, job):
    sh(f"mkdir whole && cd whole && ln -s ../in && {job}")
    sh("mkdir cut && cd cut && ln -s ../in")
    assert "too large" in sh(f"cd cut && ulimit -f 6 && {job}", status=1).stderr
    assert not list((tmp_path / "cut").rglob("*.jsonl"))
    assert "cannot resume" in sh(f"cd cut && {job} --resume --ignore-exif", status=2).stderr
    (tmp_path / "in" / "00.png").write_text("would fail if it were read again")
    sh(f"cd cut && {job} --resume")
    assert contents(tmp_path / "cut") == contents(tmp_path / "whole")


def test_a_full_standard_output_is_an_error(sh):
    assert "No space left" in sh("textmap in > /dev/full", status=1).stderr


@contextlib.contextmanager
def local_cluster(**options):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        host="127.0.0.1", dashboard_address=None, threads_per_worker=1, **options
    ) as running:
        yield running


def test_a_cluster_gives_the_same_bytes(tmp_path, sh):
    write_clip(tmp_path / "in" / "clip.mp4", [np.asarray(sign())] * 3)
    (tmp_path / "in" / "05.png").write_text("damaged")
    job = "scenetext detect in --recipe fast --set textmap.maps=true --arrays"
    with local_cluster(n_workers=1) as running:
        remote = sh(f"{job} --scheduler {running.scheduler_address}", status=1)
        assert running.scheduler.n_tasks >= 15
    assert remote.stdout == sh(job, status=1).stdout


def test_a_cluster_whose_workers_died_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 2)
    task = next(tasks_from([tmp_path / "in"], "fast", Reading()))
    with local_cluster(n_workers=1, processes=False, protocol="tcp") as running:
        address = running.scheduler_address
        with (
            pytest.raises(RunError, match="no workers"),
            cluster.on_cluster(repr, address) as (remote, _),
        ):
            assert "00.png" in remote(task)
            running.scale(0)
            running.sync(running._correct_state)
            remote(task)
