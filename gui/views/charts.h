#pragma once

#include <QWidget>

#include "analyzer/report/shapes.h"

namespace inquest::gui {

// A buffer against its allocation and the fault address.
class BufferPicture : public QWidget {
 public:
  // `excuse` is shown if there is no layout.
  void set(std::optional<BufferLayout> layout, const QString& excuse);
  [[nodiscard]] QSize sizeHint() const override;
  [[nodiscard]] QSize minimumSizeHint() const override { return {200, sizeHint().height()}; }

 private:
  void paintEvent(QPaintEvent* event) override;

  std::optional<BufferLayout> layout_;
  QString excuse_;
};

// Memory, requests and communicators up to the record, each on its own scale.
class HistoryPlot : public QWidget {
 public:
  HistoryPlot();

  void set(const Process& process);
  [[nodiscard]] QSize minimumSizeHint() const override { return {200, 110}; }

 private:
  struct Series {
    QString label;
    std::int64_t Sample::* value;
    bool in_bytes;
    bool grows;

    [[nodiscard]] QString text(std::int64_t amount) const;
  };

  void paint_series(QPainter& painter, const Series& series, const QRect& area) const;
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

  std::vector<Sample> history_;
  std::vector<Series> series_;
  QString end_;                  // what the right edge is called
  std::optional<double> hover_;  // from 0 to 1 along the time axis
};

}  // namespace inquest::gui
