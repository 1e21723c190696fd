#include "core/session/toolchain_list.h"

#include "core/runtime/vendor/environment.h"
#include "core/support/error.h"

namespace irscope {
namespace {

const vendor::Kit& kitToInstall(const std::string& name) {
  const vendor::Kit* kit = vendor::findKit(toolchainNamed(name).name);
  if (kit == nullptr)
    fail("the toolchain ", name, " comes with irscope, so there is nothing to install");
  return *kit;
}

}  // namespace

std::vector<ToolchainStatus> listToolchains(const std::string& python, const Progress& progress) {
  std::vector<ToolchainStatus> list;
  for (const Toolchain& toolchain : toolchains()) {
    ToolchainStatus& status = list.emplace_back(&toolchain);
    if (const vendor::Kit* kit = vendor::findKit(toolchain.name))
      status.home = vendor::ownEnvironmentOf(*kit);
    try {
      status.version = toolchain.version({toolchain.name, python}, progress);
    } catch (const Error& error) {
      status.problem = error.what();
    }
  }
  return list;
}

std::string describeInstallation(const std::string& name) {
  const vendor::Kit& kit = kitToInstall(name);
  return cat("pip will fetch ", kit.package, " and what it needs into ",
             vendor::ownEnvironmentOf(kit), ". Its licence: ", kit.licence, '.');
}

ToolchainStatus installToolchain(const std::string& name, const std::string& python,
                                 const Progress& progress) {
  const vendor::Kit& kit = kitToInstall(name);
  return {&toolchainNamed(name),
          vendor::install(kit, python, progress).version,
          {},
          vendor::ownEnvironmentOf(kit)};
}

}  // namespace irscope
