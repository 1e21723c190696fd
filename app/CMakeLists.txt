add_subdirectory(cli)

# The window and its wiring, apart from main() so that tests can drive it.
add_library(irscope_app INTERFACE)
target_link_libraries(irscope_app INTERFACE irscope_views)

add_executable(irscope main.cpp)
target_link_libraries(irscope PRIVATE irscope_cli irscope_app)
