cmake_minimum_required(VERSION 3.22)
project(Inquest VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

option(INQUEST_WERROR "Treat warnings as errors" OFF)
option(INQUEST_TESTS "Build the tests, which need Open MPI and MPICH" ON)
option(INQUEST_GUI "Build inquest-gui if Qt 6 is found" ON)
set(INQUEST_BUNDLE "" CACHE PATH "A conda environment whose libraries are installed with the programs")

# Designated initialisers leave members at their defaults on purpose. GCC 12 reports false overlaps
# in std::string (its bug 105329), and false uninitialised reads of std::optional (80635).
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict;-Wno-maybe-uninitialized>"
  $<$<AND:$<COMPILE_LANGUAGE:C,CXX>,$<BOOL:${INQUEST_WERROR}>>:-Werror>)
# Hashes and comparisons of text must come out alike everywhere, and on Arm and POWER char is unsigned.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-fsigned-char>)
endif()
include_directories(${PROJECT_SOURCE_DIR})

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
# fmt 11 moved fmt::join out of format.h.
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  target_compile_options(fmt::fmt INTERFACE "SHELL:-include fmt/ranges.h")
endif()

add_subdirectory(collector)
add_subdirectory(analyzer)

if(INQUEST_GUI)
  find_package(Qt6 6.4 QUIET COMPONENTS Widgets)
endif()
if(TARGET Qt6::Widgets)
  add_subdirectory(gui)
else()
  message(STATUS "inquest-gui is left out: it needs INQUEST_GUI and Qt 6.4 or later")
endif()

include(cmake/install.cmake)
include(cmake/packages.cmake)

if(INQUEST_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
