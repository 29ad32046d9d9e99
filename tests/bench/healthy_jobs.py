"""What the agent costs a job that does not fail."""

import os
import re
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from sampling import (AGENT, BUILD, PROGRAMS, SOURCE, Command, Row, duration, expect, in_turns, kept, mpirun, run,
                      spread)

CALLS = PROGRAMS / "call_overhead"
PRELOADS = {"bare": "", "agent": str(AGENT)}


def rounds_of(command: Command) -> list[tuple[float, float]]:
    """The bare time of each round, and what was added to it."""
    with tempfile.TemporaryDirectory() as traces:
        output = run(command, EZTRACE_TRACE_DIR=traces).output
    rounds = [(float(bare), float(wrapped) - float(bare)) for bare, wrapped in re.findall(r"round +(\S+) +(\S+)", output)]
    expect(rounds, "no round was printed")
    return rounds


def added_row(work: str, runs: list[list[tuple[float, float]]], most: int) -> Row:
    bare, added = zip(*sum(runs, []))
    return Row(work, spread(added, " ns", "+"), f"bare {spread(bare, ' ns')}", f"+{most} ns", median(added) <= most)


def message() -> Iterator[Row]:
    runs = in_turns(5, {
        "agent": partial(rounds_of, mpirun(2, AGENT, CALLS, "ping-pong")),
        "eztrace": partial(rounds_of, mpirun(2, "", "eztrace", "-t", "openmpi", CALLS, "ping-pong")),
    })
    ours, theirs = ([added for _, added in sum(runs[name], [])] for name in ("agent", "eztrace"))
    row = added_row("An 8-byte send and its receive", runs["agent"], 15)
    row.against += f"; EZTrace {spread(theirs, ' ns', '+')}"
    row.goal += ", and a tenth of EZTrace"
    row.met = row.met and 10 * median(ours) <= median(theirs)
    yield row


def requests() -> Iterator[Row]:
    for threads in 1, 2:
        for count in 10, 100_000:
            command = mpirun(1, AGENT, CALLS, "requests", count, threads, options=["--bind-to", "none"])
            work = f"A request, with {count:,} open on {'one thread' if threads == 1 else 'two threads'}"
            yield added_row(work, [rounds_of(command) for _ in range(3)], 25)


def allocations() -> Iterator[Row]:
    command: Command = ["env", f"LD_PRELOAD={AGENT}", CALLS, "allocations", BUILD / "tests/stand_ins/libcuda.so.1"]
    yield added_row("A GPU allocation and its free, on the stand-in driver", [rounds_of(command) for _ in range(3)], 0)


def languages() -> Iterator[Row]:
    fortran = mpirun(2, AGENT, PROGRAMS / "call_overhead-fortran")
    yield added_row("An 8-byte send and its receive, Fortran", [rounds_of(fortran) for _ in range(3)], 15)
    script = ["/usr/bin/python3", SOURCE / "call_overhead.py"]
    runs = in_turns(9, {name: partial(run, script, LD_PRELOAD=preload) for name, preload in PRELOADS.items()})
    bare, ours = ([float(each.output) for each in runs[name]] for name in PRELOADS)
    added = [after - before for before, after in zip(bare, ours)]
    yield Row("The same to its own rank, mpi4py", spread(added, " ns", "+"), f"bare {spread(bare, ' ns')}")


def lammps() -> Iterator[Row]:
    """A second bare run in each round shows what the machine adds by itself."""
    melt = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
    preloads = {"agent": str(AGENT), "bare": "", "again": ""}
    for steps, rounds in (250, 60), (2500, 20):
        script = kept(f"in.melt-{steps}", lambda path: path.write_text(re.sub(r"(?m)^run\s.*", f"run {steps}", melt)))
        runs = in_turns(rounds, {name: partial(run, mpirun(2, preload, "lmp", "-log", "none", "-in", script))
                                 for name, preload in preloads.items()})
        results = {tuple(re.findall(r"^ +\d+ +\d.*", each.output, re.M)) for name in runs for each in runs[name]}
        expect(len(results) == 1 and results.pop(), "LAMMPS computed something else")
        ours, bare, again = ([float(re.findall(r"Loop time of (\S+)", each.output)[0]) for each in runs[name]]
                             for name in preloads)
        added, noise = ([100 * (after / before - 1) for before, after in zip(bare, times)] for times in (ours, again))
        yield Row(f"LAMMPS on 2 ranks, {steps:,} steps", spread(added, "%", "+"),
                  f"bare {duration(bare)}; bare again {spread(noise, '%', '+')}", "+0.5%", median(added) <= 0.5)


def time_true(preload: str) -> float:
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn("/bin/true", ["true"], {"LD_PRELOAD": preload}), 0)
    expect(status == 0, "true failed")
    return time.perf_counter() - start


def start_up() -> Iterator[Row]:
    rank = [PROGRAMS / "empty_rank"]
    runs = in_turns(100, {name: partial(run, rank, LD_PRELOAD=preload) for name, preload in PRELOADS.items()})
    pairs = list(zip(runs["bare"], runs["agent"]))
    added = [1000 * (ours.seconds - bare.seconds) for bare, ours in pairs]
    memory = [(int(ours.output) - int(bare.output)) / 1024 for bare, ours in pairs]
    yield Row("Start and end of a rank", f"{spread(added, ' ms', '+')}, {spread(memory, ' MiB', '+')}",
              f"bare {duration([bare.seconds for bare, _ in pairs])}", "+5 ms, +2 MiB",
              median(added) <= 5 and median(memory) <= 2)
    times = in_turns(2000, {name: partial(time_true, preload) for name, preload in PRELOADS.items()})
    added = [1000 * (ours - bare) for bare, ours in zip(times["bare"], times["agent"])]
    yield Row("Start and end of a process that is no rank", spread(added, " ms", "+"),
              f"bare {duration(times['bare'])}", "+0.3 ms", median(added) <= 0.3)
