#pragma once

#include <vector>

#include "analyzer/case/case.h"
#include "analyzer/read/record/stacks.h"
#include "collector/store/by_id.h"
#include "collector/store/rows.h"

namespace inquest::record {

// The processes of one file, with their ends, stacks, memory and activity.
class Processes {
 public:
  explicit Processes(const store::Record& record);

  // Each row of the record's once. Several threads may take different ones.
  Process take(const store::Process& row, Origin origin);

 private:
  // A process while its rows are being gathered.
  struct Draft {
    Memory memory;
    Activity activity;
    std::vector<const store::Thread*> threads;
    store::MaybeInteger tid_in_mpi;
  };

  Draft& draft_of(store::Integer process);
  void read_memory();
  void read_calls();
  void read_activity();
  void choose_stack(const Draft& draft, Process& process) const;

  const store::Record& record_;
  Stacks stacks_;
  store::ById<store::Process> ids_;
  std::vector<Draft> drafts_;  // the last takes the rows that refer to nothing
};

}  // namespace inquest::record
