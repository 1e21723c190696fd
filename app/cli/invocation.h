#pragma once

#include "app/cli/common_arguments.h"

namespace irscope::cli {

/// One command line: that of a subcommand, or without one that of the window.
struct Invocation {
  /// Null for the window.
  const CommandEntry* entry = nullptr;
  std::unique_ptr<Command> command;
  CommonArguments common;
  std::string jsonFile;

  /// Of the subcommand of that name, else of the window.
  explicit Invocation(std::string_view name);

  void declare(Flags& flags);
  /// Takes the words after the subcommand's name. False if help or the version was asked for, and
  /// printed. Throws an `Error` for bad usage.
  bool parse(std::vector<std::string> words);
};

struct DeclaredFlag {
  /// With its dashes. One that has two names is listed under each.
  std::string name;
  std::string help;
  bool takesValue = true;
};

/// The flags that an `Invocation` of that name takes.
std::vector<DeclaredFlag> flagsOf(std::string_view name);

}  // namespace irscope::cli
