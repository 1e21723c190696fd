# What the benchmarks cannot see from outside the program. Each probe prints lines of NAME VALUE.
foreach(probe scale_probe window_probe)
  add_executable(${probe} ${probe}.cpp)
  target_link_libraries(${probe} PRIVATE irscope_app)
  set_target_properties(${probe} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()
