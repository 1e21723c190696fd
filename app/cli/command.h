#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/session/open.h"
#include "core/session/workspace.h"

namespace irscope::cli {

enum class Exit { Fine = 0, Finding = 1, BadInput = 2 };

/// Declares a command's own flags. It keeps CLI11, which is slow to compile, in one file.
class Flags {
 public:
  virtual ~Flags() = default;
  virtual void add(const std::string& name, bool& value, const std::string& help) = 0;
  virtual void add(const std::string& name, std::string& value, const std::string& help) = 0;
  /// Repeatable. Without dashes, it takes all the words that no flag does.
  virtual void add(const std::string& name, std::vector<std::string>& values,
                   const std::string& help) = 0;
  /// Values below `least` are refused.
  virtual void add(const std::string& name, std::optional<int64_t>& value, int64_t least,
                   const std::string& help) = 0;
  virtual void add(const std::string& name, std::optional<double>& value,
                   const std::string& help) = 0;
};

/// The files and the options that every command takes.
struct Request {
  std::vector<std::string> files;
  /// `--stage`; empty if not given.
  std::string stage;
  PipelineOptions options;
  /// What to write: the JSON, the report for people, or with `--save-json` both.
  bool json = false;
  bool text = true;
  /// Set if the first file was a workspace. `files` are then its own, and `options` began as its.
  std::optional<Workspace> workspace;
  /// Likewise of a second file, for a command that takes two.
  std::optional<PipelineOptions> otherOptions;

  /// For messages.
  std::string title() const { return files.empty() ? "the pasted text" : files.front(); }
  /// All the files as one timeline, with the fixes applied in order.
  TimelinePtr open(const std::vector<std::string>& fixes = {}) const;
  /// The stage that was asked for, else the timeline's default.
  size_t stageIn(const Timeline& timeline) const;
  /// The same, but by default the stage that the window would open on.
  size_t shownStageIn(const Timeline& timeline) const;
};

/// Prints `idleOptionsOf` on stderr.
void warnOfIdleOptions(const Timeline& timeline);
/// False, with a line on stderr, if a `--max-…` flag was given and `actual` exceeds it.
bool passesGate(std::string_view flag, const std::optional<int64_t>& limit, int64_t actual);

/// A subcommand. It prints its report on stdout, and throws an `Error` for bad input.
class Command {
 public:
  virtual ~Command() = default;
  /// One that does not has no use for the options of a model either.
  virtual bool takesFiles() const { return true; }
  /// Whether it shows where ops run, which is all that a report tells.
  virtual bool showsPlacement() const { return false; }
  virtual void declare(Flags& /*flags*/) {}
  virtual Exit run(const Request& request) = 0;
};

struct CommandEntry {
  std::string name;
  std::string summary;
  std::function<std::unique_ptr<Command>()> create;
};

std::vector<CommandEntry>& commandRegistry();

/// A command's file ends with `const Registration<ItsCommand> kItsCommand{"name", "summary"};`.
template <typename T>
struct Registration {
  Registration(const char* name, const char* summary) noexcept {
    commandRegistry().push_back({name, summary, [] { return std::make_unique<T>(); }});
  }
};

}  // namespace irscope::cli
