#include "gui/views/ranks_pane.h"

#include <QFileDialog>

#include "analyzer/report/phrases.h"
#include "gui/models/process_tables.h"

namespace inquest::gui {
namespace {

constexpr const char* kSourceFolders = "source_folders";

// The shape, the colour and the number of each state that occurs.
class Legend : public QLabel {
 public:
  Legend() { setFixedHeight(fontMetrics().height() + 10); }

  void set(const std::map<State, qint64>& counts) {
    counts_ = counts;
    update();
  }

 private:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    painter.fillRect(rect(), card_colour());
    QRect rest = rect().adjusted(14, 8, 0, 0);
    for (const auto& [state, count] : counts_) {
      draw_state(painter, {1.0 * rest.left(), rest.center().y() - 4.0, 10, 10}, state,
                 colour(tone_of(state)));
      const QString text = QString("%L1 ").arg(count) + shown(to_string(state));
      painter.setPen(colour(Tone::plain));
      painter.drawText(rest.adjusted(16, 0, 0, 0), Qt::AlignVCenter, text);
      rest.setLeft(rest.left() + fontMetrics().horizontalAdvance(text) + 34);
    }
  }

  std::map<State, qint64> counts_;
};

}  // namespace

struct RanksPane::Pictures {
  RankMap::Contents map;
  Diagram stacks;
  Diagram waits;
};

RanksPane::RanksPane(Desk& desk, ProcessChoice& choice)
    : Pane(desk),
      choice_(choice),
      legend_(new Legend),
      reading_source_(desk.workers(), [this](const QString& reason) {
        no_source_->say({}, reason);
        sources_->setCurrentWidget(no_source_);
      }) {
  kinds_->addTab("Merged stacks");
  kinds_->setUsesScrollButtons(false);
  kinds_->setExpanding(false);
  connect(kinds_, &QTabBar::currentChanged, this, &RanksPane::show_diagram);
  QWidget* tools =
      bar_of({kinds_, nullptr, named(button("−", [this] { diagram_->zoom(1 / 1.25); }), "Zoom out"),
              named(button("+", [this] { diagram_->zoom(1.25); }), "Zoom in"),
              button("Fit", [this] { diagram_->fit(); })});
  tools->layout()->setContentsMargins(2, 0, 8, 1);
  caption_->setAlignment(Qt::AlignCenter);
  caption_->setFixedHeight(fontMetrics().height() + 10);
  QWidget* drawing = column_of({tools, diagram_});
  drawing->layout()->addWidget(caption_);
  drawings_ = split({}, Qt::Vertical, {column_of({legend_, map_}), drawing}, {100, 400});
  drawings_->setStretchFactor(1, 1);

  threads_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  sources_->addWidget(source_);
  sources_->addWidget(no_source_);
  QWidget* details = split(
      "frames and source", Qt::Vertical,
      {column_of({bar_of({threads_}), frames_}), column_of({bar_of({source_name_}), sources_})}, {550, 450});
  set_content(column_of(
      {choice.make_bar(), split("stacks and frames", Qt::Horizontal, {drawings_, details}, {1130, 870})}));

  connect(&choice, &ProcessChoice::changed, this, [this] {
    if (is_current()) show_process();
  });
  connect(map_, &RankMap::chosen, &choice, &ProcessChoice::choose);
  connect(diagram_, &DiagramView::chosen, this, [this](const Diagram::Box& box, int frame) {
    choice_.choose(box.process);
    show_process();
    map_->mark(box.process, box.groups);
    if (frame >= 0) frames_->select_key(frame);
  });
  connect(threads_, &QComboBox::activated, this, &RanksPane::show_thread);
  frames_->on_current([this](int frame) {
    if (is_current()) show_source(frame);
  });
}

bool RanksPane::is_current() const {
  return pictures_ && pictures_->map.open == case_;
}

void RanksPane::refresh() {
  if (case_->group_of.empty())
    return say("No process is known",
               "The text shows neither a stack nor how a rank ended. A case from inquest run has both for "
               "every rank.");
  task_.start(
      "Merging the stacks",
      [open = case_](const Errand&) {
        return Pictures{RankMap::Contents(open), stack_diagram(*open), wait_diagram(*open)};
      },
      [this](const Shared<Pictures>& pictures) {
        pictures_ = pictures;
        static_cast<Legend*>(legend_)->set(pictures->map.counts);
        map_->set({pictures, &pictures->map});
        const bool waits = !pictures->waits.boxes.empty();
        const QSignalBlocker quiet(kinds_);
        if (waits && kinds_->count() == 1) kinds_->addTab("Who waits for whom");
        if (!waits) kinds_->removeTab(1);
        kinds_->updateGeometry();  // which a hidden tab bar leaves out
        kinds_->setCurrentIndex(waits && case_->process(case_->first_process).facts.find("wait.reason") ? 1
                                                                                                        : 0);
        setCurrentIndex(1);
        const int map_height = std::min(map_->full_height() + legend_->height(), drawings_->height() / 3);
        drawings_->setSizes({map_height, drawings_->height() - map_height});
        show_diagram();
        show_process();
        ready();
      });
}

void RanksPane::go_to(const Target& target) {
  choice_.choose(target.process);
  show_process();
  if (target.kind == Target::Kind::kernel) {
    threads_->setCurrentIndex(1);
    show_thread();
  }
  if (target.item >= 0) frames_->select_key(target.item);
  frames_->setFocus();
}

void RanksPane::show_diagram() {
  if (!is_current()) return;
  const Diagram& diagram = kinds_->currentIndex() == 0 ? pictures_->stacks : pictures_->waits;
  caption_->setText(diagram.caption);
  caption_->setVisible(!diagram.caption.isEmpty());
  diagram_->set({pictures_, &diagram});
  diagram_->mark(choice_.process(), case_->group_of[choice_.process()]);
}

void RanksPane::show_process() {
  constexpr int kMostThreads = 500;
  const std::size_t index = choice_.process();
  map_->mark(index, {});
  diagram_->mark(index, case_->group_of[index]);
  const Process& process = case_->process(index);
  threads_->clear();
  stacks_.clear();
  const auto offer = [this](const QString& name, const SharedStack& frames) {
    threads_->addItem(name);
    stacks_.push_back(frames ? frames : std::make_shared<const Stack>());
  };
  offer(process.state < State::killed ? "The thread that failed" : "The thread that calls MPI",
        process.stack);
  if (process.activity && process.activity->kernel_fault)
    offer("The GPU kernel that faulted", process.activity->kernel_fault->stack);
  for (const Thread& thread : process.other_threads) {
    if (threads_->count() < kMostThreads)
      offer(QString("Thread %1 (%2)").arg(thread.tid).arg(shown(thread.name)), thread.stack);
  }
  show_thread();
}

void RanksPane::show_thread() {
  frames_->set(frame_table(stack()), 1);
  const Frame* own = application_frame(stack());
  if (stack().empty()) return show_source(-1);
  frames_->select_key(own ? static_cast<int>(own - stack().data()) : 0);
}

void RanksPane::show_source(int frame) {
  reading_source_.drop();
  const auto excuse = [this](const QString& text, const QList<QWidget*>& buttons) {
    no_source_->say({}, text, buttons);
    sources_->setCurrentWidget(no_source_);
  };
  source_name_->setText(
      frame < 0 ? "Source" : "Frame " + QString::number(frame) + ' ' + shown(location_of(stack()[frame])));
  if (frame < 0) return excuse("No stack is known for this process.", {});
  const Frame& chosen = stack()[frame];
  source_name_->setToolTip(plain_tip(shown(chosen.file.empty() ? chosen.module : chosen.file)));
  if (chosen.file.empty() || chosen.line <= 0)
    return excuse("This frame has no source line. A build with -g gives it one.", {});

  std::vector<std::string> folders = {std::filesystem::path(case_->path).parent_path()};
  // A relative path starts in the folder of the build, which is usually at or above the program.
  if (!chosen.file.starts_with('/') && chosen.module.starts_with('/')) {
    for (auto folder = std::filesystem::path(chosen.module).parent_path(); folder.has_relative_path();
         folder = folder.parent_path())
      folders.push_back(folder);
  }
  for (const QString& folder : desk_.preferences().value(kSourceFolders).toStringList())
    folders.push_back(path_of(folder));
  const auto read = [file = chosen.file, folders](const Errand&) {
    const std::string found = find_source(file, folders);
    return found.empty() ? nullptr : std::make_shared<const LineFile>(LineFile::of_file(found));
  };
  reading_source_.start({}, read, [this, excuse, chosen](const Shared<Shared<LineFile>>& file) {
    if (!*file) {
      return excuse(shown(file_name(chosen.file)) + " is not on this machine.",
                    {button("Find Sources…", [this] { choose_source_folder(); })});
    }
    if ((*file)->size() < chosen.line)
      return excuse("The file on this machine is shorter than the one that was built.", {});
    sources_->setCurrentWidget(source_);
    source_->set(*file, {{chosen.line, {{}, Tone::red}}});
    source_->go_to(chosen.line);
  });
}

void RanksPane::choose_source_folder() {
  const QString folder =
      QFileDialog::getExistingDirectory(this, "Choose a Folder with the Program's Sources");
  if (folder.isEmpty()) return;
  Preferences& preferences = desk_.preferences();
  preferences.set(kSourceFolders, QStringList(folder) + preferences.value(kSourceFolders).toStringList());
  if (is_current()) show_source(frames_->current_key());
}

}  // namespace inquest::gui
