find_package(absl CONFIG REQUIRED)
find_package(flatbuffers CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)

add_subdirectory(codegen/llvm)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/codegen/llvm/")
embed_toml(targets core/compiler/partition/builtin_profiles.h builtinProfiles)
add_layer(irscope_compiler ${sources})
# Comparisons spend their time in these loops, which only -O3 vectorises.
file(GLOB hot ir/tensor.cpp ops/multiply_add.cpp)
set_source_files_properties(${hot} PROPERTIES
  COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(irscope_compiler
  PUBLIC irscope_llvm irscope_platform
  PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf
          absl::flat_hash_map absl::flat_hash_set flatbuffers::flatbuffers
          nlohmann_json::nlohmann_json)
precompile_common_headers(irscope_compiler)
