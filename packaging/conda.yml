# A compiler for glibc 2.28 and every library that Inquest needs. None of it takes root to install.
channels:
  - conda-forge
dependencies:
  - sysroot_linux-64=2.28
  - gxx_linux-64=12
  - cmake
  - ninja
  - pkg-config
  - cli11
  - elfutils
  - fmt
  # The other build has LZO, which is under the GPL.
  - libarchive=*=lgpl*
  - libdeflate
  - libsqlite
  - nlohmann_json
  - re2
  - tomlplusplus
  - xxhash
  # The pkg-config files of those ask for these.
  - liblzma-devel
  - libxml2-devel
  - zlib
