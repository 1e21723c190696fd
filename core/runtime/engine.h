#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/compiler/ir/module.h"
#include "core/compiler/timeline/timeline.h"
#include "core/support/progress.h"

namespace irscope {

using NamedTensors = std::map<std::string, Tensor>;

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

/// The values of constants, by node.
using Weights = std::map<NodeId, Tensor>;

/// Replaces a module by a copy without the weights of its convolutions and matrix products, and
/// gives those. An engine that owns them holds each once, and not also as it has packed it.
std::shared_ptr<Weights> takeWeights(ModulePtr& module);

struct EngineOptions {
  /// 0 for one a core.
  int threads = 0;
  /// For `ort`: the file that the module was imported from, unchanged. ONNX Runtime then reads
  /// that, not our export, so that it is a check on the importer too.
  StageFile originalFile;
  Host host;
  /// For `ort`: let it rewrite the graph. That is faster, but no longer the stage as it stands.
  bool optimise = false;
  /// For `compiled`: what `takeWeights` took out of the module. The engine lets go of each once it
  /// has packed it, so the inputs' sizes must stay.
  std::shared_ptr<Weights> weights;
};

struct KernelRun {
  /// The first op of the kernel; null for a change of layout.
  const Node* op = nullptr;
  /// What ran it: "loop", "copy", "gather", "reference", "ort", or oneDNN's name for its code.
  std::string_view implementation;
  double milliseconds = 0;
  /// All the ops that it computes; it may be empty where that is just `op`.
  std::span<const Node* const> fused;
  /// What a change of layout moves.
  std::string_view tensor;
  int64_t macs = 0;
  /// Of its operands and results.
  int64_t bytes = 0;
};

/// What a caller wants to see of a run. Looking never changes what is compiled.
struct Observer {
  /// Tensors by name. One that a fused kernel keeps to itself never comes.
  std::set<std::string> watched;
  /// The tensor is the callee's to keep.
  std::function<void(const std::string& name, const Tensor&)> onTensor;
  /// Not called by `ort`, whose kernels are out of sight.
  std::function<void(const KernelRun&)> onKernel;
};

/// Runs one stage of a model, as often as asked. One thread at a time may use it.
class Engine {
 public:
  virtual ~Engine() = default;

  /// Begins a run, giving up any that is under way. See `completeInputs`.
  virtual void start(const NamedTensors& inputs, Observer observer) = 0;
  /// Runs the next kernel; false if there was none left. Throws an `Error` that names the node.
  virtual bool advance(const Progress& progress) = 0;
  /// Copies of a finished run's results, in the model's order. A sequence `s` gives `s[0]` and on.
  virtual std::vector<NamedTensor> outputs() const = 0;

  /// A whole run.
  void run(const NamedTensors& inputs, const Progress& progress);
  /// Runs once to compile and to warm the caches, then `count` times back to back. Gives the
  /// milliseconds of each of those, apart from talking to a worker.
  virtual std::vector<double> time(const NamedTensors& inputs, int64_t count,
                                   const Progress& progress);

  /// Whether a tensor of its stage can be watched.
  virtual bool shows(const std::string& /*tensor*/) const { return true; }
  /// The ops that it has handed to ONNX Runtime so far, in order of id.
  virtual std::vector<const Node*> delegated() const { return {}; }
  /// Of a runtime that is not ours, once it has run.
  virtual std::string version() const { return {}; }
  /// Of a vendor's, once it has run: the type in which it computes f32 ops.
  virtual DType arithmetic() const { return DType::F32; }
  /// The time spent so far on preparing to run.
  virtual double compileMilliseconds() const { return 0; }
};

/// Of at least one time.
double median(std::vector<double> times);

/// A way to run models. Each has a folder of its own, with an `EngineRegistration` in it.
struct EngineKind {
  /// As `--engine` takes it.
  std::string_view name;
  std::string_view title;
  std::unique_ptr<Engine> (*make)(ModulePtr, const EngineOptions&) = nullptr;
  /// It compiles a stage as the lowered stages show, so a fused group keeps its tensors to itself.
  bool compiles = false;
  /// It is ONNX Runtime: its kernels are out of sight, and may compute f16 in f32.
  bool isOrt = false;
  /// It is a vendor's compiler. It shows a tensor only by compiling the model cut after it.
  bool isVendors = false;
  /// It is LiteRT: it runs the file as it is whatever the stage, and requantises in fixed point.
  bool isLiteRt = false;
  /// Sentences on how far its numbers go for a device's.
  std::string_view caveat;

  bool needsPython() const { return isVendors || isLiteRt; }
};

struct EngineRegistration {
  explicit EngineRegistration(const EngineKind& kind) noexcept;
};

/// Ours first, then by name.
const std::vector<const EngineKind*>& engineKinds();
/// Null if there is none.
const EngineKind* findEngine(std::string_view name);
/// Throws an `Error` that lists the engines.
const EngineKind* engineNamed(std::string_view name);

/// One a core for 0.
int threadsFor(int asked);

/// Throws an `Error` for a dump, and for ops that could not be converted.
std::unique_ptr<Engine> makeEngine(const EngineKind* kind, ModulePtr module,
                                   EngineOptions options = {});

/// The op types of `Engine::delegated`, sorted, each once.
std::vector<std::string> delegatedOpTypes(const Engine& engine);

/// Throws an `Error` if the caller left it out.
const Tensor& requireInput(const NamedTensors& inputs, const std::string& name);

/// For a model whose file goes to another program, which must not read the weights that the
/// importer refused to. Throws `MissingWeights`.
void requireWeights(const Module& module);

}  // namespace irscope
