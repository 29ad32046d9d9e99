#include "gui/views/signatures_pane.h"

#include <QMessageBox>

#include "analyzer/diagnose/authoring/draft.h"
#include "analyzer/diagnose/catalogue/description.h"
#include "analyzer/diagnose/catalogue/search.h"
#include "analyzer/diagnose/catalogue/template_text.h"
#include "analyzer/diagnose/fingerprint.h"
#include "analyzer/report/phrases.h"
#include "gui/models/saving.h"

namespace inquest::gui {
namespace {

constexpr int kTypingPauseMs = 600;

// By cause, or else the best match first.
Table signature_table(const Catalogue& catalogue, const std::string& words, const std::string& cause) {
  std::vector<const Signature*> found;
  if (const Signature* exact = catalogue.find(words)) found.push_back(exact);
  for (const SearchHit& hit : search(catalogue, words)) {
    if (found.empty() || hit.signature != found[0]) found.push_back(hit.signature);
  }
  if (words.empty()) {
    for (const Signature& signature : catalogue.signatures) found.push_back(&signature);
    std::ranges::stable_sort(found, {}, &Signature::cause);
  }
  std::erase_if(found,
                [&](const Signature* signature) { return !cause.empty() && signature->cause != cause; });
  Table table{.headings = {counted(std::ssize(found), "signature")}};
  for (const Signature* signature : found) {
    const QString heading = signature->cause == "none" ? "harmless" : shown(signature->cause);
    if (words.empty() && (table.rows.empty() || table.rows.back().cells[0] != heading))
      table.rows.push_back({{heading}});
    (words.empty() ? table.rows.back().children : table.rows)
        .push_back({.cells = {shown(signature->title)},
                    .key = static_cast<int>(signature - catalogue.signatures.data())});
  }
  return table;
}

void add_list(QVBoxLayout& card, const QString& heading, const std::vector<std::string>& items) {
  if (items.empty()) return;
  card.addWidget(new Label(heading, Tone::quiet, scaled_font(1, true)));
  for (const std::string& item : items) {
    auto* bullet = new Label("•", Tone::quiet);
    bullet->setAlignment(Qt::AlignTop);
    card.addLayout(row_of({bullet, new Text(shown(item))}));
  }
}

}  // namespace

SignaturesPane::SignaturesPane(Desk& desk)
    : Pane(desk),
      searching_(desk.workers(), [this](const QString& reason) { Q_EMIT problem(reason); }),
      drafting_(desk.workers(), [this](const QString& reason) { Q_EMIT problem(reason); }),
      trying_(desk.workers(), [this](const QString& reason) { outcome_->set(reason); }) {
  cause_->addItem("Any cause");
  for (const std::string_view cause : kCauseClasses) cause_->addItem(shown(cause));
  cause_->setMaxVisibleItems(cause_->count());
  connect(cause_, &QComboBox::currentIndexChanged, this, &SignaturesPane::list);
  connect(search_, &QLineEdit::textChanged, this, &SignaturesPane::list);
  connect(&desk, &Desk::catalogue_changed, this, &SignaturesPane::list);
  list_->on_current([this](int index) {
    if (index >= 0) describe(index);
  });
  modes_->addWidget(
      column_of({bar_of({search_, cause_, button("Draft from This Case", [this] { start_draft(); })}),
                 split("signatures and page", Qt::Horizontal, {list_, page_}, {1000, 1000})}));
  modes_->addWidget(make_editor());
  set_content(modes_);
  ready();
  list();
}

QWidget* SignaturesPane::make_editor() {
  editor_->setFont(fixed_font());
  editor_->setFrameShape(QFrame::NoFrame);
  editor_->setTabChangesFocus(true);
  editor_->document()->setDocumentMargin(9);
  editor_->document()->setModified(false);
  trial_timer_.setSingleShot(true);
  connect(editor_, &QPlainTextEdit::textChanged, this, [this] { trial_timer_.start(kTypingPauseMs); });
  connect(&trial_timer_, &QTimer::timeout, this, &SignaturesPane::run_trial);
  connect(matches_, &TableView::activated, this, [this] {
    if (const int key = matches_->current_key(); key >= 0) Q_EMIT case_chosen(trial_->paths[key]);
  });
  QWidget* outcome = new Backdrop(Backdrop::Look::bar, row_of({outcome_}, {12, 10, 12, 10}));
  return column_of(
      {bar_of({button("‹ Catalogue", [this] { modes_->setCurrentIndex(0); }),
               new Label("A signature for this site", Tone::plain, scaled_font(1, true)), nullptr,
               button(
                   "Save Signature", [this] { save(); }, true)}),
       split("draft and matches", Qt::Horizontal, {editor_, column_of({outcome, matches_})}, {1100, 900})});
}

bool SignaturesPane::start_search() {
  modes_->setCurrentIndex(0);
  search_->setFocus();
  search_->selectAll();
  return true;
}

// Unless something is being looked for, the open case's signature is shown.
void SignaturesPane::refresh() {
  if (!isVisible() || !case_ || !catalogue_ || case_->diagnosis.findings.empty() ||
      !search_->text().isEmpty() || cause_->currentIndex() > 0)
    return;
  if (const Signature* signature = catalogue_->find(case_->diagnosis.findings[0].signature->id))
    list_->select_key(static_cast<int>(signature - catalogue_->signatures.data()));
}

void SignaturesPane::show_signature(const std::string& id) {
  modes_->setCurrentIndex(0);
  cause_->setCurrentIndex(0);
  search_->setText(shown(id));
}

void SignaturesPane::list() {
  const std::string cause = cause_->currentIndex() > 0 ? cause_->currentText().toStdString() : "";
  searching_.start(
      {},
      [catalogue = desk_.catalogue(), words = search_->text().trimmed().toStdString(), cause](const Errand&) {
        return signature_table(*catalogue, words, cause);
      },
      [this, catalogue = desk_.catalogue()](const Shared<Table>& table) {
        catalogue_ = catalogue;
        list_->set(table, 0);
        if (table->rows.empty()) return describe(-1);
        const Row& first = table->rows[0];
        list_->select_key(first.children.empty() ? first.key : first.children[0].key);
        refresh();
      });
}

void SignaturesPane::describe(int index) {
  page_->clear();
  if (index < 0) {
    page_->add_card("No signature has any of these words")
        ->addWidget(new Text("Try the words of the message itself, or another cause."));
    return page_->finish();
  }
  const Signature& signature = catalogue_->signatures[index];
  QVBoxLayout* card = page_->add_card({});
  card->addWidget(new Text(shown(signature.title), Tone::plain, scaled_font(1.2, true)));
  card->addLayout(row_of({new Tag(shown(signature.cause), Tone::blue),
                          new Tag(shown(to_string(signature.role)), Tone::grey),
                          new Label(shown(signature.id), Tone::quiet), nullptr}));
  card->addWidget(new Text(shown(signature.explain)));
  card->addWidget(new Text(shown("Not proven: " + signature.not_proven), Tone::quiet));

  card = page_->add_card("When it matches");
  for (std::size_t level = 0; level < kConfidenceNames.size(); ++level) {
    add_list(*card, shown(capitalised(std::string(kConfidenceNames.at(level)))) + " if any of these holds",
             inquest::describe(signature.conditions.at(level), *catalogue_));
  }
  add_list(*card, "Possible, not likely, if any of these holds",
           inquest::describe(signature.doubt, *catalogue_));
  add_list(*card, "Unless", inquest::describe(signature.unless, *catalogue_));

  const std::vector<const Signature::Fix*> fixes = catalogue_->fixes_of(signature);
  if (!fixes.empty()) card = page_->add_card("Fixes");
  for (const Signature::Fix* fix : fixes) {
    QStringList conditions;
    for (const std::string& condition : inquest::describe(fix->when, *catalogue_))
      conditions << shown(condition);
    add_step(*card, new Tag(shown(action_of(fix->who)), Tone::blue),
             (conditions.isEmpty() ? "" : "If " + conditions.join("; or ") + ": ") +
                 shown(without_values(fix->text)),
             shown(typical_command(*fix)));
  }
  card = page_->add_card({});
  add_list(*card, "Sources", signature.sources);
  add_list(*card, "File", {signature.file.string()});
  page_->finish();
}

void SignaturesPane::start_draft() {
  if (has_unsaved_draft()) {
    modes_->setCurrentIndex(1);
    if (QMessageBox::question(this, "Unsaved Draft", "Replace the draft that you have not saved?") !=
        QMessageBox::Yes)
      return;
  }
  if (!case_) {
    Q_EMIT problem("Open the case that the signature is to recognise first.");
    return;
  }
  const auto draft = [open = case_](const Errand&) {
    const Diagnosis& diagnosis = open->diagnosis;
    return draft_signature(
        "site-" + digest_of(diagnosis.fingerprint).substr(0, 6),
        diagnosis.findings.empty() ? "application" : diagnosis.findings[0].signature->cause, diagnosis,
        open->inputs);
  };
  drafting_.start("Drafting a signature", draft, [this](const Shared<std::string>& text) {
    saved_id_.clear();
    editor_->setPlainText(QString::fromStdString(*text));
    editor_->document()->setModified(false);
    modes_->setCurrentIndex(1);
    editor_->setFocus();
    run_trial();
  });
}

void SignaturesPane::run_trial() {
  trial_timer_.stop();
  outcome_->set("Trying the draft on the inbox…");
  trying_.start(
      "Trying the draft on the inbox",
      [text = editor_->toPlainText().toStdString(), own = saved_id_, folders = desk_.signature_folders(),
       cases = desk_.inbox().paths()](Errand& errand) {
        return try_signature(text, own, folders, cases, errand);
      },
      [this](const Shared<Trial>& trial) {
        trial_ = trial;
        matches_->set({trial, &trial->matches}, 2);
        QStringList lines = trial->problems;
        if (!trial->id.empty()) {
          lines.prepend(QString("It matches %L1 of %2 in the inbox.")
                            .arg(trial->paths.size())
                            .arg(counted(static_cast<qint64>(trial->tried), "case")) +
                        (lines.isEmpty() ? " Its own examples pass." : ""));
        }
        outcome_->set(lines.join('\n'));
      });
}

void SignaturesPane::save() {
  const auto write = [text = editor_->toPlainText().toStdString(), own = saved_id_,
                      folders = desk_.signature_folders()](Errand& errand) {
    const Trial trial = try_signature(text, own, folders, {}, errand);
    if (trial.id.empty())
      throw std::runtime_error("The draft was not saved. " + trial.problems.join(' ').toStdString());
    const std::filesystem::path file = folders.back() / (trial.id + ".toml");
    if (trial.id != own && std::filesystem::exists(file))
      throw InputError(file, "the file exists; choose another ID");
    save_file(QFile::decodeName(file.c_str()), text);
    return file;
  };
  drafting_.start(
      "Saving the signature", write,
      [this, revision = editor_->document()->revision()](const Shared<std::filesystem::path>& file) {
        saved_id_ = file->stem();
        if (revision == editor_->document()->revision()) editor_->document()->setModified(false);
        desk_.reload();
        Q_EMIT done("Wrote " + shown(file->string()));
      });
}

}  // namespace inquest::gui
