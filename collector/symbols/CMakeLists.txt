pkg_check_modules(DW REQUIRED IMPORTED_TARGET GLOBAL libdw libelf libdeflate)

add_library(inquest_symbols STATIC elf_file.cpp inflated_dwarf.cpp line_index.cpp symbol_table.cpp symbolizer.cpp)
target_link_libraries(inquest_symbols PUBLIC PkgConfig::DW fmt::fmt Threads::Threads)
