#include "gui/views/verdict_pane.h"

#include <fmt/format.h>

#include <span>

#include "analyzer/report/phrases.h"

namespace inquest::gui {
namespace {

constexpr std::size_t kMostItems = 10;

template <typename Item>
std::span<const Item> first_few(const std::vector<Item>& items) {
  return std::span(items).first(std::min(items.size(), kMostItems));
}

// A row of text that is a button as a whole.
class LinkRow : public QAbstractButton {
 public:
  LinkRow(const QList<QWidget*>& parts, const QString& destination) {
    QHBoxLayout* row = row_of({}, {10, 6, 10, 6});
    row->setSpacing(14);
    for (QWidget* part : parts + QList<QWidget*>{new Label(destination + " ›", Tone::blue)}) {
      part->setAttribute(Qt::WA_TransparentForMouseEvents);
      const bool wraps = part->sizePolicy().hasHeightForWidth();
      row->addWidget(part, wraps ? 1 : 0, wraps ? Qt::Alignment() : Qt::AlignTop);
    }
    setLayout(row);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Preferred);
    setCursor(Qt::PointingHandCursor);
    setAttribute(Qt::WA_Hover);
    setFocusPolicy(Qt::StrongFocus);
  }

 private:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    draw_rounded(painter, rect(), underMouse() ? tint(Tone::blue) : well_colour(),
                 hasFocus() ? QPen(colour(Tone::blue)) : Qt::NoPen);
  }
};

QString destination_of(const Target& target) {
  constexpr std::array kNames = {"", "Log", "Frame", "Kernel", "Buffer", "Buffers", "System"};
  return kNames.at(static_cast<std::size_t>(target.kind));
}

}  // namespace

VerdictPane::VerdictPane(Desk& desk) : Pane(desk) {
  set_content(page_);
}

QWidget* VerdictPane::evidence_row(const Evidence& evidence, const Finding& finding, int label_width) {
  auto* label = new Label(shown(label_of(evidence, case_->diagnosis.job)), Tone::quiet, fixed_font());
  label->setFixedWidth(label_width);
  label->setAlignment(Qt::AlignTop);
  auto* text = new Text(shown(evidence.text), Tone::plain, fixed_font());
  const Target target = case_->target_of(evidence, finding);
  if (target.kind == Target::Kind::none)
    return new Backdrop(Backdrop::Look::well, row_of({label, text}, {10, 6, 10, 6}));
  auto* row = new LinkRow({label, text}, destination_of(target));
  row->setObjectName("Evidence in " + destination_of(target));
  row->setAccessibleName(text->toPlainText());
  connect(row, &LinkRow::clicked, this, [this, target] { Q_EMIT evidence_chosen(target); });
  return row;
}

QWidget* VerdictPane::signature_row(const Signature& signature, const QString& title, Tag* tag) {
  auto* row = named(new LinkRow({new Text(title), tag}, "Signature"), title);
  connect(row, &LinkRow::clicked, this, [this, id = signature.id] { Q_EMIT signature_chosen(id); });
  return row;
}

void VerdictPane::add_cause(const Finding& finding) {
  const Signature& signature = *finding.signature;
  QVBoxLayout* card = page_->add_card({});
  QPushButton* about =
      button("About This Signature", [this, id = signature.id] { Q_EMIT signature_chosen(id); });
  card->addLayout(row_of({new Label(finding.role == Role::cause ? "Cause" : "What is known", Tone::plain,
                                    scaled_font(1.1, true)),
                          new Tag(shown(signature.cause), Tone::grey),
                          new Label(shown(signature.id), Tone::quiet), nullptr, about}));
  card->addWidget(new Text(shown(signature.explain), Tone::plain, scaled_font(1.05)));
  if (finding.role != Role::cause)
    card->addWidget(
        new Text("This is how the job ended, and not why. The cause is not in what was sent.", Tone::orange));

  constexpr int kWidestLabel = 190;
  int width = 0;
  for (const Evidence& evidence : first_few(finding.evidence))
    width = std::max(
        width,
        QFontMetrics(fixed_font()).horizontalAdvance(shown(label_of(evidence, case_->diagnosis.job))) + 2);
  auto* rows = new QVBoxLayout;
  rows->setSpacing(3);
  for (const Evidence& evidence : first_few(finding.evidence))
    rows->addWidget(evidence_row(evidence, finding, std::min(width, kWidestLabel)));
  card->addLayout(rows);

  if (finding.fixes.empty()) return;
  card = page_->add_card(finding.fixes.size() == 1 ? "Fix" : "Fixes");
  for (const Fix& fix : first_few(finding.fixes)) {
    add_step(*card, new Tag(shown(action_of(fix)), fix.tried ? Tone::grey : Tone::blue), shown(fix.text),
             shown(fix.command));
  }
}

void VerdictPane::add_nothing_found() {
  const bool has_stacks = !case_->diagnosis.groups.empty();
  QVBoxLayout* card = page_->add_card("No signature matches");
  card->addWidget(
      new Text(QString(has_stacks ? "The Ranks pane shows how each process ended. " : "") +
               "Once you know the cause, draft a signature in the Signatures pane, and the next such case "
               "will be recognised."));
}

void VerdictPane::add_look_alikes() {
  const Diagnosis& diagnosis = case_->diagnosis;
  const Finding* best = diagnosis.findings.empty() ? nullptr : diagnosis.findings.data();
  const bool in_doubt =
      best && best->confidence != Confidence::confirmed && !best->signature->not_proven.empty();
  if (!in_doubt && diagnosis.related.empty()) return;
  QVBoxLayout* card = page_->add_card("Look-alikes");
  if (in_doubt) card->addWidget(new Text(shown(best->signature->not_proven)));
  for (const Signature* signature : first_few(diagnosis.related))
    card->addWidget(
        signature_row(*signature, shown(signature->title), new Tag("related by wording only", Tone::grey)));
}

void VerdictPane::add_others(const QString& title, const std::vector<const Finding*>& findings) {
  if (findings.empty()) return;
  QVBoxLayout* card = page_->add_card(title);
  for (const Finding* finding : first_few(findings)) {
    Tag* tag = finding->role == Role::cause
                   ? new Tag(shown(to_string(finding->confidence)), tone_of(finding->confidence))
                   : new Tag(shown(to_string(finding->role)), Tone::grey);
    card->addWidget(signature_row(*finding->signature, shown(finding->title), tag));
  }
  if (findings.size() > kMostItems)
    card->addWidget(new Label(QString("and %L1 more").arg(findings.size() - kMostItems), Tone::quiet));
}

void VerdictPane::refresh() {
  const Diagnosis& diagnosis = case_->diagnosis;
  page_->clear();
  diagnosis.findings.empty() ? add_nothing_found() : add_cause(diagnosis.findings[0]);
  add_look_alikes();
  constexpr std::size_t kMostOddities = 3;
  if (const std::vector<std::string> lines = node_lines(diagnosis, kMostOddities); !lines.empty()) {
    auto* row =
        named(new LinkRow({new Text(shown(fmt::to_string(fmt::join(lines, "\n"))))}, "System"), "Nodes");
    connect(row, &LinkRow::clicked, this, [this] { Q_EMIT evidence_chosen({.kind = Target::Kind::system}); });
    page_->add_card("Nodes")->addWidget(row);
  }
  if (!diagnosis.ask_for.empty()) {
    QVBoxLayout* card = page_->add_card("What to ask");
    for (const Question& question : first_few(diagnosis.ask_for))
      add_step(*card, nullptr, shown(question.text), shown(question.command));
  }
  const auto all_from = [](const std::vector<Finding>& findings, std::size_t first) {
    std::vector<const Finding*> rest;
    for (std::size_t index = first; index < findings.size(); ++index) rest.push_back(&findings[index]);
    return rest;
  };
  add_others("Also seen", all_from(diagnosis.findings, 1));
  add_others("Harmless", all_from(diagnosis.harmless, 0));
  if (const std::vector<std::string>& warnings = diagnosis.job.warnings; !warnings.empty()) {
    QVBoxLayout* card = page_->add_card("What could not be read or recorded");
    for (const std::string& warning : first_few(warnings))
      card->addWidget(new Text(shown(warning), Tone::orange));
    if (warnings.size() > kMostItems)
      card->addWidget(new Label(QString("and %L1 more").arg(warnings.size() - kMostItems), Tone::quiet));
  }
  page_->finish();
  ready();
}

}  // namespace inquest::gui
