find_package(absl CONFIG REQUIRED)
find_package(mimalloc CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

add_subdirectory(codegen/llvm)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/codegen/llvm/")
include(${PROJECT_SOURCE_DIR}/cmake/EmbedToml.cmake)
embed_toml(targets core/compiler/partition/builtin_profiles.h builtinProfiles)
embed_toml(pipelines core/compiler/passes/pipeline_file.h builtinPipelines)
add_library(irscope_compiler SHARED ${sources})
# Comparisons spend their time in these loops, which only -O3 vectorises.
file(GLOB hot ir/tensor.cpp ops/multiply_add.cpp)
set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS -O3)
target_link_libraries(irscope_compiler
  PUBLIC irscope_llvm
  PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf tomlplusplus::tomlplusplus
          absl::flat_hash_map absl::flat_hash_set mimalloc ZLIB::ZLIB ${CMAKE_DL_LIBS})
