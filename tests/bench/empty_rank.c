// Starts MPI, prints its resident memory in KiB, and ends.

#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  long pages = 0;
  FILE* memory = fopen("/proc/self/statm", "r");
  if (!memory || fscanf(memory, "%*d %ld", &pages) != 1) return 1;
  printf("%ld\n", pages * sysconf(_SC_PAGESIZE) / 1024);
  return MPI_Finalize();
}
