#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace irscope {

struct TargetRules;

/// How a profile did against the real compiler.
struct ProfileScore {
  std::string against;
  int64_t models = 0;
  int64_t ops = 0;
  int64_t alike = 0;

  double share() const { return static_cast<double>(alike) / static_cast<double>(ops); }
  /// Rounded down to a thousandth, so that only a perfect score reads as 100%.
  double shareShown() const {
    return std::floor(static_cast<double>(alike) * 1000 / static_cast<double>(ops)) / 1000;
  }
};

/// What an accelerator's toolchain accepts, read from a TOML profile. See docs/targets.md.
struct Target {
  std::string name;
  std::string title;
  std::string toolchain;
  std::string version;
  std::string source;
  std::shared_ptr<const TargetRules> rules;
  /// Empty if it has never been checked.
  std::optional<ProfileScore> score;

  /// Whether its toolchain is given the model as it was written, and not what our passes leave.
  bool takesModelAsWritten() const;
  /// Whether it has rules for the ops of that dialect, so that it judges such a file as it is.
  bool namesOpsOf(const std::string& dialect) const;
  /// Whether its ops take no floats.
  bool isIntegerOnly() const;
  /// A clause: how it scored, or that it has never been checked.
  std::string standing() const;
};

using TargetPtr = std::shared_ptr<const Target>;

/// A name from `builtinProfiles`, or a file. A bad profile's `Error` has its line and key.
TargetPtr loadTarget(const std::string& nameOrPath);
/// `path` is for messages.
TargetPtr parseTarget(std::string_view toml, const std::string& path);

}  // namespace irscope
