#include "app/cli/invocation.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <iostream>

#include "core/support/error.h"

namespace irscope::cli {
namespace {

class AppFlags final : public Flags {
 public:
  explicit AppFlags(CLI::App& app) : app_(app) {}

  void add(const std::string& name, bool& value, const std::string& help) override {
    app_.add_flag(name, value, help);
  }
  void add(const std::string& name, std::string& value, const std::string& help) override {
    app_.add_option(name, value, help);
  }
  void add(const std::string& name, std::vector<std::string>& values,
           const std::string& help) override {
    app_.add_option(name, values, help)->allow_extra_args(!name.starts_with('-'));
  }
  void add(const std::string& name, std::optional<int64_t>& value, int64_t least,
           const std::string& help) override {
    const auto store = [&value, name, least](int64_t given) {
      if (given < least) fail(name, " must be at least ", least, ", not ", given);
      value = given;
    };
    app_.add_option_function<int64_t>(name, store, help);
  }
  void add(const std::string& name, std::optional<double>& value,
           const std::string& help) override {
    app_.add_option_function<double>(name, [&value](double given) { value = given; }, help);
  }

 private:
  CLI::App& app_;
};

std::string commandList() {
  std::vector<CommandEntry> entries = commandRegistry();
  std::ranges::sort(entries, {}, &CommandEntry::name);
  std::string text = "\nSUBCOMMANDS (see irscope SUBCOMMAND --help):\n";
  for (CommandEntry& entry : entries) {
    entry.name.resize(12, ' ');
    text += cat("  ", entry.name, entry.summary, '\n');
  }
  return text;
}

}  // namespace

Invocation::Invocation(std::string_view name) {
  const auto found = std::ranges::find(commandRegistry(), name, &CommandEntry::name);
  if (found == commandRegistry().end()) return;
  entry = &*found;
  command = entry->create();
}

void Invocation::declare(Flags& flags) {
  if (command) command->declare(flags);
  if (!command || command->takesFiles()) common.declare(flags);
  if (!command) return;
  flags.add("--json", common.request.json, "Print JSON instead of a report");
  flags.add("--save-json", jsonFile, "Print the report, and write the JSON to this file");
}

bool Invocation::parse(std::vector<std::string> words) {
  CLI::App app(entry ? entry->summary
                     : "A debugger for ML compilation. Without a subcommand, it opens the window.",
               entry ? "irscope " + entry->name : "irscope");
  if (!command || command->takesFiles())
    app.add_option("FILE", common.request.files,
                   "A model, a dump, a folder of dumps, or a workspace")
        ->required(command != nullptr);
  if (!command) app.set_version_flag("--version", "irscope " IRSCOPE_VERSION);
  AppFlags flags(app);
  declare(flags);
  try {
    std::ranges::reverse(words);  // As CLI11 takes them.
    app.parse(words);
    return true;
  } catch (const CLI::CallForHelp&) {
    std::cout << app.help() << (command ? "" : commandList());
  } catch (const CLI::CallForVersion& version) {
    std::cout << version.what() << '\n';
  } catch (const CLI::ParseError& error) {
    fail(error.what(), "; see ", app.get_name(), " --help");
  }
  return false;
}

std::vector<DeclaredFlag> flagsOf(std::string_view name) {
  Invocation invocation(name);
  CLI::App app;
  AppFlags flags(app);
  invocation.declare(flags);
  std::vector<DeclaredFlag> declared;
  for (const CLI::Option* option : app.get_options()) {
    const bool takesValue = option->get_items_expected_max() > 0;
    for (const std::string& each : option->get_lnames())
      declared.push_back({"--" + each, option->get_description(), takesValue});
    for (const std::string& each : option->get_snames())
      declared.push_back({"-" + each, option->get_description(), takesValue});
  }
  return declared;
}

}  // namespace irscope::cli
