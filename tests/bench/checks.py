"""What --check costs. With a GPU, and a CUDA-aware mpirun on the PATH, run this file for device buffers."""

from collections.abc import Iterator
from functools import partial
from statistics import median

from sampling import AGENT, PROGRAMS, Command, Row, expect, in_turns, mpirun, run, spread

CHECKER = AGENT.with_name("libinquest-check.so")


def halo_row(work: str, rounds: int, steps: int, bare: Command, checked: Command, **variables: str) -> Row:
    runs = in_turns(rounds, {"bare": partial(run, bare, **variables),
                             "checked": partial(run, checked, INQUEST_CHECK="1", **variables)})
    outputs = {name: [each.output.split() for each in results] for name, results in runs.items()}
    expect({int(total) for results in outputs.values() for _, total in results} == {steps}, "the faces are wrong")
    before, after = ([1e6 * float(seconds) for seconds, _ in results] for results in outputs.values())
    added = [100 * (ours / theirs - 1) for theirs, ours in zip(before, after)]
    return Row(work, spread(added, "%", "+"), f"bare {spread(before, ' µs')} a step", "+5%", median(added) <= 5)


def checked_halo() -> Iterator[Row]:
    for side, steps in (32, 5000), (128, 500):
        program: Command = [PROGRAMS / "halo_exchange", side, steps]
        yield halo_row(f"`--check` on a halo exchange of {side} × {side} faces", 15, steps,
                       mpirun(2, "", *program), mpirun(2, CHECKER, *program))


def checked_gpu_halo() -> Row:
    def launch(preload: object) -> Command:
        return ["mpirun", "-np", 2, "-x", f"LD_PRELOAD={preload}", PROGRAMS / "halo_exchange-gpu", 128, 200]

    return halo_row("`--check` on device faces", 3, 200, launch(""), launch(CHECKER), OMPI_MCA_btl="self,smcuda",
                    OMPI_MCA_opal_cuda_support="1")


if __name__ == "__main__":
    print(checked_gpu_halo())
