# Tests spend their time in the libraries, and compile twice as fast like this.
add_compile_options(-O0)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(irscope_test_support SHARED ${support})
target_link_libraries(irscope_test_support PUBLIC irscope_compiler Qt6::Test)

find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import onnx; print(onnx.__path__[0], end='')"
  OUTPUT_VARIABLE onnx_package COMMAND_ERROR_IS_FATAL ANY)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";BINARY_DIR=\"${PROJECT_BINARY_DIR}\";ONNX_PACKAGE=\"${onnx_package}\"")

# Each `NAME_test.cpp` is a QtTest program. It links `layer`, and the other sources of its folder.
function(add_tests folder layer)
  file(GLOB_RECURSE tests CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  foreach(source IN LISTS tests)
    cmake_path(GET source STEM name)
    cmake_path(GET source PARENT_PATH directory)
    file(GLOB helpers CONFIGURE_DEPENDS ${directory}/*.cpp)
    list(FILTER helpers EXCLUDE REGEX "_test\\.cpp$")
    add_executable(${name} ${source})
    if(helpers)
      file(RELATIVE_PATH library ${CMAKE_CURRENT_SOURCE_DIR} ${directory})
      string(MAKE_C_IDENTIFIER "helpers_${library}" library)
      if(NOT TARGET ${library})
        add_library(${library} STATIC ${helpers})
        target_link_libraries(${library} PUBLIC irscope_test_support ${layer})
      endif()
      target_link_libraries(${name} PRIVATE ${library})
    endif()
    target_link_libraries(${name} PRIVATE irscope_test_support ${layer})
    set_target_properties(${name} PROPERTIES
      AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    if(folder STREQUAL "app")
      add_dependencies(${name} irscope)
    endif()
    add_test(NAME ${name} COMMAND ${name})
    # Some tests ask for more memory than there is, and expect an error.
    set_tests_properties(${name} PROPERTIES TIMEOUT 1800
      ENVIRONMENT "QT_QPA_PLATFORM=offscreen;ASAN_OPTIONS=allocator_may_return_null=1")
  endforeach()
endfunction()

add_tests(compiler irscope_compiler)
add_tests(runtime irscope_runtime)
add_tests(views irscope_views)
add_tests(app irscope_app)
add_tests(fuzz irscope_app)
foreach(group own corpus)
  add_test(NAME mutants_${group}_test COMMAND ${Python_EXECUTABLE} -B
    ${CMAKE_CURRENT_SOURCE_DIR}/mutation/test_mutants.py $<TARGET_FILE:irscope> ${group})
  set_tests_properties(mutants_${group}_test PROPERTIES TIMEOUT 1800 SKIP_RETURN_CODE 77)
endforeach()
add_subdirectory(fuzz)
add_subdirectory(bench/probes)
