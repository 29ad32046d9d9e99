#include "gui/views/reply_pane.h"

#include <QApplication>
#include <QClipboard>
#include <QFileDialog>

#include "analyzer/read/inputs.h"
#include "analyzer/report/html.h"
#include "analyzer/report/markdown.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/reply.h"
#include "analyzer/report/zip.h"
#include "gui/models/saving.h"

namespace inquest::gui {
namespace {

struct Format {
  const char* name;
  const char* suffix;
  std::string (*write)(const Report&);
};
constexpr std::array<Format, 3> kFormats = {
    {{"Markdown", "md", to_markdown}, {"HTML", "html", to_html}, {"Bundle", "zip", to_zip}}};

constexpr const char* kExportFolder = "export_folder";

Report report_of(const OpenCase& open, Audience audience) {
  return make_report(gather_inputs(open.inputs, open.catalogue->line_patterns), *open.catalogue, audience);
}

}  // namespace

struct ReplyPane::Preview {
  Preview(const OpenCase& open, Audience audience)
      : report(report_of(open, audience)), markdown(shown(to_markdown(report))) {
    // A secret is not put on the screen either.
    for (const auto& [kind, original, stand_in] : report.replacements) {
      replacements.rows.push_back(
          {{shown(capitalised(std::string(to_string(kind)))),
            kind == Private::secret ? "(hidden)" : shown(original), shown(stand_in)}});
    }
  }

  Report report;
  QString markdown;
  Table replacements = {.headings = {"Kind", "In the case", "In the report"}};
};

ReplyPane::ReplyPane(Desk& desk)
    : Pane(desk),
      editor_(named(new NotesPane(desk.notebook(), NotesPane::Field::reply), "Draft reply")),
      previewing_(desk.workers(), [this](const QString& reason) { redaction_->set(reason, Tone::red); }),
      writing_(desk.workers(),
               [this](const QString& reason) { Q_EMIT problem("The report was not written. " + reason); }) {
  auto* reset = button("Start Over", [this] {
    // Through the cursor, so that it can be undone.
    editor_->selectAll();
    editor_->insertPlainText(shown(to_reply(case_->diagnosis)));
    editor_->moveCursor(QTextCursor::Start);
  });
  QWidget* reply = column_of({bar_of({new Label("To the owner", Tone::plain, scaled_font(1, true)), nullptr,
                                      reset, button("Copy", [this] { copy_reply(false); }),
                                      button(
                                          "Copy and Mark Answered", [this] { copy_reply(true); }, true)}),
                              editor_});

  audience_->addItems({"For the public", "For the site"});
  audience_->setToolTip("The site's own staff see names. Nobody sees secrets.");
  connect(audience_, &QComboBox::currentIndexChanged, this, &ReplyPane::make_preview);
  for (const Format& format : kFormats) format_->addItem(format.name);
  report_->setReadOnly(true);
  report_->setFrameShape(QFrame::NoFrame);
  report_->setFont(fixed_font());
  report_->document()->setDocumentMargin(9);
  QWidget* report = column_of(
      {bar_of({new Label("Report", Tone::plain, scaled_font(1, true)), nullptr, audience_, format_,
               button("Export…", [this] { export_report(); })}),
       split(
           "replacements and report", Qt::Vertical,
           {column_of({bar_of({redaction_}), replacements_}),
            column_of(
                {bar_of({new Label("The report's text, as Markdown", Tone::quiet), nullptr,
                         named(button("Copy",
                                      [this] { QApplication::clipboard()->setText(report_->toPlainText()); }),
                               "Copy the report")}),
                 report_})},
           {700, 1300})});
  set_content(split("reply and report", Qt::Horizontal, {reply, report}, {1100, 900}));
}

void ReplyPane::refresh() {
  editor_->set_case(case_->path, shown(to_reply(case_->diagnosis)));
  make_preview();
  ready();
}

void ReplyPane::make_preview() {
  preview_.reset();
  redaction_->set("Redacting…", Tone::quiet);
  replacements_->set(Table(), 0);
  report_->clear();
  previewing_.start(
      "Redacting the report",
      [open = case_, audience = static_cast<Audience>(audience_->currentIndex())](const Errand&) {
        return Preview(*open, audience);
      },
      [this](const Shared<Preview>& preview) {
        preview_ = preview;
        const QString note = shown(preview->report.redaction_note());
        redaction_->set(note, Tone::plain);
        redaction_->setToolTip(plain_tip(note));
        replacements_->set({preview, &preview->replacements}, 1);
        report_->setPlainText(preview->markdown);
      });
}

void ReplyPane::copy_reply(bool mark_answered) {
  editor_->set_case(case_->path, shown(to_reply(case_->diagnosis)));
  QApplication::clipboard()->setText(editor_->toPlainText());
  mark_answered &= desk_.notebook().writable();
  if (mark_answered) desk_.notebook().set_status({case_->path}, Status::answered);
  Q_EMIT done(mark_answered ? "The reply is on the clipboard, and the case is marked as answered."
                            : "The reply is on the clipboard.");
}

void ReplyPane::export_report() {
  const Format& format = kFormats.at(format_->currentIndex());
  auto* dialog =
      new QFileDialog(this, "Export the Report", desk_.preferences().value(kExportFolder).toString(),
                      QString("%1 (*.%2)").arg(format.name, format.suffix));
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix(format.suffix);
  // The case's own name may tell whose it is.
  dialog->selectFile(QString("inquest-report.") + format.suffix);
  // What is written is what was previewed, whatever is open by the time that a name has been chosen.
  const auto audience = static_cast<Audience>(audience_->currentIndex());
  connect(dialog, &QFileDialog::fileSelected, this,
          [this, format, audience, open = case_, preview = preview_](const QString& file) {
            desk_.preferences().set(kExportFolder, QFileInfo(file).absolutePath());
            const auto work = [=](const Errand& errand) {
              const std::string bytes =
                  preview ? format.write(preview->report) : format.write(report_of(*open, audience));
              errand.check();
              save_file(file, bytes);
              return file;
            };
            writing_.start("Writing the report", work,
                           [this](const Shared<QString>& written) { Q_EMIT done("Wrote " + *written); });
          });
  dialog->open();
}

}  // namespace inquest::gui
