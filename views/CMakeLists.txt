find_package(Qt6 REQUIRED COMPONENTS Svg)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Graphviz REQUIRED IMPORTED_TARGET libgvc libcgraph)

# Graphviz is not thread-safe and cannot be interrupted, so it gets a process of its own.
add_executable(irscope-layout graph/worker/main.cpp)
find_library(GRAPHVIZ_DOT gvplugin_dot_layout PATH_SUFFIXES graphviz REQUIRED)
target_link_libraries(irscope-layout PRIVATE PkgConfig::Graphviz ${GRAPHVIZ_DOT})
set_target_properties(irscope-layout PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${IRSCOPE_WORKER_DIRECTORY})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/graph/worker/")
add_layer(irscope_views ${sources})
target_link_libraries(irscope_views PUBLIC irscope_session Qt6::Widgets PRIVATE Qt6::Svg)
set_target_properties(irscope_views PROPERTIES AUTOMOC ON)
add_dependencies(irscope_views irscope-layout)
precompile_common_headers(irscope_views ${IRSCOPE_WIDGET_HEADERS})
