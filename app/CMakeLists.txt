# The window and its wiring. The program in cli/ loads it when it is needed.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/app/(cli|allocator)/")
add_layer(irscope_app ${sources})
target_link_libraries(irscope_app PUBLIC irscope_views)
precompile_common_headers(irscope_app ${IRSCOPE_WIDGET_HEADERS})
set_target_properties(irscope_app PROPERTIES AUTOMOC ON)
qt_add_resources(irscope_app icons BASE ${PROJECT_SOURCE_DIR}/resources
  FILES ${PROJECT_SOURCE_DIR}/resources/icons/irscope.svg)

# The program finds its data where an installation has it.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/irscope)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/samples ${PROJECT_BINARY_DIR}/share/irscope/samples SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/resources/completion
  ${PROJECT_BINARY_DIR}/share/irscope/completion SYMBOLIC)

# For programs only: it replaces `operator new`.
find_package(mimalloc CONFIG REQUIRED)
add_library(irscope_allocator OBJECT allocator/allocator.cpp)
target_link_libraries(irscope_allocator PUBLIC irscope_platform mimalloc)

add_subdirectory(cli)
