"""How soon a crash is recorded, and at what cost, beside tools that print a trace."""

import ctypes
import json
import os
import select
import shutil
import sqlite3
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median

from sampling import (AGENT, BUILD, INQUEST, PROGRAMS, SOURCE, Row, cost, duration, environment, expect, figure,
                      in_turns, mpirun, run, spread)

ALLOCATING, ALLOCATED, FAULT, SAVED, DONE = range(5)
IN_MOVED_TO = 0x80
PR_SET_CHILD_SUBREAPER = 36
NAMES_ONLY = "eu-stack, names only"
RIVALS = {
    "eu-stack": f"{PROGRAMS}/librival-eu-stack.so",
    "cpptrace": f"{PROGRAMS}/librival-cpptrace.so:{BUILD}/rivals/lib/libstdc++.so.6",
    "backward-cpp": f"{PROGRAMS}/librival-backward.so",
    NAMES_ONLY: f"{PROGRAMS}/librival-eu-stack.so",
}
libc = ctypes.CDLL(None)


def line_of(mark: str) -> int:
    lines = (SOURCE / "crash.cpp").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// @{mark}"))


@dataclass(frozen=True)
class Job:
    program: str = "crash"
    ranks: int = 1
    who: str = "all"
    threads: int = 1
    allocations: int = 0


@dataclass
class Crash:
    """Seconds. `wall` and `cpu` have each rank's stamps."""

    wall: list[list[float]] = field(default_factory=list)
    cpu: list[list[float]] = field(default_factory=list)
    versions: list[tuple[float, Path]] = field(default_factory=list)  # of the node's file
    lines_at: float = 0
    recorder_cpu: float = 0
    healthy_cpu: float = 0  # of that, before the fault
    probes_cpu: float = 0

    def until(self, step: int) -> float:
        return self.wall[0][step] - self.wall[0][FAULT]

    def until_lines(self) -> float:
        return self.lines_at - self.wall[0][FAULT]

    def total_cpu(self) -> float:
        return self.recorder_cpu - self.healthy_cpu + sum(stamps[DONE] - stamps[FAULT] for stamps in self.cpu)


def main_thread_cpu(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def stamps_in(file: Path) -> list[tuple[int, int]]:
    return [(wall, cpu) for wall, cpu in struct.iter_unpack("qq", file.read_bytes())]


def note_cpu_before_fault(crash: Crash, folder: Path) -> None:
    """What the recorder has used while the job was healthy is no cost of the crash."""
    for pid in Path(f"/proc/self/task/{os.getpid()}/children").read_text().split():
        if Path(f"/proc/{pid}/comm").read_text().startswith("inquest-record"):
            used = main_thread_cpu(int(pid))
            if not any(wall for file in folder.glob("stamps-*") for wall, _ in stamps_in(file)[FAULT:]):
                crash.healthy_cpu = used


def reap_orphans(crash: Crash) -> None:
    """Waits for the recorder. Its main thread does everything but the probes."""
    while True:
        try:
            orphan = os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
        except ChildProcessError:
            return
        assert orphan
        process = Path(f"/proc/{orphan.si_pid}")
        is_recorder = (process / "comm").read_text().startswith("inquest-record")
        main_thread = main_thread_cpu(orphan.si_pid)
        usage = os.wait4(orphan.si_pid, 0)[2]
        if is_recorder:
            crash.recorder_cpu += main_thread
            crash.probes_cpu += usage.ru_utime + usage.ru_stime - main_thread


def launch(job: Job, preload: str | Path, folder: Path, **variables: str) -> Crash:
    """Keeps each version of the node's file, with a time by which it was in place."""
    case = folder / "case"
    case.mkdir()
    crash = Crash()
    # Left to itself, mpirun would kill the ranks whose traces are not out yet.
    options = ["--bind-to", "none", *(["--enable-recovery"] if job.who == "all" else [])]
    command = mpirun(job.ranks, preload, PROGRAMS / job.program, folder, job.who, job.threads, job.allocations,
                     options=options)
    libc.prctl(PR_SET_CHILD_SUBREAPER, 1)
    changes = libc.inotify_init1(os.O_CLOEXEC)
    libc.inotify_add_watch(changes, bytes(case), IN_MOVED_TO)
    with subprocess.Popen(["timeout", "100", *map(str, command)], env=environment(INQUEST_DIR=case, **variables),
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as launcher:
        while launcher.poll() is None:
            if select.select([changes], [], [], 0.05)[0]:
                version = folder / f"version-{len(crash.versions)}"
                os.link(case / os.read(changes, 4096)[16:].split(b"\0")[0].decode(), version)
                crash.versions.append((time.monotonic(), version))
            elif job.ranks > 1 and not crash.versions:
                note_cpu_before_fault(crash, folder)
    os.close(changes)
    reap_orphans(crash)
    libc.prctl(PR_SET_CHILD_SUBREAPER, 0)
    for rank in range(job.ranks):
        expect((folder / f"stamps-{rank}").exists(), f"rank {rank} did not start with {preload}")
        stamps = stamps_in(folder / f"stamps-{rank}")
        crash.wall.append([wall / 1e9 for wall, _ in stamps])
        crash.cpu.append([cpu / 1e9 for _, cpu in stamps])
    return crash


def ranks_with_lines(record: Path, job: Job) -> int:
    """Those with all their threads, the inlined call that faulted, and lines inside the C library."""
    with closing(sqlite3.connect(f"file:{record}?immutable=1", uri=True)) as database:
        return int(database.execute(
            """SELECT count(*) FROM thread AS t WHERE failed
               AND stack IN (SELECT stack FROM frame WHERE file LIKE '%crash.cpp' AND line = ? AND inlined)
               AND stack IN (SELECT stack FROM frame WHERE depth = 0 AND line > 0)
               AND (SELECT count(stack) FROM thread WHERE process = t.process) >= ?""",
            (line_of("fault"), job.threads)).fetchone()[0])


def recorded(job: Job, keep: Path | None = None) -> Crash:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        crash = launch(job, AGENT, folder)
        faulted = job.ranks if job.who == "all" else 1
        files = list((folder / "case").glob("*.sqlite"))
        expect(len(files) == 1 and ranks_with_lines(files[0], job) == faulted, f"the record of {job} lacks frames")
        crash.lines_at = next((at for at, file in crash.versions if ranks_with_lines(file, job) == faulted),
                              time.monotonic())
        if keep:
            shutil.copytree(folder / "case", keep)
    return crash


def traced(job: Job, rival: str) -> Crash:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        crash = launch(job, RIVALS[rival], folder, EU_STACK_OPTIONS="-r" if rival == NAMES_ONLY else "-si")
        wanted = "solve" if rival == NAMES_ONLY else f"crash.cpp:{line_of('fault')}"
        for rank in range(job.ranks):
            trace = (folder / f"trace-{rank}").read_text().replace('", line ', ":")
            expect(wanted in trace and crash.wall[rank][DONE], f"{rival} did not print {wanted}: {trace[:2000]}")
    return crash


def race(job: Job, rounds: int, rivals: list[str]) -> tuple[list[Crash], dict[str, list[Crash]]]:
    runs = in_turns(rounds, {"": partial(recorded, job), **{rival: partial(traced, job, rival) for rival in rivals}})
    return runs.pop(""), runs


def versus(work: str, ours: list[float], theirs: dict[str, list[float]], factor: int = 0) -> Row:
    ratio = min(median(times) for times in theirs.values()) / median(ours)
    against = "; ".join(f"{name} {duration(times)}" for name, times in theirs.items())
    row = Row(work, f"{duration(ours)}: {figure(ratio)}×", against)
    if factor:
        row.goal, row.met = f"{factor}×", ratio >= factor
    return row


def lines_row(work: str, ours: list[Crash], theirs: dict[str, list[Crash]], factor: int = 0) -> Row:
    printed = {name: [each.until(DONE) for each in runs] for name, runs in theirs.items() if name != NAMES_ONLY}
    return versus(work, [each.until_lines() for each in ours], printed, factor)


def one_crash() -> Iterator[Row]:
    # The proof that the stack is safe by then.
    recorded(Job(who="killed"))
    ours, theirs = race(Job(), 15, list(RIVALS))
    yield versus("Fault to stack safe outside the process", [each.until(SAVED) for each in ours],
                 {NAMES_ONLY: [each.until(DONE) for each in theirs[NAMES_ONLY]]}, 20)
    yield lines_row("Fault to frames with lines in committed SQLite", ours, theirs, 2)


def node_crash() -> Iterator[Row]:
    ours, theirs = race(Job(ranks=64), 2, ["eu-stack", "cpptrace", "backward-cpp"])
    row = versus("CPU time when 64 ranks of one node crash", [each.total_cpu() for each in ours],
                 {name: [each.total_cpu() for each in runs] for name, runs in theirs.items()}, 20)
    row.ours += f"; the probes take {duration([median(each.probes_cpu for each in ours)])} more"
    yield row


def large_binary() -> Iterator[Row]:
    run(["cmake", "--build", BUILD, "--target", "crash-large-bench"])
    size = (PROGRAMS / "crash-large").stat().st_size / 1e6
    yield lines_row(f"Fault to lines, in a binary of {size:.0f} MB",
                    *race(Job("crash-large"), 3, ["eu-stack", "cpptrace", "backward-cpp"]))


def many_threads() -> Iterator[Row]:
    for threads in 20, 200:
        yield lines_row(f"Fault to lines of {threads} threads", *race(Job(threads=threads), 5, ["eu-stack"]))


def many_allocations() -> Iterator[Row]:
    for count in 100_000, 1_000_000:
        with tempfile.TemporaryDirectory() as name:
            bare = launch(Job(who="none", allocations=count), "", Path(name))
            ours = recorded(Job(allocations=count), Path(name) / "kept")
            analysis = run([INQUEST, "analyze", "--format", "json", Path(name) / "kept"])
        best = json.loads(analysis.output)["findings"][0]
        expect(best["cause"] == "device-buffer", f"the cause is {best['cause']}")
        has_site = f"crash.cpp:{line_of('allocation')}" in json.dumps(best["evidence"])
        before, after = (1e9 * (each.cpu[0][ALLOCATED] - each.cpu[0][ALLOCATING]) / count for each in (bare, ours))
        yield Row(f"{count:,} live GPU allocations",
                  f"{spread([after - before], ' ns', '+')} each; lines after {duration([ours.until_lines()])}; "
                  f"verdict in {cost([analysis])}{'' if has_site else ', without the place of the allocation'}",
                  f"the stand-in driver {spread([before], ' ns')}")
