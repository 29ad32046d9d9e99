#pragma once

#include <string_view>

#include "analyzer/read/log/line.h"

namespace inquest::logs {

// Reads the time stamps and the labels of ranks and processes at the front of a text, however they are
// stacked. Notes in `line` whom they name, and returns their length.
std::size_t read_labels(std::string_view whole, Line& line);

// Where the first label such as [node01:04211] starts, or npos.
std::size_t find_process_label(std::string_view text);

// Labels that cannot be mistaken in the middle of a line either, as a pattern.
inline constexpr std::string_view kDistinctLabels =
    R"(\[\d{10}\.\d{6}\] \[|\[[\w.@-]+,\d+\]<std(?:out|err)>|\[rank\d+\]:|\[\d+\]PETSC ERROR|==\d+==|)"
    R"(\[[\w.-]+:mpi_rank_\d+\]|\b[\w.-]+:\d+:\d+ \[\d+\] )";

}  // namespace inquest::logs
