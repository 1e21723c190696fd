find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

# An object library: commands register themselves, and an archive would drop them.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(irscope_cli OBJECT ${sources})
target_link_libraries(irscope_cli
  PUBLIC irscope_runtime
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(irscope_cli PRIVATE IRSCOPE_VERSION="${PROJECT_VERSION}")
