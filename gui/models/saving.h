#pragma once

#include <QSaveFile>
#include <string>

#include "analyzer/read/input_error.h"

namespace inquest::gui {

// The file appears whole or not at all. Throws InputError.
inline void save_file(const QString& path, const std::string& bytes) {
  QSaveFile file(path);
  if (!file.open(QIODevice::WriteOnly) || file.write(bytes.data(), static_cast<qint64>(bytes.size())) < 0 ||
      !file.commit())
    throw InputError(path.toStdString(), file.errorString().toStdString());
}

}  // namespace inquest::gui
