add_subdirectory(cli)

# Screenshots and pictures are made here, not in cli/, which is free of Qt.
set(program_sources main.cpp graph_exporter.cpp screenshot_command.cpp)

# The window and its wiring, apart from main() so that tests can drive it.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources ${program_sources})
add_library(irscope_app SHARED ${sources})
target_link_libraries(irscope_app PUBLIC irscope_views)
set_target_properties(irscope_app PROPERTIES AUTOMOC ON)
set_source_files_properties(help_dialogs.cpp PROPERTIES
  COMPILE_DEFINITIONS "IRSCOPE_VERSION=\"${PROJECT_VERSION}\"")
qt_add_resources(irscope_app icons BASE ${PROJECT_SOURCE_DIR}/resources
  FILES ${PROJECT_SOURCE_DIR}/resources/icons/irscope.svg)

# The welcome page finds the samples where an installation has them.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/irscope)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/samples ${PROJECT_BINARY_DIR}/share/irscope/samples SYMBOLIC)

add_executable(irscope ${program_sources})
target_link_libraries(irscope PRIVATE irscope_cli irscope_app)
