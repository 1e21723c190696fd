cmake_minimum_required(VERSION 3.28)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

project(irscope VERSION 0.1.0 LANGUAGES C CXX) # LLVM's package needs C.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The layers are shared libraries, so an edit relinks one of them and none of the tests. The build
# tree is laid out like an installation: the workers are found relative to the libraries.
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(IRSCOPE_WORKER_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/irscope)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition)
# By default GCC collects its garbage from 128 MB on, which is a fifth of a folder's compile time.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1048576>)
# Files come from strangers: an index out of range must stop the program, not corrupt it.
add_compile_definitions(_GLIBCXX_ASSERTIONS IRSCOPE_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})

find_package(Qt6 REQUIRED COMPONENTS Widgets Test)

include(cmake/EmbedToml.cmake)
include(cmake/Layers.cmake)
add_subdirectory(core)
add_subdirectory(views)
add_subdirectory(app)
include(cmake/Install.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
