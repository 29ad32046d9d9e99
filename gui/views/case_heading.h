#pragma once

#include <QBoxLayout>
#include <QComboBox>
#include <QDateTime>

#include "gui/models/inbox_model.h"
#include "gui/models/open_case.h"
#include "gui/views/elements.h"

namespace inquest::gui {

// The chosen case's headline, particulars and status, above every pane.
class CaseHeading : public QWidget {
 public:
  explicit CaseHeading(Notebook& notebook) : notebook_(notebook) {
    for (std::size_t status = 0; status < kStatusNames.size(); ++status)
      status_->addItem(label_of(static_cast<Status>(status)));
    connect(status_, &QComboBox::activated, this,
            [this](int status) { notebook_.set_status({path_}, static_cast<Status>(status)); });
    auto* words = new QVBoxLayout;
    words->setSpacing(6);
    words->addWidget(headline_);
    words->addLayout(row_of({confidence_, particulars_, nullptr}));
    QHBoxLayout* row = row_of({}, {16, 11, 12, 0});
    row->setSpacing(16);
    row->addLayout(words, 1);
    row->addWidget(status_, 0, Qt::AlignTop);
    setLayout(row);
  }

  // `open` is null until the case has loaded.
  void set(const Ticket& ticket, const OpenCase* open) {
    const Entry& entry = ticket.entry;
    path_ = entry.path;
    const QString headline = open ? open->title : entry.error.empty() ? ticket.title : "This cannot be read";
    if (headline != headline_->toPlainText()) headline_->set(headline);
    confidence_->setVisible(entry.signature != nullptr);
    confidence_->set(shown(to_string(entry.confidence)), tone_of(entry.confidence));
    QStringList parts = {ticket.name, shown(entry.program),
                         entry.hosts.size() > 2 ? counted(std::ssize(entry.hosts), "node") : ""};
    for (std::size_t host = 0; entry.hosts.size() <= 2 && host < entry.hosts.size(); ++host)
      parts << shown(entry.hosts[host]);
    if (entry.error.empty()) parts << ticket.seen().toString("yyyy-MM-dd HH:mm");
    parts.removeAll({});
    particulars_->setText(parts.join("  ·  "));
    particulars_->setToolTip(plain_tip(shown(path_ + "\nFingerprint " + entry.fingerprint)));
    status_->setCurrentIndex(static_cast<int>(notebook_.note(path_).status));
    status_->setEnabled(notebook_.writable());
  }

 private:
  Notebook& notebook_;
  std::string path_;
  Text* headline_ = named(new Text({}, Tone::plain, scaled_font(1.3, true)), "Headline");
  Tag* confidence_ = named(new Tag, "Confidence of the verdict");
  Label* particulars_ = new Label({}, Tone::quiet);
  QComboBox* status_ = named(new QComboBox, "Status");
};

}  // namespace inquest::gui
