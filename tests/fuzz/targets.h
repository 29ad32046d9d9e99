#pragma once

#include <string>
#include <string_view>

// Each target takes any bytes. It may refuse them with its reader's own error, and nothing else.
namespace inquest::fuzz {

void log(std::string_view input);
void probe(std::string_view input);
void signature(std::string_view input);
void case_file(std::string_view input);
void bundle(std::string_view input);
void gpu_dump(std::string_view input);

// These take a list of changes, to the cells of a real case and to the words of a real flight record.
void case_rows(std::string_view input);
void flight_record(std::string_view input);

// The path of a file in memory, which holds the bytes until the next call.
std::string as_file(std::string_view bytes);

// A file in the folder that ./fuzz has prepared.
std::string sample(const std::string& name);

template <typename Number>
Number take(std::string_view& input) {
  Number number{};
  input.remove_prefix(input.copy(reinterpret_cast<char*>(&number), sizeof number));
  return number;
}

}  // namespace inquest::fuzz
