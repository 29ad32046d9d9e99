#include "analyzer/read/record/stacks.h"

#include <re2/re2.h>

#include <algorithm>

namespace inquest::record {

Stacks::Stacks(const store::Record& record) {
  std::map<store::MaybeInteger, store::Module> modules;
  for (const store::Module& module : record.modules) modules[module.id] = module;
  for (const store::Frame& row : record.frames) {
    auto& stack = stacks_[row.stack];
    if (!stack) stack = std::make_shared<Stack>();
    const store::Module& module = modules[row.module];
    stack->push_back({.function = row.function.value_or(""),
                      .file = row.file.value_or(""),
                      .line = static_cast<int>(row.line.value_or(0)),
                      .module = module.path,
                      .offset = row.offset,
                      .build_id = module.build_id,
                      .inlined = row.inlined != 0});
  }
}

SharedStack Stacks::get(store::MaybeInteger number) const {
  const auto found = number ? stacks_.find(*number) : stacks_.end();
  return found == stacks_.end() ? nullptr : found->second;
}

SharedStack Stacks::of(const store::Thread& thread) const {
  static const RE2 interpreter(R"(/(lib)?python[\d.]*\w*(\.so[\d.]*)?$)");
  const SharedStack native = get(thread.stack);
  const SharedStack script = get(thread.python_stack);
  if (!native || !script) return native ? native : script;
  auto end = std::ranges::find_if(
      *native, [](const Frame& frame) { return frame.function.starts_with("_PyEval_EvalFrame"); });
  if (end == native->end()) {
    end = std::ranges::find_if(
        *native, [](const Frame& frame) { return RE2::PartialMatch(frame.module, interpreter); });
  }
  auto joined = std::make_shared<Stack>(native->begin(), end);
  joined->insert(joined->end(), script->begin(), script->end());
  return joined;
}

}  // namespace inquest::record
