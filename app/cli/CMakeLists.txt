find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(irscope ${sources})
target_link_libraries(irscope
  PRIVATE irscope_runtime CLI11::CLI11 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_compile_definitions(irscope PRIVATE IRSCOPE_VERSION="${PROJECT_VERSION}")
add_dependencies(irscope irscope_app)
