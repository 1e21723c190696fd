find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(LLVM CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

include(${PROJECT_SOURCE_DIR}/cmake/EmbedProfiles.cmake)
embed_profiles(${PROJECT_SOURCE_DIR}/resources/targets ${CMAKE_CURRENT_BINARY_DIR}/profiles.cpp)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(irscope_compiler SHARED ${sources} ${CMAKE_CURRENT_BINARY_DIR}/profiles.cpp)
target_include_directories(irscope_compiler SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(irscope_compiler
  PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf LLVM tomlplusplus::tomlplusplus
          ZLIB::ZLIB ${CMAKE_DL_LIBS})
