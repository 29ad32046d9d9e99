add_custom_target(job_programs ALL)
add_subdirectory(stand_ins)
add_subdirectory(programs)
