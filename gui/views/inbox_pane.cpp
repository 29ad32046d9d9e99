#include "gui/views/inbox_pane.h"

#include <QDateTime>
#include <QGridLayout>
#include <QStyledItemDelegate>

namespace inquest::gui {
namespace {

struct Period {
  const char* label;
  int from_days_ago;  // both count to the start of a day; negative for no limit
  int to_days_ago;
};
constexpr std::array<Period, 6> kPeriods = {{{"Any date", -1, -1},
                                             {"Today", 0, -1},
                                             {"Yesterday", 1, 0},
                                             {"Last 7 days", 6, -1},
                                             {"Last 30 days", 29, -1},
                                             {"Older", -1, 29}}};

std::optional<std::chrono::sys_seconds> start_of_day(int days_ago) {
  if (days_ago < 0) return std::nullopt;
  return std::chrono::sys_seconds(
      std::chrono::seconds(QDate::currentDate().addDays(-days_ago).startOfDay().toSecsSinceEpoch()));
}

QString date_text(const Ticket& ticket) {
  if (!ticket.entry.error.empty()) return {};
  const QDateTime seen = ticket.seen();
  return seen.toString(seen.date() == QDate::currentDate() ? "HH:mm" : "yyyy-MM-dd");
}

class TicketDelegate : public QStyledItemDelegate {
 public:
  TicketDelegate(const InboxModel& inbox, QObject* parent) : QStyledItemDelegate(parent), inbox_(inbox) {}

  [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option,
                               const QModelIndex& /*index*/) const override {
    return {100, (3 * option.fontMetrics.height()) + 24};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const Ticket& ticket = inbox_.ticket(index);
    const Entry& entry = ticket.entry;
    const Note& note = inbox_.note(index);
    painter->save();
    if (option.state.testFlag(QStyle::State_Selected))
      painter->fillRect(option.rect, option.palette.highlight());
    painter->fillRect(0, option.rect.bottom(), option.rect.right() + 1, 1, tint(Tone::plain, 0.08));
    if (option.state.testFlag(QStyle::State_HasFocus))
      painter->fillRect(0, option.rect.top(), 3, option.rect.height(), colour(Tone::blue));

    const int height = option.fontMetrics.height();
    QRect line(option.rect.left() + 2, option.rect.top() + 7, option.rect.width() - 10, height);
    // Takes the room that it uses off the line.
    const auto write = [&](const QString& text, Tone tone, const QFont& font, Qt::Alignment side) {
      painter->setFont(font);
      painter->setPen(colour(tone));
      const QString fitted = painter->fontMetrics().elidedText(text, Qt::ElideRight, line.width());
      painter->drawText(line, static_cast<int>(side | Qt::AlignVCenter), fitted);
      if (side == Qt::AlignRight)
        line.setRight(line.right() - painter->fontMetrics().horizontalAdvance(fitted) - 8);
    };
    const auto next_line = [&](int gap) {
      line = {line.left(), line.bottom() + gap, option.rect.width() - 10, height};
    };
    const bool settled = note.status >= Status::answered;
    write(date_text(ticket), Tone::quiet, scaled_font(0.9), Qt::AlignRight);
    write(ticket.name, settled ? Tone::quiet : Tone::plain, scaled_font(1, note.status == Status::fresh),
          Qt::AlignLeft);
    next_line(3);
    write(ticket.title, settled ? Tone::quiet : Tone::plain, scaled_font(1), Qt::AlignLeft);
    next_line(6);

    const auto tag = [&](const QString& text, Tone tone) {
      if (tag_size(text).width() <= line.width())
        line.setLeft(line.left() + draw_tag(*painter, line, text, tone) + 5);
    };
    if (entry.signature) tag(shown(to_string(entry.confidence)), tone_of(entry.confidence));
    if (!entry.signature)
      tag(entry.error.empty() ? "no finding" : "unreadable", entry.error.empty() ? Tone::grey : Tone::red);
    if (note.status != Status::fresh) tag(label_of(note.status).toLower(), settled ? Tone::grey : Tone::blue);
    if (const int duplicates = inbox_.rowCount(index); duplicates > 0) {
      const int fresh = note.status == Status::fresh ? 0 : inbox_.new_duplicates(index);
      tag(QString("+%L1 alike").arg(duplicates) + (fresh > 0 ? QString(", %L1 new").arg(fresh) : ""),
          Tone::purple);
    }
    if (!note.text.empty()) tag("note", Tone::grey);
    constexpr int kLeastRoom = 50;
    if (line.width() > kLeastRoom)
      write(shown(entry.program.empty() && entry.signature ? entry.signature->cause : entry.program),
            Tone::quiet, scaled_font(0.9), Qt::AlignRight);
    painter->restore();
  }

 private:
  const InboxModel& inbox_;
};

}  // namespace

InboxPane::InboxPane(Desk& desk) : inbox_(desk.inbox()) {
  cause_->addItem("Any cause");
  for (const std::string_view cause : kCauseClasses) {
    if (cause != "none") cause_->addItem(shown(cause));
  }
  cause_->addItems({shown(Filter::kNoFinding), shown(Filter::kUnreadable)});
  confidence_->addItem("Any confidence");
  for (const std::string_view name : kConfidenceNames) confidence_->addItem(shown(name));
  status_->addItems({"Any status", "New or open"});
  for (std::size_t status = 0; status < kStatusNames.size(); ++status)
    status_->addItem(label_of(static_cast<Status>(status)));
  for (const Period& period : kPeriods) date_->addItem(period.label);

  auto* filters = new QGridLayout;
  filters->setContentsMargins(8, 0, 8, 8);
  filters->setSpacing(5);
  filters->addWidget(search_, 0, 0, 1, 3);
  for (int place = 0;
       QWidget * control : QList<QWidget*>{confidence_, cause_, status_, node_, program_, date_}) {
    control->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    control->setFont(scaled_font(0.9));
    filters->addWidget(control, 1 + (place / 3), place % 3);
    ++place;
  }
  filters->setColumnStretch(0, 6);
  filters->setColumnStretch(1, 5);
  filters->setColumnStretch(2, 5);
  for (QComboBox* box : {cause_, confidence_, status_, date_}) {
    box->setMaxVisibleItems(box->count());
    box->view()->setMinimumWidth(box->view()->sizeHintForColumn(0) + 20);
    connect(box, &QComboBox::currentIndexChanged, this, &InboxPane::apply_filter);
  }
  for (QLineEdit* field : {search_, node_, program_}) {
    connect(field, &QLineEdit::textChanged, this, &InboxPane::apply_filter);
    connect(field, &QLineEdit::returnPressed, this, [this] {
      list_->setFocus();
      list_->setCurrentIndex(inbox_.index(0, 0));
    });
  }

  list_->setModel(&inbox_);
  list_->setItemDelegate(new TicketDelegate(inbox_, list_));
  list_->setHeaderHidden(true);
  list_->setFrameShape(QFrame::NoFrame);
  list_->setUniformRowHeights(true);
  list_->setIndentation(18);
  list_->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
  list_->setSelectionMode(QAbstractItemView::ExtendedSelection);
  list_->setContextMenuPolicy(Qt::ActionsContextMenu);
  connect(list_->selectionModel(), &QItemSelectionModel::currentChanged, this,
          [this](const QModelIndex& index) {
            if (index.isValid()) Q_EMIT chosen(inbox_.ticket(index).entry.path);
          });
  connect(&inbox_, &InboxModel::layoutChanged, this, &InboxPane::on_arranged);

  stack_->addWidget(list_);
  stack_->addWidget(notice_);
  setLayout(row_of({column_of({new Backdrop(Backdrop::Look::clear, filters), stack_})}));
  setMinimumWidth(260);
  on_arranged();
}

void InboxPane::apply_filter() {
  const Period& period = kPeriods.at(date_->currentIndex());
  Filter filter{.words = search_->text(),
                .cause = cause_->currentIndex() > 0 ? cause_->currentText().toStdString() : "",
                .node = node_->text().trimmed().toStdString(),
                .program = program_->text().trimmed().toStdString(),
                .since = start_of_day(period.from_days_ago),
                .until = start_of_day(period.to_days_ago)};
  if (confidence_->currentIndex() > 0)
    filter.confidence = static_cast<Confidence>(confidence_->currentIndex() - 1);
  if (status_->currentIndex() == 1) filter.statuses = {Status::fresh, Status::open};
  if (status_->currentIndex() > 1) filter.statuses = {static_cast<Status>(status_->currentIndex() - 2)};
  inbox_.set_filter(std::move(filter));
}

void InboxPane::clear_filter() {
  for (QComboBox* box : {cause_, confidence_, status_, date_}) box->setCurrentIndex(0);
  for (QLineEdit* field : {search_, node_, program_}) field->clear();
}

void InboxPane::on_arranged() {
  const auto all = static_cast<qint64>(inbox_.size());
  if (all == 0) {
    notice_->say({}, "Cases that you open, drop or paste are listed here.");
  } else if (inbox_.passing() == 0) {
    notice_->say({}, "No case passes the filters.", {button("Clear Filters", [this] { clear_filter(); })});
  }
  stack_->setCurrentWidget(inbox_.passing() == 0 ? static_cast<QWidget*>(notice_) : list_);
  // An older duplicate may have taken the current case's place.
  if (list_->currentIndex().parent().isValid()) list_->expand(list_->currentIndex().parent());
  QString summary = gui::counted(all, "case");
  if (inbox_.passing() != inbox_.size()) summary.prepend(QString("%L1 of ").arg(inbox_.passing()));
  if (inbox_.rowCount() != static_cast<int>(inbox_.passing()))
    summary += " in " + gui::counted(inbox_.rowCount(), "group");
  Q_EMIT counted(summary);
}

void InboxPane::select(const std::string& path) {
  if (!inbox_.index_of(path).isValid()) clear_filter();
  const QModelIndex index = inbox_.index_of(path);
  if (!list_->viewport()->rect().contains(list_->visualRect(index).center()))
    list_->scrollTo(index, QAbstractItemView::PositionAtCenter);
  list_->selectionModel()->setCurrentIndex(index, QItemSelectionModel::ClearAndSelect);
}

void InboxPane::step(int by) {
  const QModelIndex current = list_->currentIndex();
  const QModelIndex next = !current.isValid() ? inbox_.index(0, 0)
                           : by > 0           ? list_->indexBelow(current)
                                              : list_->indexAbove(current);
  if (next.isValid()) select(inbox_.ticket(next).entry.path);
}

void InboxPane::select_duplicates() {
  const QModelIndex current = list_->currentIndex();
  const QModelIndex head = current.parent().isValid() ? current.parent() : current;
  if (!head.isValid() || inbox_.rowCount(head) == 0) return;
  list_->expand(head);
  QItemSelection thread(head, head);
  thread.select(inbox_.index(0, 0, head), inbox_.index(inbox_.rowCount(head) - 1, 0, head));
  list_->selectionModel()->select(thread, QItemSelectionModel::ClearAndSelect);
}

void InboxPane::start_search() {
  search_->setFocus();
  search_->selectAll();
}

std::vector<std::string> InboxPane::selection() const {
  std::vector<std::string> paths;
  for (const QModelIndex& index : list_->selectionModel()->selectedIndexes())
    paths.push_back(inbox_.ticket(index).entry.path);
  return paths;
}

}  // namespace inquest::gui
