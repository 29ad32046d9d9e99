pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET GLOBAL re2)

add_subdirectory(case)
add_subdirectory(read)
add_subdirectory(diagnose)
add_subdirectory(report)
add_subdirectory(run)
add_subdirectory(triage)
add_subdirectory(cli)
