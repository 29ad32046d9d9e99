// Small libraries and programs, one for each macro. MPI's handles are MPICH's, which are integers.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int MPI_Init(int* argc, char*** argv);
int MPI_Comm_rank(int communicator, int* rank);
int MPI_Finalize(void);

#ifdef SERIAL_STUB  // as MUMPS's, with no PMPI_ names
int MPI_Init(int* argc, char*** argv) {
  return argc || argv;
}
int MPI_Comm_rank(int communicator, int* rank) {
  *rank = 77;
  return !communicator;
}
int MPI_Finalize(void) {
  return 0;
}
#endif

#if defined(PLUGIN) || defined(LINKED)
enum { kWorld = 0x44000000 };

int rank_of_plugin(void) {
  int rank = -1;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(kWorld, &rank);
  if (getenv("CRASH")) MPI_Comm_rank(kWorld, (int*)8);
  if (getenv("KILL")) raise(SIGKILL);
  MPI_Finalize();
  return rank;
}
#endif

#ifdef LINKED
int main(void) {
  return rank_of_plugin();
}
#endif

#ifdef PROFILER
int PMPI_Init(int* argc, char*** argv);
int PMPI_Comm_rank(int communicator, int* rank);

int MPI_Init(int* argc, char*** argv) {
  return PMPI_Init(argc, argv);
}
int MPI_Comm_rank(int communicator, int* rank) {
  puts("profiled");
  return PMPI_Comm_rank(communicator, rank);
}
#endif

#ifdef CUDA_HOOK  // as the libraries that share a GPU among jobs
typedef void* (*Dlsym)(void*, const char*);

int cuInit(unsigned flags) {
  puts("hooked cuInit");
  const Dlsym real = (Dlsym)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  return ((int (*)(unsigned))real(RTLD_NEXT, "cuInit"))(flags);
}

void* dlsym(void* handle, const char* name) {
  if (strcmp(name, "cuGetProcAddress_v2") == 0 && handle != RTLD_NEXT) puts("hooked dlsym");
  const Dlsym real = (Dlsym)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  return real(handle, name);
}
#endif

#ifdef SANITIZED
static void* work(void* text) {
  puts(text);
  return NULL;
}

int main(int argc, char** argv) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, "sanitized");
  pthread_join(thread, NULL);
  if (argc > 1 && strcmp(argv[1], "crash") == 0) *(volatile int*)8 = 1;
  if (argc > 1) raise(SIGABRT);  // before abort() the compiler clears the stack's red zones
  return 0;
}
#endif
