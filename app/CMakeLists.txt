# The window and its wiring. The program in cli/ loads it when it is needed.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/app/cli/")
add_library(irscope_app SHARED ${sources})
target_link_libraries(irscope_app PUBLIC irscope_views)
set_target_properties(irscope_app PROPERTIES AUTOMOC ON)
set_source_files_properties(window/help_dialogs.cpp PROPERTIES
  COMPILE_DEFINITIONS "IRSCOPE_VERSION=\"${PROJECT_VERSION}\"")
qt_add_resources(irscope_app icons BASE ${PROJECT_SOURCE_DIR}/resources
  FILES ${PROJECT_SOURCE_DIR}/resources/icons/irscope.svg)

# The welcome page finds the samples where an installation has them.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/irscope)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/samples ${PROJECT_BINARY_DIR}/share/irscope/samples SYMBOLIC)

add_subdirectory(cli)
