#pragma once

#include <memory>
#include <string>

namespace irscope {

struct TargetRules;

/// What an accelerator's toolchain accepts, read from a TOML profile. See docs/targets.md.
struct Target {
  std::string name;
  std::string title;
  std::string toolchain;
  std::string version;
  std::string source;
  std::shared_ptr<const TargetRules> rules;
};

using TargetPtr = std::shared_ptr<const Target>;

/// A name from `builtinProfiles`, or a file. A bad profile's `Error` has its line and key.
TargetPtr loadTarget(const std::string& nameOrPath);
/// `path` is for messages.
TargetPtr parseTarget(std::string_view toml, const std::string& path);

}  // namespace irscope
