# Compiles the TOML files of `directory` into the program, so the built-in targets need no lookup.
function(embed_profiles directory output)
  file(GLOB profiles CONFIGURE_DEPENDS ${directory}/*.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
  set(entries "")
  foreach(profile IN LISTS profiles)
    cmake_path(GET profile STEM name)
    file(READ ${profile} text)
    string(APPEND entries "    {\"${name}\", R\"toml(${text})toml\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "core/compiler/partition/builtin_profiles.h"

const std::vector<irscope::BuiltinProfile>& irscope::builtinProfiles() {
  static const std::vector<BuiltinProfile> profiles{
@entries@  };
  return profiles;
}
]])
endfunction()
