// A step of the build: preparse OUTPUT FILE...

#include <fstream>
#include <vector>

#include "analyzer/diagnose/catalogue/syntax.h"

int main(int argc, char** argv) try {
  if (argc < 2) return 1;
  const std::vector<std::filesystem::path> files(argv + 2, argv + argc);
  return (std::ofstream(argv[1], std::ios::binary) << inquest::syntax::Preparsed::make(files)).flush() ? 0
                                                                                                       : 1;
} catch (const std::exception&) {
  return 1;
}
