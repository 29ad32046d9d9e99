// The installed doctor under srun.

#include "tests/jobs/doctor.h"

#include "tests/slurm/site.h"

namespace inquest::jobs {
namespace {

// MPICH stays on one node and off TCP, over which its version 4.0 can hang in MPI_Finalize.
TEST(SrunDoctor, FindsTheInterfaceThatEachMpiNeeds) {
  for (const auto& [library, nodes, signature, interface] :
       {std::tuple("libmpich.so.12", 1, "ranks-start-alone", "pmi2"),
        {"libmpi.so.40", 2, "srun-without-pmi", "pmix"}}) {
    const Home home;
    const Examination found(home.as(
        "owner",
        fmt::format("UCX_TLS=posix,self inquest doctor --format json --memory host --mpi-library {} -- "
                    "srun --mpi=none -N {} -n 2 -l",
                    library, nodes)));
    SCOPED_TRACE(found.summary());
    EXPECT_EQ(found["hosts"].size(), nodes);
    EXPECT_EQ(found.verdict_on("MPI start"), signature);
    EXPECT_EQ(found.failure()["fix"]["command"],
              fmt::format("srun --mpi={} -N {} -n 2 -l ./your_program", interface, nodes));
    EXPECT_THAT(home.files(), testing::IsEmpty());
  }
}

}  // namespace
}  // namespace inquest::jobs
