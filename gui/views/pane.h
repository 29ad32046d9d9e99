#pragma once

#include <QStackedWidget>

#include "gui/models/desk.h"
#include "gui/models/open_case.h"
#include "gui/views/elements.h"

namespace inquest::gui {

// One tab of the window. It does no work on a case until it is shown.
class Pane : public QStackedWidget {
  Q_OBJECT

 public:
  explicit Pane(Desk& desk);

  // Null for no case.
  void set_case(Shared<OpenCase> open);

  // Puts the cursor into the pane's search field, if it has one.
  virtual bool start_search() { return false; }

  // Shows a piece of evidence, now or as soon as the pane is ready.
  void reveal(const Target& target);

 Q_SIGNALS:
  void problem(const QString& message);
  void done(const QString& message);

 protected:
  // Starts to present `case_`, and ends in `ready` or `say`.
  virtual void refresh() = 0;
  virtual void go_to(const Target& /*target*/) {}

  void set_content(QWidget* content) { addWidget(content); }
  void ready();
  void say(const QString& title, const QString& text);
  void restart();

  Desk& desk_;
  Shared<OpenCase> case_;
  Task task_;

 private:
  void showEvent(QShowEvent* event) override;

  Notice* notice_ = new Notice;
  bool stale_ = false;
  std::optional<Target> target_;
};

// Which process the Ranks and Buffers panes show.
class ProcessChoice : public QObject {
  Q_OBJECT

 public:
  void set_case(Shared<OpenCase> open);
  void choose(std::size_t process);
  [[nodiscard]] std::size_t process() const { return process_; }

  // A bar that names the process, with a field and buttons that choose another.
  QWidget* make_bar();

 Q_SIGNALS:
  void changed();

 private:
  void step(int by);
  bool choose_rank(int rank);

  Shared<OpenCase> case_;
  std::size_t process_ = 0;
};

}  // namespace inquest::gui
