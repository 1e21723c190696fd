#pragma once

#include <map>
#include <span>

#include "core/runtime/datum.h"

namespace irscope {

class Interpreter;

/// An engine for one block. Its schedule lists no inputs: they are defined after `start`.
struct BlockEngine {
  std::unique_ptr<Engine> engine;
  /// Holds the engine's values.
  Interpreter* interpreter = nullptr;
};

/// Runs the ops that are made of other ops, for an interpreter: control flow, calls, and ops that
/// ONNX defines by a function body.
class Bodies {
 public:
  using EngineMaker = std::function<BlockEngine(const ModulePtr&, const Block&, int threads)>;

  Bodies(Interpreter& owner, int threads) : owner_(owner), threads_(threads) {}

  /// For bodies that hold a convolution or a matrix product. The others are interpreted: their
  /// sizes often change with each iteration, and compiling would cost more than it saves.
  void useForHeavyBodies(EngineMaker maker) { makeHeavy_ = std::move(maker); }

  /// Called before each run of a block, with its arguments and with what it reads from outside.
  using Listener = std::function<void(const Block&, const std::vector<std::pair<Value, Datum>>&)>;
  void listen(Listener listener) { listener_ = std::move(listener); }

  /// As `Interpreter::apply`. Empty if the op has no body that runs without ONNX Runtime's help.
  std::optional<std::vector<Datum>> run(const Node& op, std::span<const Datum> inputs,
                                        const Progress& progress);
  double compileMilliseconds() const;

 private:
  BlockEngine engineFor(const ModulePtr& module, const Block& block) const;
  std::vector<Datum> runBlock(const Node& op, std::span<const Datum> inputs, const Block& block,
                              std::span<const Datum> arguments, const Progress& progress);
  std::optional<std::vector<Datum>> runFunctionBody(const Node& op, std::span<const Datum> inputs,
                                                    const Progress& progress);

  Interpreter& owner_;
  int threads_;
  EngineMaker makeHeavy_;
  Listener listener_;
  std::map<const Block*, BlockEngine> blocks_;
  /// By node, and the dtypes and ranks of its inputs. Without an engine where there is no body.
  std::map<std::pair<NodeId, std::string>, BlockEngine> functionBodies_;
};

}  // namespace irscope
