#include "core/compiler/passes/framework/fix_pass.h"

#include <algorithm>
#include <array>

#include "core/compiler/ops/channels_last.h"
#include "core/support/error.h"

namespace irscope {
namespace {

std::vector<FixPass (*)()>& fixMakers() {
  static std::vector<FixPass (*)()> makers;
  return makers;
}

}  // namespace

std::string_view nameOf(Fidelity fidelity) {
  constexpr std::array kNames{"exact", "approximate", "other outputs", "other sizes"};
  return kNames.at(static_cast<size_t>(fidelity));
}

FixRegistration::FixRegistration(FixPass (*make)()) noexcept { fixMakers().push_back(make); }

bool FixPass::removes(const Node& node) const {
  return std::ranges::count(removedKinds, standardKind(node)) > 0;
}

const std::vector<FixPass>& fixPasses() {
  static const std::vector<FixPass> fixes = [] {
    std::vector<FixPass> made;
    for (const auto make : fixMakers()) {
      made.push_back(make());
      made.back().pass.name = "fix:" + made.back().id;
    }
    std::ranges::sort(made, {}, [](const FixPass& fix) { return std::tie(fix.rank, fix.id); });
    return made;
  }();
  return fixes;
}

const FixPass& fixPassNamed(const std::string& id) {
  const auto found = std::ranges::find(fixPasses(), id, &FixPass::id);
  if (found == fixPasses().end())
    fail("there is no fix '", id, "'; the fixes that rewrite the graph are: ",
         join(fixPasses(), ", ", [](const FixPass& fix) { return fix.id; }));
  return *found;
}

}  // namespace irscope
