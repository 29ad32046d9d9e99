"""Runs commands in turns, and words what was measured."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

SOURCE = Path(__file__).resolve().parent
BUILD = SOURCE.parent.parent / "build"
PROGRAMS = BUILD / "tests/programs"
INPUTS = BUILD / "bench"
INQUEST = BUILD / "bin/inquest"
AGENT = BUILD / "lib/libinquest.so"
MIB = 1 << 20

Command = Sequence[str | int | Path]
Result = TypeVar("Result")


class WrongResult(Exception):
    """A timed run did not do its work."""


def expect(right: object, what: str) -> None:
    if not right:
        raise WrongResult(what)


@dataclass
class Row:
    work: str
    ours: str
    against: str = ""
    goal: str = ""
    met: bool | None = None


@dataclass
class Run:
    seconds: float
    cpu: float
    mib: float
    output: str


def run(command: Command, **variables: str | Path) -> Run:
    """The command must succeed. GNU time reads its peak memory, which would otherwise start at ours."""
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile() as errors:
        words = ["time", "-f", "%M", *map(str, command)]
        start = time.perf_counter()
        child = subprocess.Popen(words, stdout=output, stderr=errors, env=environment(**variables))
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        said = Path(errors.name).read_text(errors="replace")
        expect(child.returncode == 0, f"{' '.join(words[3:])} failed: {said[-1000:]}")
        output.seek(0)
        return Run(seconds, usage.ru_utime + usage.ru_stime, int(said.split()[-1]) / 1024, output.read().decode())


def environment(**variables: str | Path) -> dict[str, str]:
    """Open MPI gets shared memory only and no crash handler of its own, and no tool asks a symbol server."""
    return {
        **os.environ,
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_opal_signal": "",
        "OMPI_MCA_ess_singleton_isolated": "1",
        "DEBUGINFOD_URLS": "",
        **{name: str(value) for name, value in variables.items()},
    }


def mpirun(ranks: int, preload: str | Path, *program: str | int | Path, options: Command = ()) -> Command:
    return ["mpirun.openmpi", "--oversubscribe", *options, "-np", ranks, "-x", f"LD_PRELOAD={preload}", *program]


def in_turns(rounds: int, contenders: Mapping[str, Callable[[], Result]]) -> dict[str, list[Result]]:
    """Every other round runs backwards, so that a drift favours nobody."""
    results: dict[str, list[Result]] = {name: [] for name in contenders}
    for number in range(rounds):
        for name in list(contenders)[:: -1 if number % 2 else 1]:
            results[name].append(contenders[name]())
    return results


def figure(value: float, sign: str = "") -> str:
    return f"{value:{sign},.{0 if abs(value) >= 100 else 1 if abs(value) >= 3 else 2}f}"


def spread(values: Sequence[float], unit: str, sign: str = "") -> str:
    """The median, and the quartiles."""
    middle = f"{figure(statistics.median(values), sign)}{unit}"
    if len(values) == 1:
        return middle
    low, _, high = statistics.quantiles(values, method="inclusive")
    return f"{middle} ({figure(low, sign)} to {figure(high, sign)})"


def duration(seconds: Sequence[float]) -> str:
    if statistics.median(seconds) >= 1:
        return spread(seconds, " s")
    return spread([1000 * value for value in seconds], " ms")


def cost(runs: Sequence[Run]) -> str:
    cpu = statistics.median(each.cpu for each in runs)
    peak = max(each.mib for each in runs)
    return f"{duration([each.seconds for each in runs])}, {duration([cpu])} CPU, {peak:,.0f} MiB"


def median_seconds(runs: Sequence[Run]) -> float:
    return statistics.median(each.seconds for each in runs)


def kept(name: str, make: Callable[[Path], object]) -> Path:
    """An input that is made once, and stays in the build folder."""
    path = INPUTS / name
    if not path.exists():
        INPUTS.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=INPUTS) as drafts:
            make(Path(drafts) / name)
            (Path(drafts) / name).rename(path)
    return path
