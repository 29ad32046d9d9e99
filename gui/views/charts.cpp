#include "gui/views/charts.h"

#include <QMouseEvent>
#include <QPainterPath>

#include "analyzer/diagnose/facts/wording.h"
#include "gui/views/theme.h"

namespace inquest::gui {
namespace {

constexpr int kEdge = 14;
constexpr int kTrack = 14;
constexpr int kGap = 26;

void paint_excuse(QPainter& painter, const QRect& area, const QString& text) {
  painter.setPen(colour(Tone::quiet));
  painter.drawText(area.adjusted(kEdge, 0, -kEdge, 0), Qt::AlignCenter | Qt::TextWordWrap, text);
}

// What is freed or out of bounds is hatched as well as coloured.
void paint_bar(QPainter& painter, const QRectF& area, const BufferLayout::Bar& bar) {
  using enum BufferLayout::Kind;
  if (bar.span.size() == 0) {
    const QPointF tip(area.left(), area.top());
    painter.setBrush(colour(Tone::red));
    painter.setPen(Qt::NoPen);
    painter.drawPolygon(QPolygonF({tip, tip + QPointF(7, kTrack), tip + QPointF(-7, kTrack)}));
    return;
  }
  const Tone tone = bar.kind == home      ? Tone::green
                    : bar.kind == message ? Tone::blue
                    : bar.kind == freed   ? Tone::grey
                                          : Tone::red;
  const bool hatched = bar.kind == freed || bar.kind == beyond;
  draw_rounded(painter, area, hatched ? tint(tone, 0.25) : colour(tone), colour(tone), 3);
  if (hatched) draw_rounded(painter, area, QBrush(colour(tone), Qt::BDiagPattern), Qt::NoPen, 3);
}

}  // namespace

void BufferPicture::set(std::optional<BufferLayout> layout, const QString& excuse) {
  layout_ = std::move(layout);
  excuse_ = excuse;
  QStringList captions;
  if (layout_) {
    for (const BufferLayout::Track& track : layout_->tracks)
      captions << shown(track.label + ": " + track.caption);
  }
  setAccessibleDescription(layout_ ? captions.join('\n') : excuse);
  setToolTip(layout_ ? plain_tip(captions.join('\n')) : "");
  updateGeometry();
  update();
}

QSize BufferPicture::sizeHint() const {
  const int line = fontMetrics().height();
  return {400,
          layout_ ? (static_cast<int>(layout_->tracks.size()) * (kTrack + line + 9)) + line + 20 : 3 * line};
}

void BufferPicture::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.fillRect(rect(), card_colour());
  painter.fillRect(0, 0, width(), 1, rule_colour());
  if (!layout_) return paint_excuse(painter, rect(), excuse_);
  const Span whole = layout_->whole;
  const int line = fontMetrics().height();
  const int left = kEdge + QFontMetrics(scaled_font(1, true)).horizontalAdvance("Allocation") + 18;
  QRect track(left, 12, width() - left - kEdge, kTrack);
  const auto x_of = [&](std::uint64_t address) {
    return left +
           (track.width() * static_cast<double>(address - whole.begin) / static_cast<double>(whole.size()));
  };
  for (const auto& [label, bars, caption] : layout_->tracks) {
    painter.setFont(scaled_font(1, true));
    painter.setPen(colour(Tone::plain));
    painter.drawText(QRect(kEdge, track.top() - 4, left, kTrack + 8), Qt::AlignVCenter, shown(label));
    painter.setFont(font());
    painter.drawText(QRect(left, track.bottom() + 4, track.width(), line), Qt::AlignVCenter,
                     fontMetrics().elidedText(shown(caption), Qt::ElideRight, track.width()));
    draw_rounded(painter, track, tint(Tone::plain, 0.07), Qt::NoPen, 3);
    constexpr double kThinnest = 5;
    for (const BufferLayout::Bar& bar : bars) {
      const double length =
          bar.span.size() == 0 ? 0 : std::max(x_of(bar.span.end) - x_of(bar.span.begin), kThinnest);
      paint_bar(
          painter,
          {std::min(x_of(bar.span.begin), track.right() + 1 - length), 1.0 * track.top(), length, kTrack},
          bar);
    }
    track.translate(0, kTrack + line + 9);
  }
  painter.fillRect(left, track.top() - 2, track.width(), 1, rule_colour());
  painter.setFont(fixed_font());
  painter.setPen(colour(Tone::quiet));
  track.setHeight(line + 2);
  painter.drawText(track, Qt::AlignVCenter, "0x" + QString::number(whole.begin, 16));
  painter.drawText(track, Qt::AlignCenter, shown(size_text(whole.size())));
  painter.drawText(track, Qt::AlignVCenter | Qt::AlignRight, "0x" + QString::number(whole.end, 16));
}

QString HistoryPlot::Series::text(std::int64_t amount) const {
  return in_bytes ? shown(size_text(std::max<std::int64_t>(amount, 0))) : QString("%L1").arg(amount);
}

HistoryPlot::HistoryPlot() {
  setMouseTracking(true);
}

void HistoryPlot::set(const Process& process) {
  history_ = process.activity ? process.activity->history : std::vector<Sample>();
  end_ = process.state < State::waiting ? "death" : "record";
  const auto grows = [&](const char* name) {
    const Fact* fact = process.facts.find(name);
    return fact && fact->value == FactValue(true);
  };
  series_ = {{"Host memory", &Sample::resident_bytes, true, grows("growth.host_memory")},
             {"GPU memory", &Sample::gpu_bytes, true, grows("growth.gpu_memory")},
             {"Open requests", &Sample::requests, false, grows("growth.requests")}};
  if (grows("growth.communicators"))
    series_.push_back({"Communicators", &Sample::communicators, false, true});
  QStringList lines;
  for (const Series& series : series_) {
    if (!history_.empty())
      lines << series.label + ": from " + series.text(history_.front().*series.value) + " to " +
                   series.text(history_.back().*series.value);
  }
  setAccessibleDescription(lines.join('\n'));
  update();
}

void HistoryPlot::paint_series(QPainter& painter, const Series& series, const QRect& area) const {
  const int line = fontMetrics().height();
  const QRectF plot = area.adjusted(0, line + 8, 0, -line - 3);
  const auto seconds = [&](const Sample& sample) {
    return (static_cast<double>(sample.time) - static_cast<double>(history_.back().time)) / 1e9;
  };
  const double span = std::max(-seconds(history_.front()), 1e-3);
  const std::int64_t peak = std::ranges::max(history_, {}, series.value).*series.value;
  const auto point_of = [&](const Sample& sample) {
    return QPointF(plot.right() + (plot.width() * seconds(sample) / span),
                   plot.bottom() - (plot.height() * static_cast<double>(sample.*series.value) /
                                    std::max(static_cast<double>(peak), 1.0)));
  };
  const Tone tone = series.grows ? Tone::red : Tone::blue;
  QPainterPath curve(point_of(history_.front()));
  for (const Sample& sample : history_) curve.lineTo(point_of(sample));
  QPainterPath under = curve;
  under.lineTo(plot.bottomRight());
  under.lineTo(plot.bottomLeft());
  painter.fillRect(plot, tint(Tone::plain, 0.03));
  painter.fillPath(under, tint(tone, 0.16));
  painter.strokePath(curve, QPen(colour(tone), 1.8, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));

  const Sample& sample = *std::ranges::min_element(history_, {}, [&](const Sample& each) {
    return std::abs(seconds(each) + ((1 - hover_.value_or(1)) * span));
  });
  painter.setPen(QPen(card_colour(), 1.5));
  painter.setBrush(colour(tone));
  painter.drawEllipse(point_of(hover_ ? sample : history_.back()), 4, 4);

  painter.setFont(scaled_font(1, true));
  painter.setPen(colour(Tone::plain));
  painter.drawText(area, Qt::AlignTop, series.label);
  const int taken = painter.fontMetrics().horizontalAdvance(series.label) + 8;
  if (series.grows) draw_tag(painter, {area.left() + taken, area.top(), 0, line}, "grows", Tone::red);
  painter.setFont(font());
  painter.drawText(area, Qt::AlignTop | Qt::AlignRight,
                   series.text((hover_ ? sample : history_.back()).*series.value));
  painter.setFont(scaled_font(0.9));
  painter.setPen(colour(Tone::quiet));
  const auto before = [](double time) {
    return QString("−%L1 s").arg(time, 0, 'f', time < 1 ? 2 : time < 100 ? 1 : 0);
  };
  painter.drawText(area, Qt::AlignBottom, before(span));
  painter.drawText(area, Qt::AlignBottom | Qt::AlignHCenter,
                   hover_ ? "at " + before(std::abs(seconds(sample))) : "peak " + series.text(peak));
  painter.drawText(area, Qt::AlignBottom | Qt::AlignRight, end_);
}

void HistoryPlot::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.fillRect(rect(), card_colour());
  if (history_.size() < 2)
    return paint_excuse(painter, rect(),
                        "The process did not run long enough for its memory and requests to be plotted.");
  const int each = (width() - (2 * kEdge) + kGap) / static_cast<int>(series_.size());
  for (int left = kEdge; const Series& series : series_)
    paint_series(painter, series, {std::exchange(left, left + each), 10, each - kGap, height() - 18});
}

void HistoryPlot::mouseMoveEvent(QMouseEvent* event) {
  const int each =
      std::max((width() - (2 * kEdge) + kGap) / std::max(static_cast<int>(series_.size()), 1), kGap + 1);
  hover_ = std::clamp(1.0 * ((event->pos().x() - kEdge) % each) / (each - kGap), 0.0, 1.0);
  update();
}

void HistoryPlot::leaveEvent(QEvent* /*event*/) {
  hover_.reset();
  update();
}

}  // namespace inquest::gui
