add_library(inquest_read_scheduler STATIC find_job.cpp job_cases.cpp job_output.cpp site_settings.cpp slurm.cpp)
target_link_libraries(inquest_read_scheduler PUBLIC inquest_read_log PRIVATE inquest_system Threads::Threads)
