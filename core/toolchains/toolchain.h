#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "core/compiler/timeline/timeline.h"

namespace irscope {

/// A model as it was read, shared by all its timelines.
class Model {
 public:
  Model(ModulePtr imported, std::string file, std::string_view source = "onnx")
      : module(std::move(imported)), paths{std::move(file)}, format(source) {}

  /// What a toolchain remembers of it, so that going back to earlier options costs nothing.
  template <typename Memory>
  std::shared_ptr<Memory> memory(const std::string& key) const {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<void>& known = memories_[key];
    if (!known) known = std::make_shared<Memory>();
    return std::static_pointer_cast<Memory>(known);
  }

  const ModulePtr module;
  const std::vector<std::string> paths;
  const std::string_view format;

 private:
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<void>> memories_;
};

using ModelPtr = std::shared_ptr<const Model>;

struct ToolchainOption {
  /// One that ends in a dot stands for all that begin so, and "*" for any.
  std::string key;
  /// "Level".
  std::string label;
  std::string help;
  /// The default first. Empty if the toolchain checks the value itself.
  std::vector<std::string> choices;
  /// The default, where it is worth showing.
  std::string usual;
};

/// A compiler. Each has a folder of `core/toolchains/`, with a `ToolchainRegistration` in it.
struct Toolchain {
  /// As `--toolchain` takes it.
  std::string name;
  std::string title;
  std::string licence;
  std::vector<ToolchainOption> options;
  /// Whether it is irscope's own, which runs in this process and takes fixes and pipelines.
  bool isOurs = false;
  /// Whether it comes with irscope.
  bool isBundled = true;
  bool readsOnlyTflite = false;
  /// Whether it says which ops an accelerator takes. It is then given the model with its fixes.
  bool (*places)(const ToolchainChoice&) = nullptr;
  /// Throws an `Error` that says why it is not available.
  std::string (*version)(const ToolchainChoice&, const Progress&) = nullptr;
  /// `earlier` is a timeline of the same model, or null.
  TimelinePtr (*compile)(const ModelPtr&, PipelineOptions, const Timeline* earlier,
                         const Progress&) = nullptr;
};

struct ToolchainRegistration {
  explicit ToolchainRegistration(Toolchain (*make)()) noexcept;
};

/// Ours first, then those that are bundled, then by name.
const std::vector<Toolchain>& toolchains();
/// Throws an `Error` that lists the names.
const Toolchain& toolchainNamed(std::string_view name);

/// Has the toolchain that `options` names make a timeline. Throws an `Error` for an option that it
/// cannot obey.
TimelinePtr compileModel(const ModelPtr& model, PipelineOptions options,
                         const Timeline* earlier = nullptr,
                         const Progress& progress = Progress::none());

/// Whether an option is none that irscope knows, and goes to the vendor's package as it is.
bool isPassedThrough(std::string_view toolchain, const std::string& key);

/// "QNN 2.7.0".
std::string titleAndVersionOf(const Timeline& timeline);

/// From the option `timeout`, where it is given. Throws an `Error` for a value that is no good.
Host hostOf(const ToolchainChoice& choice, double usualSeconds);

/// `options` for another toolchain, without what only the present one understands.
PipelineOptions withToolchain(const PipelineOptions& options, ToolchainChoice choice);

}  // namespace irscope
