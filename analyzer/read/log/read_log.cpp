#include "analyzer/read/log/read_log.h"

#include "analyzer/read/log/log_file.h"
#include "analyzer/read/log/log_reader.h"
#include "analyzer/read/log/skimmer.h"

namespace inquest {

void read_log_file(const std::string& path, const LinePatterns& wanted, Case& into) {
  logs::LogReader reader(path, wanted, into);
  logs::Skimmer skimmer(reader);
  logs::stream_log(path, skimmer, into.warnings);
  reader.finish();
}

void read_log_text(std::string_view text, const std::string& name, const LinePatterns& wanted, Case& into) {
  logs::LogReader reader(name, wanted, into);
  logs::Skimmer(reader).read(text);
  reader.finish();
}

void prepare_for_logs() {
  Case unused;
  read_log_text(
      "It fails, and I don't know why. This is the line that starts it, and its output:\n"
      "$ mpirun -np 2 ./a.out\n"
      "[node01:4711] Signal: Aborted (6)\n"
      "[node01:4711] [ 0] ./a.out(main+0x1)[0x401001]\n",
      "", {}, unused);
}

}  // namespace inquest
