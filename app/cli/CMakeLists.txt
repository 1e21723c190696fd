find_package(absl CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(irscope ${sources})
compile_by_folder(irscope)
target_link_libraries(irscope
  PRIVATE irscope_session irscope_allocator absl::strings CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(irscope irscope_app)
