#pragma once

#include <map>

#include "gui/models/open_case.h"
#include "gui/models/table_model.h"

namespace inquest::gui {

// What a diagnosis knows of the software, the hardware and the settings, with the nodes that have each value.
struct Inventory {
  enum class Section { mpi, gpus, xids, nodes, job, builds, environment, libraries };
  struct Item {
    std::string fact;                                        // if it is one
    std::map<std::string, std::vector<std::string>> values;  // no hosts for one of the job as a whole
  };

  Inventory() = default;
  explicit Inventory(const Diagnosis& diagnosis);

  std::map<std::pair<Section, std::string>, Item> items;
  std::size_t nodes = 0;
  std::vector<Row> leads;  // what the diagnosis says of silent and odd nodes
};

// That of the open case, and of the one that it is compared with.
struct Systems {
  Systems(const OpenCase& open, std::string compared);

  std::string path;
  Inventory own;
  std::string other_path;  // empty if there is none, or it cannot be read
  Inventory other;
  QString other_problem;
};

struct SystemTable {
  static constexpr int kSought = 1;

  Table table;
  QString summary;
};

// The rows that have `text`. That of `fact` gets the key kSought.
SystemTable system_table(const Systems& systems, bool differences_only, const QString& text,
                         const std::string& fact);

}  // namespace inquest::gui
