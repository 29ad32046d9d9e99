foreach(processor aarch64 ppc64le)
  add_test(NAME record_from_${processor} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/open_record $<TARGET_FILE:inquest> ${processor})
  set_tests_properties(record_from_${processor} PROPERTIES PASS_REGULAR_EXPRESSION
    "crashed: a GPU buffer.*confirmed.*halo.cu:19 +MPI_Isend.*allocated at halo.cu:12.*exchange.*main")
endforeach()
