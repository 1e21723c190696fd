#include <CLI/CLI.hpp>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <iostream>

#include "app/cli/desktop.h"
#include "core/compiler/passes/pipeline_file.h"
#include "core/compiler/support/error.h"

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

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  for (size_t begin = 0; begin <= text.size() && !text.empty();) {
    const size_t end = std::min(text.find_first_of(separators, begin), text.size());
    parts.emplace_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return parts;
}

/// Reads NAME=1x3x64. The name may hold any character, `=` too.
std::pair<std::string, Shape> parsePin(const char* flag, const std::string& text,
                                       const char* example) {
  const size_t equals = text.rfind('=');
  bool valid = equals != std::string::npos && equals > 0;
  Shape sizes;
  for (const std::string& part : split(valid ? text.substr(equals + 1) : "", "x,")) {
    const auto parsed =
        std::from_chars(part.data(), part.data() + part.size(), sizes.emplace_back());
    valid &=
        parsed.ec == std::errc() && parsed.ptr == part.data() + part.size() && sizes.back() >= 0;
  }
  if (!valid) fail(flag, " '", text, "': write it like ", example);
  return {text.substr(0, equals), sizes};
}

/// The options of every command, as typed.
struct CommonArguments {
  Request request;
  std::vector<std::string> dims;
  std::vector<std::string> shapes;
  std::vector<std::string> skipped;
  std::vector<std::string> passes;
  std::string target;
  std::string pipeline;
  std::string layout;
  std::string precision;
  std::vector<std::string> kept;

  void declare(Flags& flags) {
    const auto profileName = [](const BuiltinProfile& profile) { return profile.name; };
    flags.add("--stage", request.stage, "A stage, by index or name");
    flags.add("--dim", dims, "Pin a symbolic dimension: NAME=N");
    flags.add("--shape", shapes, "Pin an input's whole shape: INPUT=1x3x64x64");
    flags.add("--allow-outside-data", request.options.allowsOutsideData,
              "Read external weights that lie outside the model's folder");
    flags.add("--skip-pass", skipped, "Switch a pass off");
    flags.add("--passes", passes, "Run these passes instead of the default ones: a,b,c");
    flags.add("--pipeline", pipeline,
              "A TOML pipeline, or one of: " + join(builtinPipelines(), ", ", profileName));
    flags.add("--layout", layout, "nhwc switches convert-layout on");
    flags.add("--precision", precision, "fp16 or bf16 switches mixed-precision on");
    flags.add("--keep-fp32", kept, "An op or a node that mixed-precision is to leave alone");
    flags.add("--target", target,
              "A TOML profile, or one of: " + join(builtinProfiles(), ", ", profileName));
  }

  Request resolve() const {
    Request resolved = request;
    PipelineOptions& options = resolved.options;
    if (!pipeline.empty()) options = loadPipeline(pipeline, options);
    if (!layout.empty()) options.channelsLast = parseChannelsLast(layout);
    if (!precision.empty()) options.precision = parsePrecision(precision);
    for (const std::string& name : split(join(kept, ","), ",")) options.keptInF32.insert(name);
    for (const std::string& text : dims) {
      const auto [name, sizes] = parsePin("--dim", text, "batch=1");
      if (sizes.size() != 1) fail("--dim '", text, "': give one size, like batch=1");
      options.pins.dims[name] = sizes.front();
    }
    for (const std::string& text : shapes) {
      const auto [name, sizes] = parsePin("--shape", text, "images=1x3x64x64");
      options.pins.shapes[name] = sizes;
    }
    for (const std::string& name : split(join(skipped, ","), ",")) options.skipped.insert(name);
    if (!passes.empty()) options.passes = split(join(passes, ","), ",");
    if (!target.empty()) options.target = loadTarget(target);
    return resolved;
  }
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
  app.add_option("FILE", common.request.files, "A model, a dump, or a folder of dumps")->required();
  command->declare(flags);
  common.declare(flags);
  flags.add("--json", common.request.json, "Print JSON instead of a report");
  return parse(app, argc, argv) ? command->run(common.resolve()) : Exit::Fine;
}

Exit runWindow(int argc, char** argv) {
  CLI::App app("A debugger for ML compilation. Without a subcommand, it opens the window.",
               "irscope");
  AppFlags flags(app);
  CommonArguments common;
  app.add_option("FILE", common.request.files, "A model, a dump, or a folder of dumps");
  app.set_version_flag("--version", "irscope " IRSCOPE_VERSION);
  common.declare(flags);
  if (!parse(app, argc, argv, commandList())) return Exit::Fine;

  const std::vector<std::string>& files = common.request.files;
  if (!files.empty() && files[0].find_first_of("./") == std::string::npos &&
      !std::filesystem::exists(files[0]))
    fail('\'', files[0], "' is neither a subcommand nor a file; see irscope --help");
  desktop().openWindow(common.resolve());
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
