#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace inquest::logs {

// The most that is passed on as one line.
constexpr std::size_t kLongestLine = 1 << 20;

// Passes a file's text on in UTF-8, in pieces that end with a line unless that line is too long. "-" is
// standard input. Compressed files are opened, and the text files of an archive follow one another. Throws
// InputError; a file that ends early after some text only adds a warning.
void stream_log(const std::string& path, const std::function<void(std::string_view)>& take,
                std::vector<std::string>& warnings);

class Skimmer;

// The same for a skimmer, which gets the large part of a plain file already sieved.
void stream_log(const std::string& path, Skimmer& skimmer, std::vector<std::string>& warnings);

}  // namespace inquest::logs
