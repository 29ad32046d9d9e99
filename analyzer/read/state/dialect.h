#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/case/facts.h"
#include "analyzer/case/launch.h"

namespace inquest::state {

struct Line {
  std::string_view text;  // without white space at its ends; may be empty
  Origin origin;
  std::string_view previous;  // the last line before it that was not empty

  [[nodiscard]] Evidence evidence() const { return {std::string(text), origin}; }
};

// Reads one kind of description of a system.
class Dialect {
 public:
  explicit Dialect(Facts& facts) : facts_(facts) {}
  virtual ~Dialect() = default;

  // Outside a block, read() gets only the lines that contain one of these literals.
  [[nodiscard]] virtual std::vector<std::string_view> triggers() const = 0;

  // These three are as in StateReader.
  virtual bool read(const Line& line) = 0;
  [[nodiscard]] virtual bool in_block() const { return false; }
  virtual void finish() {}

 protected:
  Facts& facts_;
};

std::unique_ptr<Dialect> doctor_dialect(Facts& facts);
std::unique_ptr<Dialect> environment_dialect(Facts& facts);
std::unique_ptr<Dialect> launch_dialect(Facts& facts, std::vector<Command>& commands);
std::unique_ptr<Dialect> ldd_dialect(Facts& facts);
std::unique_ptr<Dialect> modules_dialect(Facts& facts);
std::unique_ptr<Dialect> mpi_versions_dialect(Facts& facts);
std::unique_ptr<Dialect> nvidia_driver_dialect(Facts& facts);
std::unique_ptr<Dialect> nvidia_smi_query_dialect(Facts& facts);
std::unique_ptr<Dialect> nvidia_smi_table_dialect(Facts& facts);
std::unique_ptr<Dialect> ompi_info_dialect(Facts& facts);
std::unique_ptr<Dialect> sacct_dialect(Facts& facts);
std::unique_ptr<Dialect> ucx_info_dialect(Facts& facts);

}  // namespace inquest::state
