find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)

option(IRSCOPE_LIBFUZZER "Link irscope-fuzz with libFuzzer, which needs Clang" OFF)

target_link_libraries(helpers_fuzz PRIVATE ONNX::onnx_proto protobuf::libprotobuf)

# Every build compiles it, so that it is linted and stays in step.
add_library(irscope_fuzz_entry OBJECT driver/entry.cpp)

if(IRSCOPE_LIBFUZZER)
  file(GLOB helpers CONFIGURE_DEPENDS *.cpp)
  list(FILTER helpers EXCLUDE REGEX "_test\\.cpp$")
  add_executable(irscope-fuzz ${helpers})
  target_link_libraries(irscope-fuzz PRIVATE
    irscope_fuzz_entry irscope_test_support Qt6::Widgets ONNX::onnx_proto protobuf::libprotobuf)
  target_link_options(irscope-fuzz PRIVATE -fsanitize=fuzzer)
  set_target_properties(irscope-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
