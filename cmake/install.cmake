# The folders are fixed, lib/ included: the programs and the library find each other by relative paths, so the
# tree works wherever it is moved.

set(man_pages ${PROJECT_BINARY_DIR}/share/man/man1)
file(GLOB prose CONFIGURE_DEPENDS packaging/man/*.roff)
add_custom_command(OUTPUT ${man_pages}/inquest.1 DEPENDS inquest ${prose}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${man_pages}
  COMMAND inquest man-pages ${PROJECT_SOURCE_DIR}/packaging/man ${man_pages})
# Everything that is installed, and no test.
add_custom_target(product ALL DEPENDS ${man_pages}/inquest.1)
add_dependencies(product inquest inquest_agent inquest-probe inquest-recorder)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(lib/cmake/Inquest/InquestConfigVersion.cmake COMPATIBILITY SameMajorVersion)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME core)
install(TARGETS inquest inquest-probe inquest-recorder DESTINATION bin)
install(TARGETS inquest_agent inquest-check DESTINATION lib)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/cmake ${PROJECT_BINARY_DIR}/lib/pkgconfig DESTINATION lib)
install(DIRECTORY signatures DESTINATION share/inquest)
install(DIRECTORY ${man_pages} DESTINATION share/man)
install(FILES packaging/completion/inquest.bash DESTINATION share/bash-completion/completions RENAME inquest)
install(FILES packaging/completion/_inquest DESTINATION share/zsh/site-functions)
install(PROGRAMS site/task-prolog DESTINATION libexec/inquest)
install(FILES site/modulefile DESTINATION share/modulefiles/inquest RENAME ${PROJECT_VERSION})
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/inquest)
install(DIRECTORY docs DESTINATION share/doc/inquest)

if(TARGET inquest-gui)
  add_dependencies(product inquest-gui)
  install(TARGETS inquest-gui DESTINATION bin COMPONENT gui)
  install(FILES packaging/man/inquest-gui.1 DESTINATION share/man/man1 COMPONENT gui)
  install(FILES packaging/inquest-gui.desktop DESTINATION share/applications COMPONENT gui)
  install(FILES gui/inquest.svg DESTINATION share/icons/hicolor/scalable/apps COMPONENT gui)
endif()

set(programs inquest inquest-recorder)
if(INQUEST_BUNDLE)
  # An RPATH, unlike a RUNPATH, comes before LD_LIBRARY_PATH, where a cluster's modules put older libraries.
  set_target_properties(${programs} PROPERTIES
    INSTALL_RPATH $ORIGIN/../lib/inquest INSTALL_REMOVE_ENVIRONMENT_RPATH ON)
  set_property(TARGET ${programs} APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)
  # The probe loads the user's MPI, which must find the libraries that it would in a job.
  target_compile_definitions(inquest-probe PRIVATE FMT_HEADER_ONLY)
  target_link_options(inquest-probe PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
  configure_file(cmake/bundle.cmake.in bundle.cmake @ONLY)
  install(SCRIPT ${PROJECT_BINARY_DIR}/bundle.cmake)
else()
  set_target_properties(${programs} inquest-probe PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
