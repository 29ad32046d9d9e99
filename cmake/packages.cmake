# A build with bundled libraries makes the tarball and the RPM; one against Debian's libraries makes the .deb files.

set(CPACK_PACKAGE_NAME inquest)
set(CPACK_PACKAGE_VENDOR "The Inquest contributors")
set(CPACK_PACKAGE_CONTACT "${CPACK_PACKAGE_VENDOR}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Says why an MPI or CUDA job died, and what to change")
set(CPACK_PACKAGE_DESCRIPTION "Inquest records the stacks, MPI calls and GPU buffers of a job as it fails,
and diagnoses that record, or the job's output, from a catalogue of known failures.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

if(INQUEST_BUNDLE)
  set(CPACK_GENERATOR TGZ RPM)
  set(CPACK_PACKAGE_FILE_NAME inquest-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  # Red Hat's pkg-config looks here and in lib64/.
  install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/pkgconfig DESTINATION share)

  set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
  set(CPACK_RPM_PACKAGE_LICENSE "MIT and LGPL-3.0-only and others; see third-party/NOTICE")
  set(CPACK_RPM_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
  set(CPACK_RPM_PACKAGE_RELOCATABLE ON)
  # The bundled libraries are private: no other package may be satisfied by them.
  set(CPACK_RPM_PACKAGE_AUTOREQPROV no)
  set(CPACK_RPM_PACKAGE_REQUIRES "glibc >= 2.28")
  set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none\n%define __os_install_post %{nil}")
  set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    lib/cmake lib/pkgconfig libexec share/bash-completion share/bash-completion/completions share/man share/man/man1
    share/modulefiles share/pkgconfig share/zsh share/zsh/site-functions)
  list(TRANSFORM CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION PREPEND /usr/)
else()
  set(CPACK_GENERATOR DEB)
  set(CPACK_DEB_COMPONENT_INSTALL ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_INQUEST_PACKAGE_NAME inquest)
  set(CPACK_DEBIAN_INQUEST_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
  set(CPACK_DEBIAN_GUI_DESCRIPTION "The desktop program, for support staff who triage many jobs.")
  set(CPACK_DEBIAN_GUI_PACKAGE_DEPENDS "inquest (= ${PROJECT_VERSION}), qt6-qpa-plugins")

  # Code from these is compiled in.
  foreach(package libcli11-dev libfmt-dev libtomlplusplus-dev nlohmann-json3-dev)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION share/doc/inquest/third-party
      RENAME ${package} COMPONENT copyright EXCLUDE_FROM_ALL)
  endforeach()
  install(FILES LICENSE DESTINATION share/doc/inquest RENAME copyright COMPONENT copyright EXCLUDE_FROM_ALL)
  set(CPACK_COMPONENT_CORE_GROUP inquest)
  set(CPACK_COMPONENT_COPYRIGHT_GROUP inquest)
endif()

include(CPack)
