"""How fast logs and tickets are diagnosed."""

import json
import random
import re
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sampling import INQUEST, SOURCE, Row, Run, cost, expect, figure, in_turns, kept, median_seconds, run

GREP = "|".join([
    "Segmentation fault", "Signal: ", "errno = 14", "CUDA error", "out of memory", "MPI_ABORT", "Bus error",
    "NCCL WARN", "Killed", "Assertion", "Traceback", "exited on signal",
])
TICKET = """Hello,

my job dies after a few steps since the upgrade, and I don't know why. I run it like this:

$ mpirun -np 2 ./halo

and I get this error:

{}
Any ideas? Thanks!
"""


def backtrace(rank: int) -> str:
    """As Open MPI prints it when it copies from a GPU buffer."""
    label = f"[node{rank // 8:05}:{4000 + rank}]"
    base = random.Random(rank).randrange(0x7F0000000, 0x7FFF00000) << 12
    frames = [
        "/lib/x86_64-linux-gnu/libc.so.6(+0x3c050)",
        "/lib/x86_64-linux-gnu/libc.so.6(+0x16db75)",
        "/opt/openmpi/lib/libopen-pal.so.40(opal_convertor_pack+0x18f)",
        "/opt/openmpi/lib/openmpi/mca_btl_vader.so(mca_btl_vader_sendi+0x1a3)",
        "/opt/openmpi/lib/openmpi/mca_pml_ob1.so(+0xb7a4)",
        "/opt/openmpi/lib/openmpi/mca_pml_ob1.so(mca_pml_ob1_isend+0x4c5)",
        "/opt/openmpi/lib/libmpi.so.40(MPI_Isend+0x125)",
        "./halo(exchange+0x61)",
        "./halo(main+0x1d2)",
        "/lib/x86_64-linux-gnu/libc.so.6(+0x2724a)",
        "/lib/x86_64-linux-gnu/libc.so.6(__libc_start_main+0x85)",
        "./halo(_start+0x21)",
    ]
    lines = [
        "*** Process received signal ***",
        "Signal: Segmentation fault (11)",
        "Signal code: Invalid permissions (2)",
        f"Failing at address: {base + 0x8000000:#x}",
        *(f"[{depth:2}] {frame}[{base + 0x1111 * depth:#x}]" for depth, frame in enumerate(frames)),
        "*** End of error message ***",
    ]
    return "".join(f"{label} {line}\n" for line in lines)


def solver_output() -> str:
    """About 10 MB, in the manner of four programs."""
    draw = random.Random(1).random
    return "".join(
        f"{step:8} {draw() * 3:14.7f} {-draw() * 7:14.7f} {draw():14.7f} {draw() * 9:14.7f}\n"
        f"  {step % 999:3} KSP Residual norm {draw() * 1e-4:.12e}\n"
        f"smoothSolver:  Solving for Ux, Initial residual = {draw():.6g}, Final residual = {draw() / 1e6:.6g}, "
        f"No Iterations {step % 9}\n"
        f"[rank {step % 512}] step {step} time {step * 0.01:.2f} dt 0.01 wrote checkpoint in {draw():.3f} s\n"
        for step in range(36_000))


def repeated(name: str, block: Callable[[], str], size: int) -> Path:
    """A log of that many bytes, and then the crash of two ranks."""
    def write(path: Path) -> None:
        text = block()
        with path.open("w") as log:
            for _ in range(round(size / len(text))):
                log.write(text)
            log.write("\n" + backtrace(0) + backtrace(1))
    return kept(name, write)


def backtraces(ranks: int) -> Path:
    return kept(f"ranks-{ranks}.log", lambda path: path.write_text("".join(map(backtrace, range(ranks)))))


def ticket() -> Path:
    return kept("ticket.txt", lambda path: path.write_text(TICKET.format(backtrace(0) + backtrace(1))))


def diagnosed(path: Path, cause: str, processes: int) -> Run:
    result = run([INQUEST, "analyze", "--format", "json", path])
    verdict: dict[str, Any] = json.loads(result.output)
    result.output = ""
    expect([each["cause"] for each in verdict["findings"][:1]] == [cause], f"{path} is not diagnosed as {cause}")
    found = sum(group["count"] for group in verdict["groups"])
    expect(found == processes, f"{path} has {processes} processes, not {found}")
    return result


def timed(work: str, runs: list[Run], seconds: float = 0) -> Row:
    if not seconds:
        return Row(work, cost(runs))
    goal = f"{seconds:g} s" if seconds >= 1 else f"{1000 * seconds:g} ms"
    return Row(work, cost(runs), goal=goal, met=median_seconds(runs) <= seconds)


def grepped(path: Path) -> Run:
    result = run(["grep", "-cE", GREP, path], LC_ALL="C")
    expect(int(result.output) >= 2, "grep missed the crash")
    return result


def against_grep(work: str, path: Path, rounds: int, processes: int = 2) -> tuple[Row, float, float]:
    runs = in_turns(rounds, {"ours": partial(diagnosed, path, "device-buffer", processes), "grep": partial(grepped, path)})
    ratio = median_seconds(runs["grep"]) / median_seconds(runs["ours"])
    row = Row(work, f"{cost(runs['ours'])}: {figure(ratio)}×", f"grep {cost(runs['grep'])}")
    return row, ratio, max(each.mib for each in runs["ours"])


def large_log() -> Iterator[Row]:
    row, ratio, mib = against_grep("A log of 1 GB", repeated("solver-1GB.log", solver_output, 10**9), 7)
    row.goal, row.met = "3×, 200 MiB", ratio >= 3 and mib < 200
    yield row


def pasted_ranks() -> Iterator[Row]:
    log = backtraces(100_000)
    yield timed("100,000 ranks: a log of their backtraces", [diagnosed(log, "device-buffer", 100_000) for _ in range(3)], 5)


def small_ticket() -> Iterator[Row]:
    yield timed("One small ticket", [diagnosed(ticket(), "device-buffer", 2) for _ in range(51)], 0.03)


def write_queue(count: int, folder: Path) -> None:
    """The catalogue's own examples, each as a mail with other hosts and addresses."""
    signatures = [tomllib.loads(path.read_text()) for path in sorted(SOURCE.parents[1].glob("signatures/*/*.toml"))]
    examples = [hit["log"] for each in signatures for hit in each["tests"]["hit"] if isinstance(hit, dict) and "log" in hit]
    folder.mkdir()
    for number in range(count):
        text = examples[number % len(examples)] if number % 4 else backtrace(number) + backtrace(number + 1)
        text = re.sub(r"0x7f[0-9a-f]{3}", f"0x7f{number % 4096:03x}", re.sub(r"\bnode\d+", rf"\g<0>{number % 97}", text))
        (folder / f"{number}.txt").write_text(TICKET.format(text))


def triaged(count: int) -> Run:
    result = run([INQUEST, "triage", "--format", "json", kept(f"queue-{count}", partial(write_queue, count))])
    groups = json.loads(result.output)["groups"]
    sizes = [group["count"] for group in groups]
    expect(sum(sizes) == count and sizes[0] >= count // 4 and len(sizes) > 100, "the tickets are grouped wrongly")
    return result


def triage() -> Iterator[Row]:
    yield timed("Triage of 10,000 tickets", [triaged(10_000) for _ in range(3)], 10)


def nccl_output() -> str:
    return "".join(
        f"node{line % 64:03}:{5000 + line % 64}:{6000 + line % 64} [{line % 4}] NCCL INFO Channel {line % 24:02}/0 : "
        f"{line % 256}[{line % 4}] -> {(line + 1) % 256}[{(line + 1) % 4}] via P2P/CUMEM\n" for line in range(10_000))


def comparing_output() -> str:
    """About 10 MB from a healthy program that uses the words of a CUDA failure on every line."""
    draw = random.Random(1)
    return "".join(f"step {step}: GPU {step % 4} cuda relative error: {draw.random():.6e} "
                   f"hash {draw.getrandbits(48):x}\n" for step in range(130_000))


def odd_logs() -> Iterator[Row]:
    yield against_grep("A log of 100 MB", repeated("solver-100MB.log", solver_output, 10**8), 3)[0]
    yield against_grep("100 MB of `NCCL_DEBUG=INFO`", repeated("nccl.log", nccl_output, 10**8), 3, 66)[0]
    yield against_grep('100 MB with "cuda" and "error" on each line', repeated("errors.log", comparing_output, 10**8), 3)[0]
    for megabytes in 20, 200:
        line = repeated(f"line-{megabytes}MB.log", lambda: solver_output().replace("\n", " "), megabytes * 10**6)
        yield against_grep(f"One line of {megabytes} MB", line, 3)[0]
    yield against_grep("The backtraces of 10,000 ranks", backtraces(10_000), 3, 10_000)[0]
    yield timed("Triage of 1,000 tickets", [triaged(1000) for _ in range(3)])
