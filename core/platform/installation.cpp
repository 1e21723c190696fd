#include "core/platform/installation.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "core/support/error.h"

namespace irscope {
namespace {

std::filesystem::path prefix() {
  static const char anchor = 0;
  Dl_info library{};
  if (::dladdr(&anchor, &library) == 0) fail("cannot tell where irscope is installed");
  return std::filesystem::canonical(library.dli_fname).parent_path().parent_path();
}

}  // namespace

std::string workerPath(std::string_view name) { return prefix() / "libexec" / "irscope" / name; }

std::string programPath() { return prefix() / "bin" / "irscope"; }

std::string dataPath(std::string_view name) { return prefix() / "share" / "irscope" / name; }

std::string userDataFolder() {
  if (const char* data = std::getenv("XDG_DATA_HOME"); data != nullptr && *data == '/')
    return cat(data, "/irscope");
  const char* home = std::getenv("HOME");
  if (home == nullptr) fail("neither XDG_DATA_HOME nor HOME is set");
  return cat(home, "/.local/share/irscope");
}

const void* loadSymbol(std::string_view library, const char* symbol) {
  void* loaded = ::dlopen((prefix() / "lib" / library).c_str(), RTLD_LAZY | RTLD_GLOBAL);
  const void* address = loaded ? ::dlsym(loaded, symbol) : nullptr;
  if (!address) fail(::dlerror());
  return address;
}

}  // namespace irscope
