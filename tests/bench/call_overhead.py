"""Prints the nanoseconds that mpi4py takes to send 8 bytes to its own rank and receive them."""

import statistics
import time

from mpi4py import MPI

TRIPS = 2000
world = MPI.COMM_WORLD
sent, received = bytearray(b"12345678"), bytearray(8)
rounds = []
for _ in range(50):
    start = time.perf_counter_ns()
    for _ in range(TRIPS):
        world.Send(sent, 0)
        world.Recv(received, 0)
    rounds.append((time.perf_counter_ns() - start) / TRIPS)
assert received == sent
print(statistics.median(rounds))
