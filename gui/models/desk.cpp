#include "gui/models/desk.h"

#include <sys/stat.h>

#include <QDateTime>
#include <algorithm>

#include "analyzer/diagnose/fingerprint.h"
#include "analyzer/read/input_error.h"
#include "analyzer/read/read_watch.h"
#include "analyzer/triage/queue.h"
#include "gui/models/display.h"
#include "gui/models/identity.h"
#include "gui/models/saving.h"

namespace inquest::gui {
namespace {

namespace fs = std::filesystem;

constexpr int kFirstCollectMs = 15;
constexpr int kCollectMs = 150;
constexpr int kSettleMs = 300;
// A network file system does not announce what other machines write.
constexpr int kPollMs = 10'000;

// Tickets and notes are other people's affairs. If this fails, opening the notes says why.
fs::path made_private(fs::path folder) {
  std::error_code ignored;
  if (fs::create_directories(folder, ignored)) fs::permissions(folder, fs::perms::owner_all, ignored);
  return folder;
}

// Without INQUEST_SIGNATURES the desk has a folder of its own.
std::vector<fs::path> folders_for(const fs::path& home) {
  std::vector<fs::path> folders = Catalogue::default_folders();
  const fs::path own = made_private(home / "signatures");
  if (std::ranges::count(folders, own) == 0) folders.insert(folders.begin() + 1, own);
  return folders;
}

// Notes are kept by path, so each case must have just one.
std::string true_path(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::canonical(path, error);
  if (error) throw InputError(path, error.message());
  return resolved;
}

}  // namespace

Desk::Desk(fs::path home)
    : home_(made_private(std::move(home))),
      folders_(folders_for(home_)),
      catalogue_(std::make_shared<Catalogue>(Catalogue::load(folders_))),
      notebook_(home_ / "notes.sqlite"),
      inbox_(notebook_),
      scan_(workers_, [this](const QString& reason) { Q_EMIT problem(reason); }) {
  connect(&notebook_, &Notebook::changed, this, &Desk::follow_notes);
  connect(&notebook_, &Notebook::failed, this,
          [this](const QString& reason) { Q_EMIT problem("Status and notes cannot be saved. " + reason); });
  // A watched folder must not bring back what the notes list as removed.
  connect(&notebook_, &Notebook::opened, this, [this] {
    notes_opened_ = true;
    scan();
  });
  collect_timer_.setSingleShot(true);
  connect(&collect_timer_, &QTimer::timeout, this, &Desk::collect);
  scan_timer_.setSingleShot(true);
  connect(&scan_timer_, &QTimer::timeout, this, &Desk::scan);
  connect(&watcher_, &QFileSystemWatcher::directoryChanged, this, [this] {
    if (!scan_timer_.isActive() || scan_timer_.remainingTime() > kSettleMs) scan_timer_.start(kSettleMs);
  });
}

Desk::~Desk() {
  workers_.disconnect();
  stop_reading();
}

Desk::Stamp Desk::stamp_of(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return {};
  return {(status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec, status.st_size};
}

Task& Desk::new_task() {
  tasks_.remove_if([](const Task& task) { return !task.running(); });
  return tasks_.emplace_back(workers_, [this](const QString& reason) { Q_EMIT problem(reason); });
}

void Desk::open(const std::vector<std::string>& paths, Folder folder) {
  const auto list = [paths, folder](const Errand& errand) {
    Listing listing;
    for (const std::string& given : paths) {
      try {
        errand.check();
        const std::string path = true_path(given);
        const std::vector<std::string> entries =
            folder == Folder::queue && fs::is_directory(path) ? list_jobs({path}) : std::vector{path};
        if (entries.empty()) throw InputError(path, "the folder is empty");
        for (const std::string& entry : entries) listing.entries.emplace_back(entry, stamp_of(entry));
      } catch (const std::exception& error) {
        listing.problems.push_back(shown(error.what()));
      }
    }
    return listing;
  };
  new_task().start("Looking for cases", list, [this](const Shared<Listing>& listing) { admit(*listing); });
}

void Desk::paste(const QString& text) {
  const auto keep = [text, folder = home_ / "pasted"](const Errand&) {
    const std::string bytes = text.toStdString();
    const std::string name = "pasted-" + digest_of(bytes).substr(0, 10) + ".txt";
    const fs::path file = made_private(folder) / name;
    if (!fs::exists(file)) save_file(QFile::decodeName(file.c_str()), bytes);
    return Listing{{{true_path(file), stamp_of(file)}}};
  };
  new_task().start("Keeping the pasted text", keep,
                   [this](const Shared<Listing>& listing) { admit(*listing); });
}

void Desk::admit(const Listing& listing) {
  for (const QString& message : listing.problems) Q_EMIT problem(message);
  if (listing.entries.empty()) return;
  std::vector<std::string> paths;
  for (const auto& [path, stamp] : listing.entries) {
    paths.push_back(path);
    stamps_[path] = stamp;
    asked_for_.insert(path);
  }
  wanted_ = paths[0];
  read({wanted_}, 2);
  read({paths.begin() + 1, paths.end()}, 1);
}

void Desk::remove(const std::vector<std::string>& paths) {
  notebook_.set_listed(paths, false);
}

void Desk::reload() {
  new_task().start(
      "Reading the signatures", [folders = folders_](const Errand&) { return Catalogue::load(folders); },
      [this](const Shared<Catalogue>& catalogue) {
        catalogue_ = catalogue;
        Q_EMIT catalogue_changed();
        stamps_.clear();
        read(inbox_.paths(), 0);
      });
}

void Desk::follow_notes(const std::vector<std::string>& paths) {
  std::vector<std::string> added;
  std::vector<std::string> removed;
  for (const std::string& path : paths) {
    const bool listed = notebook_.note(path).listed;
    const bool present = inbox_.find(path) != nullptr;
    if (listed && !present && !queued_.contains(path)) added.push_back(path);
    if (!listed && present) removed.push_back(path);
  }
  if (!removed.empty()) inbox_.remove(removed);
  read(added, 0);
}

Desk::Reading Desk::read_one(const std::string& path, const Shared<Catalogue>& catalogue, bool whole) {
  Shared<OpenCase> open;
  const Keep keep = [&](std::vector<std::string> inputs, Diagnosis diagnosis) {
    open = share(OpenCase(path, catalogue, std::move(inputs), std::move(diagnosis)));
  };
  Ticket ticket(read_entry(path, *catalogue, whole ? keep : Keep()), catalogue);
  return {std::move(ticket), identity_of(path), std::move(open)};
}

Shared<OpenCase> Desk::just_read(const std::string& path) const {
  const auto found = std::ranges::find(just_read_, path, &OpenCase::path);
  return found == just_read_.end() ? nullptr : *found;
}

void Desk::read(const std::vector<std::string>& paths, int priority) {
  if (paths.empty()) return;
  if (!reading_) {
    reading_ = std::make_shared<Errand>();
    reading_->title = "Reading " + (paths.size() == 1 ? shown(file_name(paths[0])) : "cases");
    reading_->on_cancel = [this] { stop_reading(); };
    workers_.enlist(reading_);
  }
  const bool alone = queued_.empty() && paths.size() == 1;
  for (const std::string& path : paths) {
    queued_.insert(path);
    const auto work = [this, path, alone, whole = path == wanted_ || path == viewed_, errand = reading_,
                       catalogue = catalogue_] {
      try {
        const ReadWatch watch([&](const std::string& file, std::int64_t bytes) {
          if (alone) errand->advance_in(file, bytes);
          errand->check();
        });
        Reading reading = read_one(path, catalogue, whole);
        const std::scoped_lock lock(finished_lock_);
        errand->check();
        finished_.push_back(std::move(reading));
      } catch (const Cancelled&) {
        return;
      }
    };
    readers_.start(work, priority);
  }
  if (priority > 0 || !collect_timer_.isActive()) collect_timer_.start(kFirstCollectMs);
}

void Desk::collect() {
  std::vector<Reading> readings;
  {
    const std::scoped_lock lock(finished_lock_);
    readings.swap(finished_);
  }
  read_so_far_ += std::ssize(readings);
  std::vector<Ticket> tickets;
  std::vector<std::string> paths;
  std::vector<std::string> unlisted;
  Identities identities;
  for (auto& [ticket, identity, whole] : readings) {
    const std::string& path = ticket.entry.path;
    queued_.erase(queued_.find(path));
    const bool asked_for = asked_for_.erase(path) > 0;
    if (asked_for && !ticket.entry.error.empty()) Q_EMIT problem(shown(ticket.entry.error));
    identities.emplace_back(path, identity);
    const Note* note = notebook_.find(path);
    if (note && !note->listed && !asked_for) continue;
    if (!note || !note->listed) unlisted.push_back(path);
    if (whole) just_read_.insert(just_read_.begin(), whole);
    paths.push_back(path);
    tickets.push_back(std::move(ticket));
  }
  notebook_.set_identities(identities);
  if (!tickets.empty()) inbox_.add(std::move(tickets));
  if (!unlisted.empty()) notebook_.set_listed(unlisted, true);
  if (!paths.empty()) Q_EMIT refreshed(paths);
  if (std::ranges::count(paths, wanted_) > 0) Q_EMIT arrived(std::exchange(wanted_, ""));

  just_read_.clear();
  if (queued_.empty()) return stop_reading();
  if (const std::int64_t total = read_so_far_ + std::ssize(queued_); total > 1) {
    reading_->title = QString("Reading cases: %L1 of %L2").arg(read_so_far_).arg(total);
    reading_->advance(read_so_far_, total);
  }
  collect_timer_.start(read_so_far_ == 0 ? kFirstCollectMs : kCollectMs);
}

void Desk::stop_reading() {
  if (!reading_) return;
  readers_.clear();
  workers_.retire(std::exchange(reading_, nullptr));
  collect_timer_.stop();
  queued_.clear();
  asked_for_.clear();
  read_so_far_ = 0;
  const std::scoped_lock lock(finished_lock_);
  finished_.clear();
}

void Desk::set_watched(const std::vector<std::string>& folders) {
  watched_ = folders;
  if (!watcher_.directories().isEmpty()) watcher_.removePaths(watcher_.directories());
  for (const std::string& folder : folders) watcher_.addPath(QFile::decodeName(folder.c_str()));
  scan_.drop();
  scan();
}

void Desk::scan() {
  if (!notes_opened_ || watched_.empty()) return;
  scan_timer_.start(scan_.running() ? kSettleMs : kPollMs);
  if (scan_.running()) return;
  const auto list = [folders = watched_](const Errand&) {
    Listing listing;
    for (const std::string& folder : folders) {
      try {
        for (const std::string& entry : list_jobs({true_path(folder)}))
          listing.entries.emplace_back(entry, stamp_of(entry));
      } catch (const InputError& error) {
        listing.problems.push_back("A watched folder cannot be read. " + shown(error.what()));
      }
    }
    return listing;
  };
  scan_.start({}, list, [this](const Shared<Listing>& listing) { take_scan(*listing); });
}

void Desk::take_scan(const Listing& listing) {
  for (const QString& message : listing.problems) {
    if (!scan_problems_.contains(message)) Q_EMIT problem(message);
  }
  scan_problems_ = listing.problems;
  std::vector<std::string> changed;
  std::vector<std::string> removed;
  for (const auto& [path, stamp] : listing.entries) {
    const auto [known, is_new] = stamps_.try_emplace(path, stamp);
    const bool differs = is_new ? !inbox_.find(path) && !queued_.contains(path) : known->second != stamp;
    // One that is being read gets its turn at a later scan.
    if (!differs || queued_.contains(path)) continue;
    known->second = stamp;
    (notebook_.note(path).listed ? changed : removed).push_back(path);
  }
  read(changed, 0);
  if (!removed.empty()) identify(removed);
}

// Another ticket may have come under the name of one that was removed. The notes then list it.
void Desk::identify(const std::vector<std::string>& paths) {
  const auto look = [paths](const Errand& errand) {
    Identities identities;
    for (const std::string& path : paths) {
      errand.check();
      identities.emplace_back(path, identity_of(path));
    }
    return identities;
  };
  new_task().start({}, look, [this](const Shared<Identities>& found) { notebook_.set_identities(*found); });
}

}  // namespace inquest::gui
