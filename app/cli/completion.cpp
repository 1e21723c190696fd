#include "app/cli/completion.h"

#include <algorithm>
#include <iostream>
#include <map>

#include "app/cli/invocation.h"
#include "app/cli/json.h"
#include "core/platform/files.h"
#include "core/platform/installation.h"
#include "core/runtime/engine.h"
#include "core/support/error.h"
#include "core/toolchains/builtin/pipeline.h"
#include "core/toolchains/builtin/pipeline_file.h"
#include "core/toolchains/toolchain.h"

namespace irscope::cli {
namespace {

using Names = std::vector<std::string>;

template <typename Items, typename Name>
Names namesIn(const Items& items, const Name& name) {
  Names names;
  names.reserve(items.size());
  for (const auto& item : items) names.emplace_back(std::invoke(name, item));
  return names;
}

/// What may follow `previous`, where that is one of a fixed list.
Names valuesAfter(const std::string& previous, const std::string& subcommand) {
  if (previous == "--target") return namesIn(builtinProfiles(), &BuiltinProfile::name);
  if (previous == "--pipeline") return namesIn(builtinPipelines(), &BuiltinProfile::name);
  if (previous == "--toolchain" || (subcommand == "toolchains" && previous == "install"))
    return namesIn(toolchains(), &Toolchain::name);
  if (previous == "--engine" || previous == "--against")
    return namesIn(engineKinds(), &EngineKind::name);
  if (previous == "--stage" || previous == "--skip-pass" || previous == "--from")
    return namesIn(makePipeline({}), &Pass::name);
  const std::map<std::string, Names> fixed{{"--precision", {"fp32", "fp16", "bf16"}},
                                           {"--layout", {"nchw", "nhwc"}},
                                           {"--dump-layout", {"nchw", "nhwc"}},
                                           {"--image-order", {"rgb", "bgr"}},
                                           {"--image-resize", {"stretch", "crop", "letterbox"}},
                                           {"completion", {"bash", "zsh", "fish"}},
                                           {"toolchains", {"install"}}};
  return fixed.contains(previous) ? fixed.at(previous) : Names();
}

class CompletionCommand final : public Command {
 public:
  bool takesFiles() const override { return false; }
  void declare(Flags& flags) override { flags.add("SHELL", shell_, "bash, zsh or fish"); }

  Exit run(const Request& request) override {
    if (std::ranges::count(valuesAfter("completion", ""), shell_) == 0)
      fail("completion takes the name of a shell: bash, zsh or fish");
    const auto script = MappedFile::open(dataPath("completion/irscope." + shell_));
    if (request.json) printJson({{"shell", shell_}, {"script", script->bytes()}});
    if (request.text) std::cout << script->bytes();
    return Exit::Fine;
  }

 private:
  std::string shell_;
};

const Registration<CompletionCommand> kCompletionCommand{
    "completion", "Print the script with which a shell completes irscope's commands"};

}  // namespace

void printCompletions(const std::vector<std::string>& words) {
  const std::string typed = words.empty() ? "" : words.back();
  const auto offer = [&](const std::string& word, const std::string& description) {
    if (word.starts_with(typed))
      std::cout << word << (description.empty() ? "" : "\t") << description << '\n';
  };
  if (const size_t equals = typed.find('=');
      typed.starts_with('-') && equals != std::string::npos) {
    for (const std::string& value : valuesAfter(typed.substr(0, equals), words.front()))
      offer(typed.substr(0, equals + 1) + value, "");
  } else if (typed.starts_with('-')) {
    for (const DeclaredFlag& flag : flagsOf(words.front())) offer(flag.name, flag.help);
  } else if (words.size() < 2) {
    for (const CommandEntry& entry : commandRegistry()) offer(entry.name, entry.summary);
  } else {
    for (const std::string& value : valuesAfter(words[words.size() - 2], words.front()))
      offer(value, "");
  }
}

}  // namespace irscope::cli
