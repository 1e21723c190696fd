#include "core/toolchains/toolchain.h"

#include <algorithm>
#include <charconv>

#include "core/support/error.h"

namespace irscope {
namespace {

std::vector<Toolchain (*)()>& toolchainMakers() {
  static std::vector<Toolchain (*)()> makers;
  return makers;
}

void checkOption(const Toolchain& toolchain, const std::string& key, const std::string& value) {
  const auto option = std::ranges::find_if(toolchain.options, [&](const ToolchainOption& each) {
    return each.key == "*" ||
           (each.key.ends_with('.') ? key.starts_with(each.key) : key == each.key);
  });
  if (option == toolchain.options.end()) {
    const auto keyOf = [](const ToolchainOption& each) {
      return each.key + (each.key.ends_with('.') ? "*" : "");
    };
    fail("the toolchain ", toolchain.name, " has no option '", key, "'; it has ",
         toolchain.options.empty() ? "none" : join(toolchain.options, ", ", keyOf));
  }
  if (!option->choices.empty() && std::ranges::count(option->choices, value) == 0)
    fail("the option ", key, " of ", toolchain.name, " is one of ", join(option->choices, ", "),
         ", not '", value, '\'');
}

void refuseOurPipeline(const Toolchain& toolchain, const PipelineOptions& options) {
  const auto refuse = [&](bool isAsked, std::string_view what) {
    if (isAsked)
      fail(what, " is part of irscope's own pipeline, which the toolchain ", toolchain.name,
           " does not run; export the model with it, and open that");
  };
  refuse(options.passes || !options.customPasses.empty(), "a list of passes");
  const bool places = toolchain.places != nullptr && toolchain.places(options.toolchain);
  refuse(!options.fixes.empty() && !places, "a fix");
  if (places && !options.reports.empty())
    fail(options.reports[0], ": a report and the toolchain ", toolchain.name,
         " would both say where the ops run; give one of them");
  refuse(options.channelsLast, "a change of layout");
  refuse(options.precision != DType::F32 || !options.keptInF32.empty(), "a change of precision");
}

}  // namespace

ToolchainRegistration::ToolchainRegistration(Toolchain (*make)()) noexcept {
  toolchainMakers().push_back(make);
}

const std::vector<Toolchain>& toolchains() {
  static const std::vector<Toolchain> all = [] {
    std::vector<Toolchain> made;
    for (const auto make : toolchainMakers()) made.push_back(make());
    std::ranges::sort(made, {}, [](const Toolchain& each) {
      return std::tuple(!each.isOurs, !each.isBundled, each.name);
    });
    return made;
  }();
  return all;
}

const Toolchain& toolchainNamed(std::string_view name) {
  const auto found = std::ranges::find(toolchains(), name, &Toolchain::name);
  if (found == toolchains().end())
    fail("there is no toolchain '", name, "'; the toolchains are ",
         join(toolchains(), ", ", [](const Toolchain& each) { return each.name; }));
  return *found;
}

TimelinePtr compileModel(const ModelPtr& model, PipelineOptions options, const Timeline* earlier,
                         const Progress& progress) {
  const Toolchain& toolchain = toolchainNamed(options.toolchain.name);
  for (const auto& [key, value] : options.toolchain.options) checkOption(toolchain, key, value);
  if (!toolchain.isOurs) refuseOurPipeline(toolchain, options);
  return toolchain.compile(model, std::move(options), earlier, progress);
}

bool isPassedThrough(std::string_view toolchain, const std::string& key) {
  const auto lists = [&](std::string_view listed) {
    return std::ranges::count(toolchainNamed(toolchain).options, listed, &ToolchainOption::key) > 0;
  };
  return key.starts_with("provider.") || (lists("*") && !lists(key));
}

std::string titleAndVersionOf(const Timeline& timeline) {
  const std::string version = timeline.toolchainVersion();
  return cat(toolchainNamed(timeline.options().toolchain.name).title, version.empty() ? "" : " ",
             version);
}

Host hostOf(const ToolchainChoice& choice, double usualSeconds) {
  const auto given = choice.options.find("timeout");
  if (given == choice.options.end()) return {choice.python, usualSeconds};
  constexpr double kLongest = 1e7;
  const std::string& text = given->second;
  double seconds = -1;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (parsed.ptr != text.data() + text.size() || !(seconds >= 0 && seconds <= kLongest))
    fail("the option timeout of ", choice.name, " is a number of seconds, or 0 for none, not '",
         text, '\'');
  return {choice.python, seconds, true};
}

PipelineOptions withToolchain(const PipelineOptions& options, ToolchainChoice choice) {
  PipelineOptions changed = options;
  if (choice.name != options.toolchain.name)
    changed = {.pins = options.pins, .allowsOutsideData = options.allowsOutsideData};
  changed.toolchain = std::move(choice);
  return changed;
}

}  // namespace irscope
