#include "core/session/toolchain_list.h"

#include "core/support/error.h"

namespace irscope {

std::vector<ToolchainStatus> listToolchains(const std::string& python, const Progress& progress) {
  std::vector<ToolchainStatus> list;
  for (const Toolchain& toolchain : toolchains()) {
    ToolchainStatus& status = list.emplace_back(&toolchain);
    try {
      status.version = toolchain.version({toolchain.name, python}, progress);
    } catch (const Error& error) {
      status.problem = error.what();
    }
  }
  return list;
}

}  // namespace irscope
