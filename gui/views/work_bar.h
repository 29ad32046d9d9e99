#pragma once

#include <QProgressBar>
#include <QPushButton>
#include <QTimer>

#include "gui/views/elements.h"

namespace inquest::gui {

// The oldest piece of background work, with its progress and a button that cancels all. Work that ends at
// once is never shown.
class WorkBar : public QWidget {
 public:
  explicit WorkBar(Workers& workers) : workers_(workers) {
    progress_->setFixedSize(160, 10);
    progress_->setTextVisible(false);
    QPushButton* cancel = button("Cancel", [this] { workers_.cancel_all(); });
    cancel->setShortcut(Qt::Key_Escape);
    cancel->setFixedHeight(fontMetrics().height() + 5);
    setLayout(row_of({title_, progress_, cancel}));
    hide();
    connect(&timer_, &QTimer::timeout, this, &WorkBar::refresh);
    connect(&workers, &Workers::changed, this, [this] {
      constexpr int kPollMs = 150;
      if (!timer_.isActive()) timer_.start(kPollMs);
    });
  }

 private:
  void refresh() {
    constexpr int kSteps = 1000;
    const auto& errands = workers_.errands();
    setVisible(!errands.empty());
    if (errands.empty()) return timer_.stop();
    const double fraction = errands[0]->fraction;
    title_->setText(errands[0]->title);
    progress_->setMaximum(fraction < 0 || fraction >= 1 ? 0 : kSteps);
    progress_->setValue(static_cast<int>(fraction * kSteps));
  }

  Workers& workers_;
  Label* title_ = new Label({}, Tone::quiet);
  QProgressBar* progress_ = named(new QProgressBar, "Progress");
  QTimer timer_;
};

}  // namespace inquest::gui
