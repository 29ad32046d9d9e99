#pragma once

#include "gui/views/pane.h"

namespace inquest::gui {

// The cause, its evidence, the fixes and what to ask.
class VerdictPane : public Pane {
  Q_OBJECT

 public:
  explicit VerdictPane(Desk& desk);

 Q_SIGNALS:
  void evidence_chosen(const inquest::gui::Target& target);
  void signature_chosen(const std::string& id);

 private:
  void refresh() override;
  void add_cause(const Finding& finding);
  void add_nothing_found();
  void add_look_alikes();
  void add_others(const QString& title, const std::vector<const Finding*>& findings);
  QWidget* evidence_row(const Evidence& evidence, const Finding& finding, int label_width);
  QWidget* signature_row(const Signature& signature, const QString& title, Tag* tag);

  Page* page_ = named(new Page, "Verdict page");
};

}  // namespace inquest::gui
