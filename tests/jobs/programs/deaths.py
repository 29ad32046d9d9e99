"""Rank 1 dies as its argument says. mpi4py loads MPI with dlopen."""

import ctypes
import subprocess
import sys

from mpi4py import MPI

world = MPI.COMM_WORLD
scenario = sys.argv[1]


def die() -> None:
    if scenario == "segv":
        ctypes.string_at(0)  # @crash
    elif scenario == "wild_buffer":
        wild = (ctypes.c_int * 8).from_address(1 << 40)
        world.Isend([wild, 8, MPI.INT], 0, 7)  # @send
    elif scenario == "mpi_abort":
        world.Abort(7)  # @mpi-abort
    elif scenario == "straggler":
        while True: pass  # @spin


subprocess.run(["true"], check=True)
total = world.allreduce(world.rank)
if scenario == "healthy" and world.rank == 0:
    print("sum", total)
if world.rank == 1:
    die()
world.Barrier()  # @barrier
