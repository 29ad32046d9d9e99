#pragma once

#include <QBoxLayout>
#include <QPushButton>

#include "gui/views/elements.h"

namespace inquest::gui {

// The latest problems, above the panes until they are dismissed.
class Banner : public Backdrop {
 public:
  Banner() : Backdrop(Look::warning, row_of({new Tag("problem", Tone::orange)}, {14, 7, 10, 8})) {
    auto* middle = new QVBoxLayout;
    middle->addStretch();
    middle->addWidget(text_);
    middle->addStretch();
    static_cast<QHBoxLayout*>(layout())->addLayout(middle, 1);
    layout()->addWidget(button("Dismiss", [this] {
      complaints_.clear();
      hide();
    }));
    hide();
  }

  void complain(const QString& message) {
    constexpr int kMostShown = 3;
    if (!complaints_.contains(message)) complaints_ << message;
    if (complaints_.size() <= kMostShown) {
      text_->set(complaints_.join('\n'));
    } else {
      text_->set(complaints_.last(kMostShown - 1).join('\n') + '\n' +
                 QString("and %L1 more").arg(complaints_.size() - kMostShown + 1));
    }
    show();
  }

 private:
  Text* text_ = named(new Text, "Complaint");
  QStringList complaints_;
};

}  // namespace inquest::gui
