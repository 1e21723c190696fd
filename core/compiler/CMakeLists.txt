find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

include(${PROJECT_SOURCE_DIR}/cmake/EmbedProfiles.cmake)
embed_profiles(${PROJECT_SOURCE_DIR}/resources/targets ${CMAKE_CURRENT_BINARY_DIR}/profiles.cpp)

add_subdirectory(codegen/llvm)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/codegen/llvm/")
add_library(irscope_compiler SHARED ${sources} ${CMAKE_CURRENT_BINARY_DIR}/profiles.cpp)
target_link_libraries(irscope_compiler
  PUBLIC irscope_llvm
  PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf tomlplusplus::tomlplusplus
          ZLIB::ZLIB ${CMAKE_DL_LIBS})
