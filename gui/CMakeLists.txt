find_package(SQLite3 REQUIRED)

function(desk_library name)
  add_library(${name} STATIC ${ARGN})
  set_target_properties(${name} PROPERTIES AUTOMOC ON)
  target_compile_definitions(${name} PUBLIC QT_NO_KEYWORDS)
endfunction()

# Without Qt Widgets, so that no model can know a widget.
desk_library(inquest_models
  models/desk.cpp
  models/diagram.cpp
  models/identity.cpp
  models/inbox_model.cpp
  models/line_file.cpp
  models/notebook.cpp
  models/notes_file.cpp
  models/open_case.cpp
  models/process_tables.cpp
  models/signature_trial.cpp
  models/system_table.cpp
  models/table_model.cpp
  models/tasks.cpp)
target_link_libraries(inquest_models PUBLIC inquest_authoring inquest_share inquest_triage Qt6::Core PRIVATE SQLite::SQLite3)
target_compile_options(inquest_models PRIVATE $<$<CONFIG:Release>:-O1>)
target_precompile_headers(inquest_models PRIVATE <QAbstractItemModel> <QThreadPool> models/display.h)

desk_library(inquest_views
  views/buffers_pane.cpp
  views/charts.cpp
  views/diagram_view.cpp
  views/elements.cpp
  views/inbox_pane.cpp
  views/line_view.cpp
  views/log_pane.cpp
  views/main_window.cpp
  views/menus.cpp
  views/notes_pane.cpp
  views/pane.cpp
  views/rank_map.cpp
  views/ranks_pane.cpp
  views/reply_pane.cpp
  views/signatures_pane.cpp
  views/system_pane.cpp
  views/theme.cpp
  views/verdict_pane.cpp)
target_link_libraries(inquest_views PUBLIC inquest_models Qt6::Widgets)
# The views only call Qt, so optimising them would double their build time for nothing.
target_compile_options(inquest_views PRIVATE -O0)
target_precompile_headers(inquest_views PRIVATE
  <QApplication> <QBoxLayout> <QComboBox> <QLabel> <QLineEdit> <QPainter> <QPushButton> <QTextEdit> <QThreadPool> <QTimer>
  <QTreeView> models/desk.h models/open_case.h)

add_executable(inquest-gui main.cpp)
qt_add_resources(inquest-gui icon PREFIX / FILES inquest.svg)
target_link_libraries(inquest-gui PRIVATE inquest_read_scheduler inquest_views)
target_compile_definitions(inquest-gui PRIVATE INQUEST_VERSION="${PROJECT_VERSION}")
