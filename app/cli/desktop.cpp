#include "app/cli/desktop.h"

#include "core/platform/installation.h"
#include "core/support/error.h"

namespace irscope::cli {

const Desktop& desktop() {
  return *static_cast<const Desktop*>(blaming("cannot load the window's library", [] {
    return loadSymbol("libirscope_app.so", "kIrscopeDesktop");
  }));
}

}  // namespace irscope::cli
