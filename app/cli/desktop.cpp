#include "app/cli/desktop.h"

#include <dlfcn.h>

#include <filesystem>

#include "core/compiler/support/error.h"

namespace irscope::cli {

const Desktop& desktop() {
  const auto path = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() /
                    "lib" / "libirscope_app.so";
  void* library = ::dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL);
  const void* entry = library ? ::dlsym(library, "kIrscopeDesktop") : nullptr;
  if (!entry) fail("cannot load the window's library: ", ::dlerror());
  return *static_cast<const Desktop*>(entry);
}

}  // namespace irscope::cli
