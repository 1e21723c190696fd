find_library(ICONV iconv REQUIRED)
find_package(libzip CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp platform/*.cpp)
add_layer(irscope_platform ${sources})
target_link_libraries(irscope_platform
  PRIVATE libzip::zip tomlplusplus::tomlplusplus Threads::Threads ZLIB::ZLIB ${ICONV} ${CMAKE_DL_LIBS})

add_subdirectory(compiler)
add_subdirectory(runtime)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS toolchains/*.cpp session/*.cpp)
embed_toml(pipelines core/toolchains/builtin/pipeline_file.h builtinPipelines)
add_layer(irscope_session ${sources})
target_link_libraries(irscope_session PUBLIC irscope_runtime PRIVATE nlohmann_json::nlohmann_json)
