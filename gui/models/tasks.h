#pragma once

#include <QObject>
#include <QThreadPool>
#include <atomic>
#include <functional>
#include <memory>
#include <vector>

namespace inquest::gui {

// Ends a piece of work from within. It is no std::exception, so that the analyzer lets it through.
struct Cancelled {};

// One piece of background work, as both its thread and the window see it.
struct Errand {
  // Both throw Cancelled.
  void check() const {
    if (cancelled) throw Cancelled();
  }
  void advance(std::int64_t done, std::int64_t total) {
    fraction = total > 0 ? static_cast<double>(done) / static_cast<double>(total) : -1;
    check();
  }
  void advance_in(const std::string& file, std::int64_t bytes);

  QString title;  // empty if the user need not know of it
  std::function<void()> on_cancel;
  std::atomic<bool> cancelled = false;
  std::atomic<double> fraction = -1;  // negative while it is not known
};

// The threads that work for a window, and what they are doing.
class Workers : public QObject {
  Q_OBJECT

 public:
  Workers();
  ~Workers() override;

  void enlist(const std::shared_ptr<Errand>& errand);
  void retire(const std::shared_ptr<Errand>& errand);

  // Those with a title, oldest first.
  [[nodiscard]] const std::vector<std::shared_ptr<Errand>>& errands() const { return errands_; }
  void cancel_all();

 Q_SIGNALS:
  void changed();

 private:
  friend class Task;
  std::vector<std::shared_ptr<Errand>> errands_;
  QThreadPool pool_;
};

// Runs `free` on another thread, because freeing a large case takes longer than a frame.
void free_later(std::function<void()> free);

template <typename Value>
using Shared = std::shared_ptr<const Value>;

// Whichever thread lets go of it last, it is freed on another.
template <typename Value>
Shared<Value> share(Value value) {
  return {new Value(std::move(value)), [](const Value* held) { free_later([held] { delete held; }); }};
}

// A place for one piece of work at a time. Starting another, or destroying it, drops the result of the last.
class Task {
 public:
  using Failure = std::function<void(const QString& reason)>;

  Task(Workers& workers, Failure failure) : workers_(workers), failure_(std::move(failure)) {}
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  ~Task() { drop(); }

  // `work` takes an Errand and runs on another thread. `done` gets its result as a Shared, on this one.
  template <typename Work, typename Done>
  void start(const QString& title, Work work, Done done) {
    run(title, [work = std::move(work), done = std::move(done)](Errand& errand) -> std::function<void()> {
      return [done, result = share(work(errand))] { done(result); };
    });
  }

  void drop();
  [[nodiscard]] bool running() const { return errand_ != nullptr; }

 private:
  void run(const QString& title, std::function<std::function<void()>(Errand&)> work);

  Workers& workers_;
  Failure failure_;
  std::shared_ptr<Errand> errand_;
};

}  // namespace inquest::gui
