#pragma once

#include <QSettings>
#include <QThreadPool>
#include <memory>

namespace inquest::gui {

// The user's layout, choices and recent files. They are read once and written on another thread, because
// QSettings goes to the disk whenever it is made or destroyed.
class Preferences {
 public:
  // All windows of the program have the same.
  static std::shared_ptr<Preferences> shared() {
    static std::weak_ptr<Preferences> known;
    std::shared_ptr<Preferences> held = known.lock();
    if (!held) known = held = std::make_shared<Preferences>();
    return held;
  }

  Preferences() {
    writer_.setMaxThreadCount(1);
    const QSettings settings;
    for (const QString& key : settings.allKeys()) values_[key] = settings.value(key);
  }

  [[nodiscard]] QVariant value(const QString& key) const { return values_.value(key); }

  void set(const QString& key, const QVariant& value) {
    if (std::exchange(values_[key], value) != value)
      writer_.start([key, value] { QSettings().setValue(key, value); });
  }

 private:
  QVariantHash values_;
  QThreadPool writer_;  // which finishes its work when it is destroyed
};

}  // namespace inquest::gui
