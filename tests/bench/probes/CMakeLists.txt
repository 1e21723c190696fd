# What the benchmarks cannot see from outside the program. Each probe prints lines of NAME VALUE.
foreach(probe scale_probe toolchain_probe window_probe)
  add_executable(${probe} ${probe}.cpp)
  target_link_libraries(${probe} PRIVATE irscope_app irscope_allocator)
  set_target_properties(${probe} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()

# It loads the peer's build of ONNX Runtime, and takes only the headers from ours.
add_executable(ort_probe ort_probe.cpp)
target_include_directories(ort_probe SYSTEM PRIVATE ${onnxruntime_DIR}/../../../include)
target_link_libraries(ort_probe PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(ort_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
