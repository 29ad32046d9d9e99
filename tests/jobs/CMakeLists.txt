add_custom_target(job_programs ALL)
add_subdirectory(stand_ins)
add_subdirectory(programs)
add_subdirectory(harm)

find_package(nlohmann_json REQUIRED)
file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
inquest_test(jobs_test SOURCES cluster.cpp job.cpp ${tests} LIBRARIES inquest_case nlohmann_json::nlohmann_json SHARDS 24)
add_dependencies(jobs_test inquest inquest_agent inquest-recorder job_programs)
