#include <CLI/CLI.hpp>

#include <algorithm>
#include <iostream>

#include "app/cli/common_arguments.h"
#include "app/cli/desktop.h"
#include "core/platform/files.h"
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
    app_.add_option(name, values, help)->allow_extra_args(false);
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

/// False if help or the version was asked for, and printed.
bool parse(CLI::App& app, int argc, char** argv, const std::string& helpFooter = {}) {
  try {
    app.parse(argc, argv);
    return true;
  } catch (const CLI::CallForHelp&) {
    std::cout << app.help() << helpFooter;
  } catch (const CLI::CallForVersion& version) {
    std::cout << version.what() << '\n';
  } catch (const CLI::ParseError& error) {
    fail(error.what(), "; see ", app.get_name(), " --help");
  }
  return false;
}

Exit runCommand(const CommandEntry& entry, int argc, char** argv) {
  CLI::App app(entry.summary, "irscope " + entry.name);
  AppFlags flags(app);
  CommonArguments common;
  const auto command = entry.create();
  command->declare(flags);
  if (command->takesFiles()) {
    app.add_option("FILE", common.request.files,
                   "A model, a dump, a folder of dumps, or a workspace")
        ->required();
    common.declare(flags);
  } else {
    flags.add("--python", common.request.options.toolchain.python, "The interpreter to ask");
  }
  flags.add("--json", common.request.json, "Print JSON instead of a report");
  if (!parse(app, argc, argv)) return Exit::Fine;
  if (!common.request.options.reports.empty() && !command->showsPlacement())
    std::cerr << "irscope: --report changes nothing here, as " << entry.name
              << " does not show where ops run\n";
  exitOnCuts(static_cast<int>(Exit::BadInput));
  return command->run(common.resolve());
}

Exit runWindow(int argc, char** argv) {
  CLI::App app("A debugger for ML compilation. Without a subcommand, it opens the window.",
               "irscope");
  AppFlags flags(app);
  CommonArguments common;
  app.add_option("FILE", common.request.files,
                 "A model, a dump, a folder of dumps, or a workspace");
  app.set_version_flag("--version", "irscope " IRSCOPE_VERSION);
  common.declare(flags);
  if (!parse(app, argc, argv, commandList())) return Exit::Fine;

  const std::vector<std::string>& files = common.request.files;
  if (!files.empty() && files[0].find_first_of("./") == std::string::npos && !pathExists(files[0]))
    fail('\'', files[0], "' is neither a subcommand nor a file; see irscope --help");
  // The window reads a workspace itself, as it can ask about the programs that one names.
  const bool isWorkspace = files.size() == 1 && files[0].ends_with(kWorkspaceSuffix);
  desktop().openWindow(isWorkspace ? common.request : common.resolve());
  return Exit::Fine;
}

Exit dispatch(int argc, char** argv) {
  for (const CommandEntry& entry : commandRegistry())
    if (argc > 1 && entry.name == argv[1]) return runCommand(entry, argc - 1, argv + 1);
  return runWindow(argc, argv);
}

int runCommandLine(int argc, char** argv) {
  try {
    const Exit status = dispatch(argc, argv);
    if (!std::cout.flush()) fail("cannot write the report to stdout");
    return static_cast<int>(status);
  } catch (const std::bad_alloc&) {
    std::cerr << "irscope: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "irscope: " << error.what() << '\n';
  }
  return static_cast<int>(Exit::BadInput);
}

}  // namespace
}  // namespace irscope::cli

int main(int argc, char** argv) { return irscope::cli::runCommandLine(argc, argv); }
