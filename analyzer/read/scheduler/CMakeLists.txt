# Commands run under a deadline as the recorder's probes do.
set(recorder ${PROJECT_SOURCE_DIR}/collector/recorder)
add_library(inquest_read_scheduler STATIC
  find_job.cpp job_cases.cpp job_output.cpp slurm.cpp ${recorder}/probes/command.cpp ${recorder}/system.cpp)
target_link_libraries(inquest_read_scheduler PUBLIC inquest_read_log PRIVATE inquest_store Threads::Threads)
