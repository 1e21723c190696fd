# Compiles the TOML files of resources/`folder` into the program, so that they need no lookup.
# `getter`, which `header` declares, lists them. The source is added to the list `sources`.
function(embed_toml folder header getter)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/${folder}/*.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    file(READ ${file} text)
    string(APPEND entries "    {\"${name}\", R\"toml(${text})toml\"},\n")
  endforeach()
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${folder}.cpp)
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "@header@"

const std::vector<irscope::BuiltinProfile>& irscope::@getter@() {
  static const std::vector<BuiltinProfile> files{
@entries@  };
  return files;
}
]])
  set(sources ${sources} ${output} PARENT_SCOPE)
endfunction()
