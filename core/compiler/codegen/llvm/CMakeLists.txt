find_package(LLVM CONFIG REQUIRED)

# Only the parts of LLVM that we use, linked in: the whole shared library takes 25 MB of memory to
# load, and as much again to run. It is a library of its own because it is slow to link, but is
# otherwise a part of irscope_compiler, whose functions it calls.
llvm_map_components_to_libnames(llvm_parts OrcJIT ${LLVM_NATIVE_ARCH}CodeGen ScalarOpts)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_layer(irscope_llvm ${sources})
target_include_directories(irscope_llvm SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(irscope_llvm PRIVATE ${llvm_parts})
target_link_options(irscope_llvm PRIVATE LINKER:--gc-sections,--exclude-libs=ALL)
