#pragma once

#include <string>
#include <string_view>

// Where the parts of irscope are, in a build tree or an installation.
namespace irscope {

/// Of a worker such as "irscope-layout", or of a toolchain's driver script.
std::string workerPath(std::string_view name);

/// Of the program itself.
std::string programPath();

/// Of a file or folder that comes with the program, such as "samples".
std::string dataPath(std::string_view name);

/// Where irscope keeps what the user has had it install.
std::string userDataFolder();

/// Loads one of our libraries, and gives the address of a symbol in it. Throws an `Error` with the
/// loader's reason.
const void* loadSymbol(std::string_view library, const char* symbol);

}  // namespace irscope
