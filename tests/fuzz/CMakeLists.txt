find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)

option(IRSCOPE_FUZZ_COVERAGE "Let the fuzzer see which branches the libraries take" OFF)

add_library(irscope_coverage SHARED driver/coverage.cpp)
target_compile_options(irscope_coverage PRIVATE -O2)
if(IRSCOPE_FUZZ_COVERAGE)
  foreach(library irscope_compiler irscope_runtime)
    target_compile_options(${library} PRIVATE -fsanitize-coverage=trace-pc)
    target_link_libraries(${library} PRIVATE irscope_coverage)
  endforeach()
  set_source_files_properties(${PROJECT_SOURCE_DIR}/app/document/workspace.cpp
    TARGET_DIRECTORY irscope_app PROPERTIES COMPILE_OPTIONS -fsanitize-coverage=trace-pc)
  target_link_libraries(irscope_app PRIVATE irscope_coverage)
endif()

target_link_libraries(helpers_fuzz PRIVATE ONNX::onnx_proto protobuf::libprotobuf)

add_executable(irscope-fuzz driver/main.cpp)
target_link_libraries(irscope-fuzz PRIVATE helpers_fuzz irscope_coverage)
set_target_properties(irscope-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
