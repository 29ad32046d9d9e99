// Prints its stack as Open MPI's signal handler does.

#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>

static void exchange(void) {
  void* addresses[8];
  const int depth = backtrace(addresses, 8);
  char** frames = backtrace_symbols(addresses, depth);
  puts("[node01:04211] *** Process received signal ***");
  puts("[node01:04211] Signal: Segmentation fault (11)");
  for (int index = 0; index < depth; ++index) printf("[node01:04211] [%2d] %s\n", index, frames[index]);
  puts("[node01:04211] *** End of error message ***");
  free((void*)frames);
}

int main(void) {
  exchange();
  return 0;
}
