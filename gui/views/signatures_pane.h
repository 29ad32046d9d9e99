#pragma once

#include <QComboBox>
#include <QPlainTextEdit>

#include "gui/models/signature_trial.h"
#include "gui/views/pane.h"

namespace inquest::gui {

// The catalogue, and the editor of a site's own signature.
class SignaturesPane : public Pane {
  Q_OBJECT

 public:
  explicit SignaturesPane(Desk& desk);

  bool start_search() override;
  void show_signature(const std::string& id);
  void start_draft();
  [[nodiscard]] bool has_unsaved_draft() const { return editor_->document()->isModified(); }

 Q_SIGNALS:
  void case_chosen(const std::string& path);

 private:
  void refresh() override;
  QWidget* make_editor();
  void list();
  void describe(int index);
  void run_trial();
  void save();

  Shared<Catalogue> catalogue_;  // that the list's keys refer to
  QStackedWidget* modes_ = new QStackedWidget;
  QLineEdit* search_ = line_edit("Search by words or by a message");
  QComboBox* cause_ = named(new QComboBox, "Cause of the signature");
  TableView* list_ = new TableView("Signature list");
  Page* page_ = named(new Page, "Signature page");
  QPlainTextEdit* editor_ = named(new QPlainTextEdit, "Draft signature");
  Text* outcome_ = named(new Text, "Outcome of the trial");
  TableView* matches_ = new TableView("Matching cases");
  Shared<Trial> trial_;
  std::string saved_id_;
  QTimer trial_timer_;
  Task searching_;
  Task drafting_;
  Task trying_;
};

}  // namespace inquest::gui
