// Preloaded into slurmd, this makes each step's daemon adopt its orphans. Slurm's tracking by process tree
// then reaches all that its tracking by cgroup would, so it kills the recorder with the ranks, as on a
// cluster.

#define _GNU_SOURCE
#include <errno.h>
#include <string.h>
#include <sys/prctl.h>

__attribute__((constructor)) static void adopt_orphans(void) {
  if (strcmp(program_invocation_short_name, "slurmstepd") == 0) prctl(PR_SET_CHILD_SUBREAPER, 1);
}
