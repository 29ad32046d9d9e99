#include "gui/models/tasks.h"

#include <filesystem>

#include "analyzer/read/read_watch.h"
#include "gui/models/display.h"

namespace inquest::gui {

void Errand::advance_in(const std::string& file, std::int64_t bytes) {
  std::error_code ignored;
  advance(bytes, static_cast<std::int64_t>(std::filesystem::file_size(file, ignored)));
}

Workers::Workers() {
  // A dropped diagnosis cannot be interrupted, and must not keep the next one waiting.
  constexpr int kThreads = 8;
  pool_.setMaxThreadCount(kThreads);
}

Workers::~Workers() {
  pool_.clear();
  pool_.waitForDone();
}

void Workers::enlist(const std::shared_ptr<Errand>& errand) {
  if (errand->title.isEmpty()) return;
  errands_.push_back(errand);
  Q_EMIT changed();
}

void Workers::retire(const std::shared_ptr<Errand>& errand) {
  errand->cancelled = true;
  if (std::erase(errands_, errand) > 0) Q_EMIT changed();
}

void Workers::cancel_all() {
  for (const auto& errand : std::vector(errands_)) {
    if (!errand->cancelled) errand->on_cancel();
  }
}

void free_later(std::function<void()> free) {
  QThreadPool::globalInstance()->start(std::move(free));
}

void Task::drop() {
  if (errand_) workers_.retire(std::exchange(errand_, nullptr));
}

void Task::run(const QString& title, std::function<std::function<void()>(Errand&)> work) {
  drop();
  errand_ = std::make_shared<Errand>();
  errand_->title = title;
  errand_->on_cancel = [this] {
    drop();
    failure_("This was cancelled.");
  };
  workers_.enlist(errand_);
  // The task may be gone by the time that the work ends, but then its errand has been cancelled.
  workers_.pool_.start([this, workers = &workers_, errand = errand_, work = std::move(work)] {
    std::function<void()> deliver;
    try {
      errand->check();
      const ReadWatch watch(
          [&](const std::string& file, std::int64_t bytes) { errand->advance_in(file, bytes); });
      deliver = work(*errand);
    } catch (const Cancelled&) {
      return;
    } catch (const std::exception& error) {
      deliver = [this, reason = shown(error.what())] { failure_(reason); };
    }
    QMetaObject::invokeMethod(workers, [this, errand, deliver] {
      if (errand->cancelled) return;
      drop();
      deliver();
    });
  });
}

}  // namespace inquest::gui
