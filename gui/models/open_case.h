#pragma once

#include <map>

#include "gui/models/display.h"
#include "gui/models/tasks.h"

namespace inquest::gui {

// Where a piece of evidence can be seen.
struct Target {
  enum class Kind { none, log_line, frame, kernel, buffer, activity, system };

  Kind kind = Kind::none;
  Origin origin;            // of a log line
  std::size_t process = 0;  // of a frame, a buffer or an activity
  int item = -1;            // index of the frame or the buffer, if there is one
  std::string fact;         // of the system
};

// A line of a log that the diagnosis rests on.
struct Mark {
  QString label;
  Tone tone;
};
using Marks = std::map<std::int64_t, Mark>;  // by line, counted from 1

// The case that the panes show. It never changes, so any thread may read it.
struct OpenCase {
  struct Log {
    std::uint32_t source;
    QString name;
    Marks marks;
  };

  // Throws InputError.
  static OpenCase read(const std::string& path, const Shared<Catalogue>& catalogue);

  OpenCase(std::string from, Shared<Catalogue> with, std::vector<std::string> files, Diagnosis made);

  [[nodiscard]] Target target_of(const Evidence& evidence, const Finding& finding) const;

  // "Rank 3 on node01: crashed with SIGSEGV".
  [[nodiscard]] QString describe(std::size_t process) const;

  [[nodiscard]] const Process& process(std::size_t index) const { return diagnosis.job.processes[index]; }

  std::string path;
  Shared<Catalogue> catalogue;
  std::vector<std::string> inputs;
  Diagnosis diagnosis;
  QString name;
  QString title;
  std::size_t first_process = 0;      // the one to look at first, if there are any
  std::vector<std::size_t> group_of;  // by process
  std::vector<Log> logs;
};

}  // namespace inquest::gui
