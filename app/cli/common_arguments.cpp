#include "app/cli/common_arguments.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <charconv>
#include <iostream>

#include "core/compiler/sizes/input_sizes.h"
#include "core/support/error.h"
#include "core/toolchains/builtin/pipeline_file.h"
#include "core/toolchains/toolchain.h"

namespace irscope::cli {
namespace {

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  if (text.empty()) return {};
  return absl::StrSplit(text, absl::ByAnyChar(separators));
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

std::pair<std::string, int64_t> parseDim(const char* flag, const std::string& text) {
  const auto [name, sizes] = parsePin(flag, text, "batch=1");
  if (sizes.size() != 1) fail(flag, " '", text, "': give one size, like batch=1");
  return {name, sizes.front()};
}

/// For one command line that serves many models.
void pinThosePresent(const std::vector<std::string>& dims, Request& request) {
  std::vector<std::string> symbols;
  if (!dims.empty() && !request.files.empty()) {
    PipelineOptions plain{.pins = {.signature = request.options.pins.signature}};
    plain.allowsOutsideData = request.options.allowsOutsideData;
    const ModulePtr file = requireStage(*openTimeline({request.files.front()}, plain), 0)->module;
    if (file->entry() != nullptr) symbols = inputSymbols(*file);
  }
  for (const std::string& text : dims) {
    const auto [name, size] = parseDim("--dim-if-present", text);
    if (std::ranges::count(symbols, name) > 0)
      request.options.pins.dims[name] = size;
    else if (!request.files.empty())
      std::cerr << "irscope: " << noteOnAbsentDim(name) << '\n';
  }
}

/// A file from a stranger must not start a program.
void warnOfUntrusted(const std::string& file, const Workspace& saved,
                     const ToolchainChoice& given) {
  if (!saved.python.empty() && given.python.empty())
    std::cerr << "irscope: " << file << " names the interpreter " << oneLine(saved.python)
              << ", which runs only if you give it with --python\n";
  for (const auto& [key, value] : saved.settings)
    std::cerr << "irscope: " << file << " sets " << oneLine(cat(key, '=', value))
              << ", which counts only if you give it with --toolchain-option\n";
}

}  // namespace

std::string noteOnAbsentDim(const std::string& name) {
  return cat("the model has no symbolic dimension '", name, "' to pin");
}

void CommonArguments::declare(Flags& flags) {
  const auto profileName = [](const BuiltinProfile& profile) { return profile.name; };
  flags.add("--stage", request.stage, "A stage, by index or name");
  flags.add("--dim", dims, "Pin a symbolic dimension: NAME=N");
  flags.add("--dim-if-present", dimsIfPresent, "As --dim, but no error if the model lacks it");
  flags.add("--shape", shapes, "Pin an input's whole shape: INPUT=1x3x64x64");
  flags.add("--signature", request.options.pins.signature,
            "Which signature of a .tflite file to open (default: the first)");
  flags.add("--allow-outside-data", request.options.allowsOutsideData,
            "Read external weights that lie outside the model's folder");
  flags.add("--toolchain", toolchain,
            "Whose compiler makes the stages: " +
                join(toolchains(), ", ", [](const Toolchain& each) { return each.name; }));
  flags.add("--python", request.options.toolchain.python,
            "The interpreter that has the toolchain (default for ort: the bundled one)");
  flags.add("--toolchain-option", toolchainOptions,
            "KEY=VALUE, such as level=basic for ort; repeatable");
  flags.add("--report", request.options.reports,
            "A toolchain's own report or log about this model; repeatable");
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

Request CommonArguments::resolve() const {
  Request resolved = request;
  resolved.files.clear();
  for (const std::string& file : request.files) {
    if (!file.ends_with(kWorkspaceSuffix)) {
      resolved.files.push_back(file);
      continue;
    }
    Workspace saved = readWorkspace(file);
    const OpenRequest& open = saved.request;
    if (request.files.size() > 2 || (request.files.size() == 2 && open.paths.size() != 1))
      fail(file, ": only a workspace of one file can be given with another, and with just one");
    warnOfUntrusted(file, saved, request.options.toolchain);
    std::ranges::copy(open.paths, std::back_inserter(resolved.files));
    if (&file == &request.files.front())
      resolved.workspace = std::move(saved);
    else
      resolved.otherOptions = optionsOver(open.options);
  }
  if (resolved.workspace && request.files.size() == 2 && !resolved.otherOptions)
    // The two are to run at the same sizes.
    resolved.otherOptions = optionsOver({.pins = resolved.workspace->request.options.pins});
  resolved.options =
      optionsOver(resolved.workspace ? resolved.workspace->request.options : PipelineOptions());
  pinThosePresent(dimsIfPresent, resolved);
  return resolved;
}

PipelineOptions CommonArguments::optionsOver(PipelineOptions options) const {
  const PipelineOptions& given = request.options;
  options.allowsOutsideData = given.allowsOutsideData;
  if (!given.pins.signature.empty()) options.pins.signature = given.pins.signature;
  if (!toolchain.empty() && toolchain != options.toolchain.name)
    options = withToolchain(options, {toolchain});
  options.toolchain.python = given.toolchain.python;
  if (!given.reports.empty()) options.reports = given.reports;
  if (!pipeline.empty()) options = loadPipeline(pipeline, options);
  if (!layout.empty()) options.channelsLast = parseChannelsLast(layout);
  if (!precision.empty()) options.precision = parsePrecision(precision);
  for (const std::string& name : split(join(kept, ","), ",")) options.keptInF32.insert(name);
  toolchainNamed(options.toolchain.name);
  for (const std::string& text : toolchainOptions) {
    const size_t equals = text.find('=');
    if (equals == std::string::npos)
      fail("--toolchain-option '", text, "': write it like level=basic");
    options.toolchain.options[text.substr(0, equals)] = text.substr(equals + 1);
  }
  for (const std::string& text : dims) {
    const auto [name, size] = parseDim("--dim", text);
    options.pins.dims[name] = size;
  }
  for (const std::string& text : shapes) {
    const auto [name, sizes] = parsePin("--shape", text, "images=1x3x64x64");
    options.pins.shapes[name] = sizes;
  }
  for (const std::string& name : split(join(skipped, ","), ",")) options.skipped.insert(name);
  if (!passes.empty()) options.passes = split(join(passes, ","), ",");
  if (!target.empty()) options.target = loadTarget(target);
  return options;
}

}  // namespace irscope::cli
