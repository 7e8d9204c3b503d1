"""Kills, full disks, resuming, and a real Dask cluster on this machine."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from media import sign, write_clip

from scenetext.core.errors import RunError
from scenetext.run import cluster
from scenetext.run.workers import ordered_map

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


@pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked on Linux alone")
@pytest.mark.parametrize(
    ("victim", "stop", "status"),
    [("run", signal.SIGKILL, -9), ("all", signal.SIGINT, 130), ("worker", signal.SIGKILL, 1)],
)
def test_forked_workers_end_with_their_run_and_it_with_them(tmp_path, victim, stop, status):
    partial = tmp_path / "r.jsonl.partial"
    with subprocess.Popen(
        ["textmap", *["in"] * 2000, "-o", "r.jsonl", "--jobs", "2"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while not (partial.exists() and partial.stat().st_size):
            assert run.poll() is None
            time.sleep(0.02)
        worker, _ = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
        os.kill({"run": run.pid, "all": -run.pid, "worker": int(worker)}[victim], stop)
        # Standard error ends only when every process that shares it has.
        said = run.communicate(timeout=60)[1].decode()
    assert run.returncode == status
    assert ".png: a worker was killed" in said if victim == "worker" else said == ""
    assert "Traceback" not in said
    assert not (tmp_path / "r.jsonl").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked on Linux alone")
def test_a_worker_that_dies_halfway_through_its_result_does_not_hang_the_run(sh, tmp_path):
    (tmp_path / "run.py").write_text(
        """
import os
from multiprocessing.connection import Connection
from scenetext.run.processes import forked_workers
from scenetext.run.workers import WorkersLost, ordered_map

def work(item):
    def die(pipe, content):
        os.write(pipe.fileno(), len(content).to_bytes(4, "big") + content[:10])
        os.kill(os.getpid(), 9)
    Connection.send_bytes = die

try:
    with forked_workers(2) as workers:
        list(ordered_map(work, [1], workers))
except WorkersLost as error:
    print(error, flush=True)
    os._exit(0)
"""
    )
    assert sh(f"timeout 60 {sys.executable} run.py").stdout.startswith("a worker was killed")


def test_workers_need_nothing_that_only_some_builds_of_python_have(sh):
    run = (
        'import os; vars(os).pop("memfd_create", 0); from scenetext_tools.main import main; main()'
    )
    job = "detect in --recipe fast"
    assert (
        sh(f"{sys.executable} -c '{run}' {job} -j 2").stdout == sh(f"scenetext {job} -j 1").stdout
    )


def test_a_reader_that_leaves_early_ends_the_workers_quietly(sh):
    sh("scenetext detect in --arrays")  # Any kernels compile now, and say so.
    done = sh("scenetext detect $(yes in | head -2000) --arrays --jobs 2 | head -1")
    assert (len(done.records), done.stderr) == (1, "")


@pytest.mark.parametrize("job", [JOB, "scenetext detect in --recipe fast --keep k -o r.jsonl"])
def test_resuming_after_a_full_disk_gives_the_same_files(tmp_path, sh, job):
    sh(f"mkdir whole && cd whole && ln -s ../in && {job}")
    sh("mkdir cut && cd cut && ln -s ../in")
    assert "too large" in sh(f"cd cut && ulimit -f 6 && {job}", status=1).stderr
    assert not list((tmp_path / "cut").rglob("*.jsonl"))
    assert "cannot resume" in sh(f"cd cut && {job} --resume --ignore-exif", status=2).stderr
    sh(f"cd cut && {job} --resume")
    assert contents(tmp_path / "cut") == contents(tmp_path / "whole")


def test_resuming_keeps_finished_records_unless_the_job_has_changed(tmp_path, sh):
    job = "scenetext detect in -o r.jsonl --resume"
    sh(f"ulimit -f 6 && {job}", status=1)
    sh("head -1 r.jsonl.partial | jq -c '.mark = 1' > marked && mv marked r.jsonl.partial")
    for flag in ("--arrays", "--timing"):
        assert "cannot resume" in sh(f"{job} {flag}", status=2).stderr
    changed = sh(f"mv in/00.png . && cp in/01.png in/00.png && {job}", status=2)
    assert "cannot resume: record 1 (in/00.png)" in changed.stderr
    records = sh(f"mv 00.png in && {job} && cat r.jsonl").records
    assert ["mark" in record for record in records] == [True] + [False] * 11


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
        stage = "textmap in/0[12].png --maps -o maps.jsonl && group-lines maps.jsonl"
        assert sh(f"{stage} --scheduler {running.scheduler_address}").stdout == sh(stage).stdout
    assert remote.stdout == sh(job, status=1).stdout


def test_a_cluster_whose_workers_died_is_given_up(monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 2)
    with local_cluster(n_workers=1, processes=False, protocol="tcp") as running:
        address = running.scheduler_address
        with (
            pytest.raises(RunError, match="no workers"),
            cluster.cluster_workers(address) as workers,
        ):
            assert list(ordered_map(str, [1, 2], workers)) == ["1", "2"]
            running.scale(0)
            running.sync(running._correct_state)
            list(ordered_map(str, [3], workers))
