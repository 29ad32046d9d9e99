#include "gui/views/elements.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QStyledItemDelegate>
#include <QTimer>
#include <cmath>
#include <numeric>

namespace inquest::gui {
namespace {

class ToneDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    QStyledItemDelegate::initStyleOption(option, index);
    const Row& row = static_cast<const TableModel*>(index.model())->row(index);
    for (const auto role : {QPalette::Text, QPalette::HighlightedText})
      option->palette.setColor(role, colour(row.tone));
    option->font.setBold(row.strong || !row.children.empty());
    option->fontMetrics = QFontMetrics(option->font);
    option->state.setFlag(QStyle::State_HasFocus, false);
  }
};

}  // namespace

Text::Text(const QString& text, Tone tone, const QFont& font) : tone_(tone) {
  setReadOnly(true);
  setAcceptDrops(false);
  setFrameShape(NoFrame);
  setFocusPolicy(Qt::ClickFocus);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  viewport()->setAutoFillBackground(false);
  document()->setDocumentMargin(0);
  QSizePolicy policy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  policy.setHeightForWidth(true);
  setSizePolicy(policy);
  setFont(font);
  recolour();
  set(text);
}

void Text::set(const QString& text) {
  constexpr int kLongest = 3000;
  setPlainText(text.size() > kLongest ? text.left(kLongest) + "…" : text);
  heights_.clear();
  updateGeometry();
}

int Text::heightForWidth(int width) const {
  if (!heights_.contains(width)) {
    QTextDocument trial;
    trial.setDefaultFont(font());
    trial.setDocumentMargin(0);
    trial.setDefaultTextOption(document()->defaultTextOption());
    trial.setTextWidth(width);
    trial.setPlainText(toPlainText());
    heights_[width] = static_cast<int>(std::ceil(trial.size().height()));
  }
  return heights_[width];
}

void Text::changeEvent(QEvent* event) {
  QTextEdit::changeEvent(event);
  if (event->type() == QEvent::PaletteChange) recolour();
}

void Text::recolour() {
  if (tone_ == Tone::plain || palette().color(QPalette::Text) == colour(tone_)) return;
  QPalette own;
  own.setColor(QPalette::Text, colour(tone_));
  setPalette(own);
}

Label::Label(const QString& text, Tone tone, const QFont& font) : tone_(tone) {
  setTextFormat(Qt::PlainText);
  setFont(font);
  setText(text);
}

void Label::set(const QString& text, Tone tone) {
  tone_ = tone;
  setText(text);
  update();
}

void Label::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setPen(colour(tone_));
  painter.drawText(rect(), static_cast<int>(alignment()),
                   fontMetrics().elidedText(text(), Qt::ElideRight, width() + 1));
}

void Tag::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  draw_tag(painter, rect(), text(), tone_);
}

Backdrop::Backdrop(Look look, QLayout* layout) : look_(look) {
  setLayout(layout);
}

void Backdrop::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  if (look_ == Look::card) return draw_rounded(painter, rect(), card_colour(), rule_colour(), 8);
  if (look_ == Look::well) return draw_rounded(painter, rect(), well_colour());
  if (look_ != Look::clear) painter.fillRect(rect(), look_ == Look::bar ? card_colour() : tint(Tone::orange));
  painter.fillRect(0, height() - 1, width(), 1, rule_colour());
}

Page::Page() {
  setFrameShape(NoFrame);
  setWidgetResizable(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
}

void Page::clear() {
  // A line that crosses a wide screen is hard to read.
  constexpr int kWidest = 1200;
  draft_ = std::make_unique<QWidget>();
  auto* cards = new QWidget;
  cards->setMaximumWidth(kWidest);
  column_ = new QVBoxLayout(cards);
  column_->setContentsMargins(14, 12, 14, 12);
  column_->setSpacing(10);
  draft_->setLayout(row_of({cards}));
}

QVBoxLayout* Page::add_card(const QString& title) {
  auto* card = new QVBoxLayout;
  card->setContentsMargins(16, 12, 16, 13);
  card->setSpacing(8);
  if (!title.isEmpty()) card->addWidget(new Label(title, Tone::plain, scaled_font(1.1, true)));
  column_->addWidget(new Backdrop(Backdrop::Look::card, card));
  return card;
}

void Page::finish() {
  column_->addStretch(1);
  // One of the old page's own buttons may have asked for the new one.
  if (QWidget* old = takeWidget()) {
    old->setParent(this);
    old->deleteLater();
  }
  setWidget(draft_.release());
}

Notice::Notice() {
  auto* column = new QVBoxLayout;
  column->setSpacing(12);
  column->addStretch(2);
  column->addWidget(title_);
  column->addWidget(text_);
  column->addLayout(buttons_);
  column->addStretch(3);
  buttons_->addStretch();
  buttons_->addStretch();
  auto* whole = new QHBoxLayout(this);
  whole->addStretch(1);
  whole->addLayout(column, 4);
  whole->addStretch(1);
  for (Text* text : {title_, text_}) {
    QTextOption option = text->document()->defaultTextOption();
    option.setAlignment(Qt::AlignHCenter);
    text->document()->setDefaultTextOption(option);
  }
}

void Notice::say(const QString& title, const QString& text, const QList<QWidget*>& buttons) {
  title_->set(title);
  title_->setVisible(!title.isEmpty());
  text_->set(text);
  for (QWidget* old : std::exchange(shown_buttons_, buttons)) {
    old->hide();
    old->deleteLater();
  }
  for (QWidget* each : buttons) buttons_->insertWidget(buttons_->count() - 1, each);
}

TableView::TableView(const QString& name) {
  named(this, name);
  setModel(rows_);
  setItemDelegate(new ToneDelegate(this));
  setFrameShape(NoFrame);
  setUniformRowHeights(true);
  setAllColumnsShowFocus(true);
  setIndentation(14);
  constexpr int kRowsMeasured = 60;
  header()->setResizeContentsPrecision(kRowsMeasured);
  header()->setSectionsMovable(false);
  header()->setMinimumSectionSize(20);
}

void TableView::set(Shared<Table> table, int stretch) {
  const bool has_sections = !table->rows.empty() && !table->rows[0].children.empty();
  rows_->set(std::move(table));
  setRootIsDecorated(has_sections);
  for (int row = 0; has_sections && row < rows_->rowCount(); ++row) {
    setFirstColumnSpanned(row, {}, true);
    const QModelIndex section = rows_->index(row, 0);
    expand(section);
    // A section of sentences has no columns.
    const std::vector<Row>& children = rows_->row(section).children;
    for (int child = 0;
         rows_->columnCount() > 1 && child < std::ssize(children) && children[child].cells.size() == 1;
         ++child)
      setFirstColumnSpanned(child, section, true);
  }
  stretch_ = stretch;
  natural_widths_.clear();
  for (int column = 0; column < rows_->columnCount(); ++column)
    natural_widths_ << std::max(sizeHintForColumn(column), header()->sectionSizeHint(column));
  fit_columns();
}

void TableView::fit_columns() {
  if (natural_widths_.isEmpty()) return;
  const int room = viewport()->width();
  const int widest = room * 2 / std::max(static_cast<int>(natural_widths_.size()) + 2, 5);
  QList<int> widths = natural_widths_;
  widths[stretch_] = 0;
  const bool crowded =
      std::reduce(widths.begin(), widths.end()) + std::min(natural_widths_[stretch_], room / 2) > room;
  for (int& width : widths) width = crowded ? std::min(width, widest) : width;
  widths[stretch_] = std::max(room - std::reduce(widths.begin(), widths.end()),
                              std::min(natural_widths_[stretch_], room / 4));
  for (int column = 0; column < widths.size(); ++column) setColumnWidth(column, widths[column]);
}

void TableView::resizeEvent(QResizeEvent* event) {
  QTreeView::resizeEvent(event);
  if (event->size().width() != event->oldSize().width()) fit_columns();
}

void TableView::select_key(int key) {
  const QModelIndex index = key < 0 ? QModelIndex() : rows_->index_of(key);
  if (!viewport()->rect().contains(visualRect(index).bottomLeft())) scrollTo(index, PositionAtCenter);
  setCurrentIndex(index);
}

int TableView::current_key() const {
  return currentIndex().isValid() ? rows_->row(currentIndex()).key : -1;
}

void TableView::on_current(const std::function<void(int)>& call) {
  connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this,
          [this, call] { call(current_key()); });
}

void TableView::keyPressEvent(QKeyEvent* event) {
  if (!event->matches(QKeySequence::Copy) || !currentIndex().isValid())
    return QTreeView::keyPressEvent(event);
  const Row& row = rows_->row(currentIndex());
  QStringList lines = {row.cells.join('\t')};
  for (const Row& child : row.children) lines << child.cells.join('\t');
  QApplication::clipboard()->setText(lines.join('\n'));
}

QPushButton* button(const QString& text, const std::function<void()>& call, bool primary) {
  auto* made = named(new QPushButton(text), text);
  made->setDefault(primary);
  QObject::connect(made, &QPushButton::clicked, made, call);
  return made;
}

QLineEdit* line_edit(const QString& name) {
  auto* made = named(new QLineEdit, name);
  made->setPlaceholderText(name);
  made->setTextMargins(4, 0, 0, 0);
  made->setClearButtonEnabled(true);
  return made;
}

QHBoxLayout* row_of(const QList<QWidget*>& widgets, const QMargins& margins) {
  auto* row = new QHBoxLayout;
  row->setContentsMargins(margins);
  row->setSpacing(8);
  for (QWidget* widget : widgets) widget ? row->addWidget(widget) : row->addStretch();
  return row;
}

QWidget* column_of(const QList<QWidget*>& widgets) {
  auto* whole = new QWidget;
  auto* column = new QVBoxLayout(whole);
  column->setContentsMargins({});
  column->setSpacing(0);
  for (QWidget* widget : widgets) column->addWidget(widget, widget == widgets.back() ? 1 : 0);
  return whole;
}

QWidget* bar_of(const QList<QWidget*>& widgets) {
  auto* bar = new Backdrop(Backdrop::Look::bar, row_of(widgets, {12, 5, 10, 6}));
  bar->setMinimumHeight(bar->fontMetrics().height() + 23);
  bar->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
  return bar;
}

QSplitter* split(const QString& name, Qt::Orientation orientation, const QList<QWidget*>& widgets,
                 const QList<int>& sizes) {
  auto* splitter = new QSplitter(orientation);
  splitter->setObjectName(name);
  splitter->setChildrenCollapsible(false);
  for (QWidget* widget : widgets) splitter->addWidget(widget);
  splitter->setSizes(sizes);
  return splitter;
}

void add_step(QVBoxLayout& card, Tag* tag, const QString& text, const QString& command) {
  auto* sentence = new QHBoxLayout;
  sentence->setSpacing(8);
  if (tag) sentence->addWidget(tag, 0, Qt::AlignTop);
  auto* words = new QVBoxLayout;
  words->setContentsMargins(0, tag ? 2 : 0, 0, 0);
  words->addWidget(new Text(text));
  sentence->addLayout(words, 1);
  card.addLayout(sentence);
  if (command.isEmpty()) return;

  auto* copy = named(new QPushButton("Copy"), "Copy the command");
  copy->setFixedWidth(copy->fontMetrics().horizontalAdvance("Copied") + 24);
  QObject::connect(copy, &QPushButton::clicked, copy, [copy, command] {
    constexpr int kConfirmMs = 1500;
    QApplication::clipboard()->setText(command);
    copy->setText("Copied");
    QTimer::singleShot(kConfirmMs, copy, [copy] { copy->setText("Copy"); });
  });
  auto* line = new QVBoxLayout;
  line->addStretch();
  line->addWidget(new Text(command, Tone::plain, fixed_font()));
  line->addStretch();
  QHBoxLayout* well = row_of({}, {12, 5, 5, 5});
  well->addLayout(line, 1);
  well->addWidget(copy);
  card.addWidget(new Backdrop(Backdrop::Look::well, well));
}

}  // namespace inquest::gui
