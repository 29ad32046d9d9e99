#include "gui/models/process_tables.h"

#include "analyzer/diagnose/facts/wording.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/shapes.h"

namespace inquest::gui {
namespace {

QString address_text(std::uint64_t address) {
  return "0x" + QString::number(address, 16);
}

std::vector<Row> buffer_rows(const Process& process, const Memory& memory, bool active) {
  const Buffer* blamed = blamed_buffer(process);
  std::vector<Row> rows;
  for (const Buffer& buffer : distinct_buffers(memory)) {
    if (is_active(buffer.progress) != active) continue;
    QStringList remarks = {shown(to_string(buffer.place.location)) + " memory"};
    if (buffer.place.freed) remarks << "freed";
    if (buffer.overrun == true) remarks << "overrun";
    if (buffer.holds_fault) remarks << "holds the fault";
    std::string direction = buffer.transfer.tag ? transfer_text(buffer.transfer, buffer.communicator) : "";
    if (direction.empty()) direction = buffer.transfer.receives ? "receives" : "sends";
    rows.push_back(
        {.cells = {shown(buffer.call), shown(progress_text(buffer.progress)), shown(site_text(buffer.site)),
                   shown(direction), buffer.bytes ? shown(size_text(*buffer.bytes)) : "",
                   address_text(buffer.address), remarks.join(", ")},
         .tone = &buffer == blamed ? Tone::red : Tone::plain,
         .strong = &buffer == blamed,
         .key = static_cast<int>(&buffer - memory.buffers.data())});
  }
  return rows;
}

std::vector<Row> call_rows(const Activity& activity) {
  std::vector<Row> rows;
  for (const Call& call : activity.calls) {
    // Requests are listed with their buffers.
    if (call.progress != Progress::in_call && call.progress != Progress::finished) continue;
    const bool to_a_rank = !call.transfers.empty() && call.transfers.back().tag;
    rows.push_back({{shown(call.name), shown(progress_text(call.progress)), shown(site_text(call.site)),
                     to_a_rank ? shown(transfer_text(call.transfers.back(), call.communicator)) : "", "", "",
                     shown(call.communicator)}});
  }
  return rows;
}

std::vector<Row> allocation_rows(const Memory& memory) {
  std::vector<Row> rows;
  for (const auto* allocations : {&memory.live, &memory.freed}) {
    for (const Allocation& each : *allocations) {
      QString remark = shown(to_string(each.location)) + " memory";
      if (each.freed_order) remark += ", freed at " + shown(site_text(each.freed_at));
      rows.push_back({.cells = {shown(each.call), each.freed_order ? "freed" : "live",
                                shown(site_text(each.allocated_at)),
                                each.device ? QString("GPU %1").arg(*each.device) : "",
                                shown(size_text(each.span.size())), address_text(each.span.begin), remark},
                      .tone = each.freed_order ? Tone::quiet : Tone::plain});
    }
  }
  return rows;
}

std::vector<Row> error_rows(const Activity& activity) {
  std::vector<Row> rows;
  for (const auto& [label, error] : {std::pair("first", activity.first_error),
                                     {"last", activity.last_error},
                                     {"sticky", activity.sticky_error}}) {
    if (!error) continue;
    rows.push_back({.cells = {shown(error->call), label, shown(site_text(error->site)), "",
                              error->bytes ? shown(size_text(*error->bytes)) : "", "",
                              QString("error %1").arg(error->code)},
                    .tone = Tone::red});
  }
  if (const auto& fault = activity.kernel_fault) {
    const bool named = fault->stack && !fault->stack->empty();
    rows.push_back(
        {.cells = {named ? shown(fault->stack->front().function) : "A kernel", "faulted",
                   shown(site_text(fault->stack)), "", "", "",
                   fault->block.empty() ? ""
                                        : shown("block " + fault->block + ", thread " + fault->first_thread)},
         .tone = Tone::red});
  }
  return rows;
}

}  // namespace

Table frame_table(const Stack& stack) {
  constexpr std::size_t kMostFrames = 2000;
  Table table{.headings = {"#", "Function", "Place"}};
  for (int index = 0; index < static_cast<int>(std::min(stack.size(), kMostFrames)); ++index) {
    const Frame& frame = stack[index];
    const Layer layer = layer_of(frame);
    const bool has_line = !frame.file.empty() && frame.line > 0;
    const std::string_view module = file_name(frame.module);
    table.rows.push_back(
        {.cells = {QString::number(index), shown(frame.function.empty() ? place_of(frame) : frame.function),
                   shown(has_line ? place_of(frame) : module.substr(0, module.find(".so"))) +
                       (frame.inlined ? ", inlined" : "")},
         .tone = tone_of(layer),
         .strong = layer == Layer::application,
         .key = index});
  }
  return table;
}

Table activity_table(const Process& process) {
  Table table{.headings = {"Call", "State", "Made at", "Peer", "Size", "Address", "Remarks"}};
  if (!process.memory || !process.activity) return table;
  const auto section = [&](const QString& heading, std::vector<Row> rows) {
    if (!rows.empty())
      table.rows.push_back(
          {.cells = {heading + QString(" (%L1)").arg(rows.size())}, .children = std::move(rows)});
  };
  section("CUDA errors", error_rows(*process.activity));
  section("Buffers of open requests and of calls in progress", buffer_rows(process, *process.memory, true));
  section("Latest calls, newest first", call_rows(*process.activity));
  section("Buffers of earlier calls", buffer_rows(process, *process.memory, false));
  section("Allocations", allocation_rows(*process.memory));
  std::vector<Row> kernels;
  kernels.reserve(process.activity->kernels.size());
  for (const std::string& kernel : process.activity->kernels)
    kernels.push_back({{shown(kernel), "launched"}});
  section("Latest kernels, newest first", std::move(kernels));
  return table;
}

}  // namespace inquest::gui
