#pragma once

#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollArea>
#include <QSplitter>
#include <QTextEdit>
#include <QTreeView>
#include <functional>

#include "gui/models/table_model.h"
#include "gui/views/theme.h"

// The pieces that the panes are made of. None of them takes its text for HTML.
namespace inquest::gui {

// Text that wraps anywhere if it must, takes the height that it needs, and can be selected.
class Text : public QTextEdit {
 public:
  explicit Text(const QString& text = {}, Tone tone = Tone::plain, const QFont& font = {});

  void set(const QString& text);
  [[nodiscard]] int heightForWidth(int width) const override;
  [[nodiscard]] QSize sizeHint() const override { return {200, fontMetrics().height()}; }
  [[nodiscard]] QSize minimumSizeHint() const override { return {40, fontMetrics().height()}; }

 private:
  void changeEvent(QEvent* event) override;
  void recolour();

  Tone tone_;
  mutable QHash<int, int> heights_;
};

// One line, which is shortened to fit.
class Label : public QLabel {
 public:
  explicit Label(const QString& text = {}, Tone tone = Tone::plain, const QFont& font = {});

  void set(const QString& text, Tone tone);
  [[nodiscard]] QSize minimumSizeHint() const override { return {0, fontMetrics().height()}; }

 protected:
  void paintEvent(QPaintEvent* event) override;

  Tone tone_;
};

class Tag : public Label {
 public:
  using Label::Label;
  [[nodiscard]] QSize sizeHint() const override { return tag_size(text()); }
  [[nodiscard]] QSize minimumSizeHint() const override { return sizeHint(); }

 private:
  void paintEvent(QPaintEvent* event) override;
};

// A background for other widgets.
class Backdrop : public QWidget {
 public:
  enum class Look { card, well, warning, bar, clear };  // the last three have a rule under them

  Backdrop(Look look, QLayout* layout);

 private:
  void paintEvent(QPaintEvent* event) override;

  Look look_;
};

// A scrolling column of cards.
class Page : public QScrollArea {
 public:
  Page();

  void clear();
  QVBoxLayout* add_card(const QString& title);
  // A new card stays hidden until then, so that the page is laid out only once.
  void finish();

 private:
  std::unique_ptr<QWidget> draft_;
  QVBoxLayout* column_ = nullptr;
};

// What stands in the middle of a pane that has nothing to show.
class Notice : public QWidget {
 public:
  Notice();

  // `buttons` replace those that it had.
  void say(const QString& title, const QString& text, const QList<QWidget*>& buttons = {});

 private:
  Text* title_ = new Text({}, Tone::plain, scaled_font(1.45, true));
  Text* text_ = new Text({}, Tone::quiet, scaled_font(1.1));
  QHBoxLayout* buttons_ = new QHBoxLayout;
  QList<QWidget*> shown_buttons_;
};

// A table with tones and headed sections, whose rows can be copied.
class TableView : public QTreeView {
 public:
  explicit TableView(const QString& name);

  // `stretch` is the column that takes the room left over.
  void set(Shared<Table> table, int stretch);
  void set(Table table, int stretch) { set(std::make_shared<const Table>(std::move(table)), stretch); }
  void select_key(int key);
  [[nodiscard]] int current_key() const;
  void on_current(const std::function<void(int key)>& call);

 private:
  void keyPressEvent(QKeyEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void fit_columns();

  TableModel* rows_ = new TableModel(this);
  int stretch_ = 0;
  QList<int> natural_widths_;
};

// Every control that takes input has a name, for screen readers and for the tests.
template <typename Widget>
Widget* named(Widget* widget, const QString& name) {
  widget->setObjectName(name);
  widget->setAccessibleName(name);
  return widget;
}

QPushButton* button(const QString& text, const std::function<void()>& call, bool primary = false);
QLineEdit* line_edit(const QString& name);

// A null widget is a gap that stretches.
QHBoxLayout* row_of(const QList<QWidget*>& widgets, const QMargins& margins = {});
QWidget* column_of(const QList<QWidget*>& widgets);

// A strip of controls at the top of a pane.
QWidget* bar_of(const QList<QWidget*>& widgets);

// The window remembers a splitter by its name.
QSplitter* split(const QString& name, Qt::Orientation orientation, const QList<QWidget*>& widgets,
                 const QList<int>& sizes);

// A sentence behind an optional tag, and under it a command with a button that copies it.
void add_step(QVBoxLayout& card, Tag* tag, const QString& text, const QString& command);

}  // namespace inquest::gui
