find_package(absl CONFIG REQUIRED)
find_package(dnnl CONFIG REQUIRED)
find_package(libjpeg-turbo CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(onnxruntime CONFIG REQUIRED)
find_package(PNG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# ONNX Runtime can crash on a real model, so only this program links it.
add_executable(irscope-ort ort/worker/main.cpp)
target_link_libraries(irscope-ort PRIVATE irscope_platform onnxruntime::onnxruntime)
# The package's target names a folder below the one that its headers count on.
target_include_directories(irscope-ort SYSTEM PRIVATE ${onnxruntime_DIR}/../../../include)
set_target_properties(irscope-ort PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${IRSCOPE_WORKER_DIRECTORY})
configure_file(ort/worker/ort_driver.py ${IRSCOPE_WORKER_DIRECTORY}/ort_driver.py COPYONLY)
file(GLOB drivers CONFIGURE_DEPENDS vendor/drivers/*.py)
foreach(driver IN LISTS drivers)
  configure_file(${driver} ${IRSCOPE_WORKER_DIRECTORY}/ COPYONLY)
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/ort/worker/")
add_layer(irscope_runtime ${sources})
# Comparisons spend their time in these loops, which only -O3 vectorises.
file(GLOB hot judge/estimate.cpp judge/rounding.cpp)
set_source_files_properties(${hot} PROPERTIES
  COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(compiled/vector_kernels.cpp compiled/integer_product.cpp
  compiled/integer_convolution.cpp
  compiled/byte_product.cpp compiled/decoder_kernels.cpp accuracy/requantise.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-ffp-contract=fast;-fno-trapping-math" SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(irscope_runtime
  PUBLIC irscope_compiler
  PRIVATE absl::strings DNNL::dnnl OpenMP::OpenMP_CXX PNG::PNG
    libjpeg-turbo::turbojpeg nlohmann_json::nlohmann_json)
add_dependencies(irscope_runtime irscope-ort)
precompile_common_headers(irscope_runtime ${PROJECT_SOURCE_DIR}/core/runtime/engine.h)
if(IRSCOPE_LIBFUZZER) # That build is Clang's, and the environment has only GCC's omp.h.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=include
    OUTPUT_VARIABLE gcc_headers OUTPUT_STRIP_TRAILING_WHITESPACE)
  target_compile_options(irscope_runtime PRIVATE -idirafter${gcc_headers})
endif()
