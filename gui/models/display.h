#pragma once

#include <QFile>
#include <QString>
#include <string>
#include <string_view>

#include "analyzer/diagnose/diagnosis.h"
#include "analyzer/diagnose/facts/layers.h"
#include "analyzer/report/terminal.h"

namespace inquest::gui {

// What a colour stands for. The theme chooses the colour, and a word or a shape always says the same.
enum class Tone { plain, quiet, red, orange, purple, blue, green, grey };

// Text from a job, without the characters that would hide or reorder it.
inline QString shown(std::string_view text) {
  return QString::fromStdString(printable(text));
}

// A tool tip that looks like HTML is rendered as such, so every one is made HTML, with its text escaped.
inline QString plain_tip(const QString& text) {
  constexpr int kLongest = 1500;
  return "<p style='white-space:pre-wrap'>" + text.left(kLongest).toHtmlEscaped() + "</p>";
}

inline std::string path_of(const QString& name) {
  return QFile::encodeName(name).toStdString();
}

// "1 case", "10,000 cases".
inline QString counted(qint64 count, const QString& noun) {
  const QString ending = count == 1 ? "" : noun.endsWith('s') ? "es" : "s";
  return QString("%L1 ").arg(count) + noun + ending;
}

inline Tone tone_of(State state) {
  constexpr std::array kTones = {Tone::red, Tone::orange, Tone::purple, Tone::grey, Tone::blue, Tone::green};
  return kTones.at(static_cast<std::size_t>(state));
}

inline Tone tone_of(Confidence confidence) {
  constexpr std::array kTones = {Tone::green, Tone::orange, Tone::grey};
  return kTones.at(static_cast<std::size_t>(confidence));
}

inline Tone tone_of(Layer layer) {
  if (layer == Layer::application) return Tone::plain;
  return layer == Layer::mpi ? Tone::blue : layer < Layer::runtime ? Tone::green : Tone::quiet;
}

}  // namespace inquest::gui
