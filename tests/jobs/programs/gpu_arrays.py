"""Two ranks that compute with CuPy or PyTorch. `cupy_send` and `cupy_kernel` have a planted fault."""

import sys

from mpi4py import MPI

world = MPI.COMM_WORLD
scenario = sys.argv[1]


def with_torch() -> float:
    import torch

    torch.manual_seed(world.rank)
    layer = torch.nn.Linear(256, 256).cuda()
    optimizer = torch.optim.SGD(layer.parameters(), lr=0.01)
    inputs = torch.randn(64, 256).cuda()
    for _ in range(50):
        optimizer.zero_grad()
        loss = layer(inputs).square().mean()
        loss.backward()
        optimizer.step()
    return float(loss.item())


def with_cupy() -> float:
    import cupy

    values = cupy.arange(1 << 20, dtype=cupy.float32) * (world.rank + 1)
    cupy.cuda.runtime.deviceSynchronize()
    if scenario == "cupy_send":
        world.Sendrecv_replace(values, 1 - world.rank, source=1 - world.rank)  # @send
    if scenario == "cupy_kernel" and world.rank == 1:
        source = 'extern "C" __global__ void stray(float* v) { v[1L << 40] = 1; }'
        cupy.RawKernel(source, "stray")((1,), (1,), (values,))
    return float(cupy.fft.fft(values)[1].real + values.sum())  # @result


total = world.allreduce(with_torch() if scenario == "torch" else with_cupy())
if world.rank == 0:
    print(f"{total:.6g}")
