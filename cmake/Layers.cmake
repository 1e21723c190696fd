option(IRSCOPE_UNITY "Compile the files of a folder together" ON)

# Most of a file's compile time goes into the headers and templates that it shares with its
# neighbours. So a folder's files are compiled as one, and their private names must differ.
function(compile_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${source} is_generated)
    if(NOT is_generated)
      file(RELATIVE_PATH group ${PROJECT_SOURCE_DIR} ${folder})
      string(MAKE_C_IDENTIFIER ${group} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${IRSCOPE_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# A shared library of ours.
function(add_layer name)
  add_library(${name} SHARED ${ARGN})
  compile_by_folder(${name})
  set_property(GLOBAL APPEND PROPERTY IRSCOPE_LAYERS ${name})
endfunction()

# The headers that nearly every folder needs. `ARGN` adds to them.
function(precompile_common_headers target)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <array> <chrono> <cmath> <filesystem> <functional> <map> <memory> <mutex> <numeric>
    <optional> <ranges> <set> <span> <string> <unordered_map> <unordered_set> <variant> <vector>
    ${PROJECT_SOURCE_DIR}/core/compiler/ir/module.h ${ARGN})
endfunction()

set(IRSCOPE_WIDGET_HEADERS <QAction> <QBoxLayout> <QComboBox> <QDir> <QLabel> <QMenu> <QMouseEvent>
  <QPainter> <QPushButton> <QTimer> <QToolButton> <QTreeView>
  ${PROJECT_SOURCE_DIR}/core/compiler/timeline/timeline.h)
