# Tests spend their time in the libraries, and compile twice as fast like this.
add_compile_options(-O0)
# Programs and libraries get the same flag, so that they can share precompiled headers.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
add_compile_options(-fPIC)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(irscope_test_support SHARED ${support})
compile_by_folder(irscope_test_support)
target_link_libraries(irscope_test_support PUBLIC irscope_session Qt6::Test)

find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import onnx; print(onnx.__path__[0], end='')"
  OUTPUT_VARIABLE onnx_package COMMAND_ERROR_IS_FATAL ANY)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";BINARY_DIR=\"${PROJECT_BINARY_DIR}\";ONNX_PACKAGE=\"${onnx_package}\"")

# Holds the precompiled headers of the tests of a layer.
function(add_test_headers layer)
  file(CONFIGURE OUTPUT ${layer}_headers.cpp CONTENT "")
  add_library(${layer}_test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${layer}_headers.cpp)
  target_link_libraries(${layer}_test_headers PRIVATE irscope_test_support ${layer})
  precompile_common_headers(${layer}_test_headers <QTest> ${ARGN})
endfunction()

function(build_as_test target layer)
  target_link_libraries(${target} PUBLIC irscope_test_support ${layer})
  target_precompile_headers(${target} REUSE_FROM ${layer}_test_headers)
endfunction()

# A test links the sources that are no tests in its own folder, and in those above it.
function(link_helpers test directory layer)
  while(NOT directory STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    file(GLOB helpers CONFIGURE_DEPENDS ${directory}/*.cpp)
    list(FILTER helpers EXCLUDE REGEX "_test\\.cpp$")
    file(RELATIVE_PATH library ${CMAKE_CURRENT_SOURCE_DIR} ${directory})
    string(MAKE_C_IDENTIFIER "helpers_${library}" library)
    if(helpers AND NOT TARGET ${library})
      add_library(${library} STATIC ${helpers})
      build_as_test(${library} ${layer})
    endif()
    if(helpers)
      target_link_libraries(${test} PRIVATE ${library})
    endif()
    cmake_path(GET directory PARENT_PATH directory)
  endwhile()
endfunction()

# Each `NAME_test.cpp` is a QtTest program that links `layer`.
function(add_tests folder layer)
  file(GLOB_RECURSE tests CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  foreach(source IN LISTS tests)
    cmake_path(GET source STEM name)
    cmake_path(GET source PARENT_PATH directory)
    add_executable(${name} ${source})
    build_as_test(${name} ${layer})
    link_helpers(${name} ${directory} ${layer})
    set_target_properties(${name} PROPERTIES
      AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    if(folder STREQUAL "app")
      add_dependencies(${name} irscope)
    endif()
    add_test(NAME ${name} COMMAND ${name})
    # Some tests ask for more memory than there is, and expect an error. Under the sanitisers, one
    # test function outlasts QtTest's usual five minutes.
    set_tests_properties(${name} PROPERTIES TIMEOUT 1800
      ENVIRONMENT "QT_QPA_PLATFORM=offscreen;ASAN_OPTIONS=allocator_may_return_null=1;QTEST_FUNCTION_TIMEOUT=1800000")
  endforeach()
endfunction()

add_test_headers(irscope_session ${PROJECT_SOURCE_DIR}/tests/support/runs.h)
add_test_headers(irscope_app ${IRSCOPE_WIDGET_HEADERS})
add_tests(core irscope_session)
add_tests(views irscope_app)
add_tests(app irscope_app)
add_tests(fuzz irscope_app)
foreach(group own corpus)
  add_test(NAME mutants_${group}_test COMMAND ${Python_EXECUTABLE} -B
    ${CMAKE_CURRENT_SOURCE_DIR}/mutation/test_mutants.py $<TARGET_FILE:irscope> ${group})
  set_tests_properties(mutants_${group}_test PROPERTIES TIMEOUT 1800 SKIP_RETURN_CODE 77)
endforeach()
# Each of these is given the program: `app/cli/test_check.py` is `check_cli_test`.
file(GLOB scripts CONFIGURE_DEPENDS app/cli/test_*.py python/test_*.py scripts/test_tutorials.py)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE ".*/([a-z]+)/test_([a-z_]+)\\.py" "\\2_\\1_test" name ${script})
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -B ${script} $<TARGET_FILE:irscope>)
  set_tests_properties(${name} PROPERTIES TIMEOUT 1800 SKIP_RETURN_CODE 77)
endforeach()
add_test(NAME layer_kernels_avx2_test COMMAND layer_kernels_test)
set_tests_properties(layer_kernels_avx2_test PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=AVX2)
add_test(NAME includes_test COMMAND ${Python_EXECUTABLE} -B
  ${CMAKE_CURRENT_SOURCE_DIR}/scripts/test_includes.py)
add_subdirectory(fuzz)
add_subdirectory(bench/probes)
