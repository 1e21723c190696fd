#include "core/compiler/analysis/dump_origins.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "core/compiler/analysis/dump_sizes.h"
#include "core/compiler/syntax/scanning.h"
#include "core/compiler/syntax/structure.h"
#include "core/support/text.h"

namespace irscope {
namespace {

using dumps::contains;
using dumps::importsInput;
using dumps::isAnyOf;
using dumps::isSizedByData;
using dumps::isSmall;
using dumps::isUnderstood;
using dumps::kPrimFunc;
using dumps::kUnreadable;
using dumps::readsShape;
using dumps::sizeOperandsOf;
using dumps::takesSizes;
using dumps::torchSymbolsOf;

/// Where the elements of a value come from. Of several, the last in this order counts.
enum class Source : uint8_t {
  Constants,
  Parameter,  ///< a small argument that a frontend may have left unbound
  RunTime,    ///< a loop counter, a thread's id, a global
  Argument,   ///< a plain number that the caller gives
  Sizes,      ///< of something dynamic
  MaybeData,  ///< an input's elements go into an op that is not understood
  Data,
  Origin,  ///< an earlier origin has it for a size
};

struct Provenance {
  Source source = Source::Constants;
  /// The node that makes it so.
  const Node* witness = nullptr;

  /// Whether that changed it.
  bool include(const Provenance& other) {
    if (other.source <= source) return false;
    *this = other;
    return true;
  }
  Provenance unproved() const {
    return {source == Source::Data ? Source::MaybeData : source, witness};
  }
};

std::string remedyFor(Cause cause, Format format) {
  const bool isOfTorch = format == Format::Fx || format == Format::TorchScript;
  if (cause == Cause::Data)
    return isOfTorch ? "No pass can make this static. Keep a fixed size, with a mask or with "
                       "padding, or move this step out of the compiled function."
                     : "No pass can make this static. Cut the model here, and run what follows on "
                       "the CPU.";
  if (cause == Cause::Branch)
    return "Make the condition a constant, or give both branches the same shape.";
  if (cause == Cause::Input) {
    if (format == Format::Relay)
      return "Pass static sizes for the input in the frontend's shape dict.";
    if (format == Format::Relax)
      return "Import the model with static sizes, or run relax.transform.BindSymbolicVars.";
    if (format == Format::Fx)
      return "Export without dynamic_shapes for this input, or compile with dynamic=False.";
    return "Export the model with a static shape for this input.";
  }
  if (cause == Cause::Unknown || isOfTorch) return {};
  if (format == Format::Relay)
    return "Bind the parameters (freeze_params=True, or bind_params_by_name), then run "
           "relay.transform.DynamicToStatic before partitioning.";
  if (format == Format::Relax)
    return "Bind the parameters with relax.transform.BindParams, then run FoldConstant before "
           "partitioning.";
  return "Run the canonicalizer and the dialect's shape refinement, such as "
         "--stablehlo-refine-shapes, --tosa-infer-shapes or --torch-shape-refinement-pipeline.";
}

/// Walks the module in the order of its text, and asks of each dynamic node whether anything ahead
/// of it accounts for that.
class OriginFinder {
 public:
  explicit OriginFinder(const Module& module)
      : module_(module), format_(module.info().format), facts_(module.idLimit()) {}

  std::vector<ShapeOrigin> find() {
    constexpr int kMostWalks = 8;
    lookAhead();
    // Each walk carries what is known one call further.
    for (int walks = 1; walks == 1 || (hasLearnt_ && walks <= kMostWalks); ++walks) {
      hasLearnt_ = false;
      mayKnowTooLittle_ = walks == kMostWalks;
      origins_.clear();
      for (Facts& facts : facts_) facts = {.leadsToDynamic = facts.leadsToDynamic};
      visitRegions(module_.root());
    }
    std::ranges::stable_sort(origins_, {}, [&](const ShapeOrigin& origin) {
      return module_.node(origin.node).location.line;
    });
    return std::move(origins_);
  }

 private:
  struct Facts {
    Provenance elements;
    /// Whether it is, or holds, or takes a dynamic shape from, an origin.
    bool isAccountedFor = false;
    bool leadsToDynamic = false;
  };
  /// A function that has a body, as its callers see it.
  struct Callee {
    size_t calls = 0;
    bool takesDynamic = false;
    std::vector<Provenance> arguments;
    Provenance results;
  };

  Facts& factsOf(NodeId id) { return facts_[indexOf(id)]; }
  bool isOfTvm() const { return format_ == Format::Relay || format_ == Format::Relax; }

  void lookAhead() {
    const std::vector<const Node*> nodes = module_.allNodes();
    for (const Node* node : nodes) {
      hasDynamic_ |= node->isDynamic();
      if (node->role != Role::Function || node->body().nodes.empty()) continue;
      callees_[node->name].arguments.resize(node->body().arguments.size());
      hasHost_ |= !isInExecutable(module_, *node);
    }
    for (const Node* node : std::views::reverse(nodes)) {
      const Node& user = *node;
      const bool leads = factsOf(user.id).leadsToDynamic |= user.isDynamic();
      const bool yields =
          user.role == Role::Terminator && factsOf(module_.parent(user.id)).leadsToDynamic;
      Callee* callee = calleeOf(user);
      if (callee) ++callee->calls;
      for (const Value operand : user.operands) {
        factsOf(operand.node).leadsToDynamic |= leads || yields;
        if (callee && operand && module_.type(operand).isDynamic()) callee->takesDynamic = true;
      }
      if (importsInput(user) && user.isDynamic())
        for (const Value operand : user.operands) imported_.insert(operand.node);
    }
  }

  Callee* calleeOf(const Node& node) {
    const auto found = node.callee.empty() ? callees_.end() : callees_.find(node.callee);
    return found == callees_.end() ? nullptr : &found->second;
  }

  void visitRegions(const Node& owner) {
    for (const Region& region : owner.regions) {
      for (const Block& block : region.blocks) {
        const bool isSignature = owner.role == Role::Function && &block == &region.blocks.front();
        for (size_t index = 0; index < block.arguments.size(); ++index) {
          const Node& argument = module_.node(block.arguments[index]);
          visitArgument(
              argument, owner, isSignature,
              isSignature ? givenByCaller(argument, owner, index) : givenByOwner(argument, owner));
        }
        for (const NodeId id : block.nodes) {
          visit(module_.node(id));
          factsOf(owner.id).isAccountedFor |= factsOf(id).isAccountedFor;
        }
      }
    }
  }

  Provenance givenByCaller(const Node& argument, const Node& function, size_t index) {
    const Type& type = argument.results[0].type;
    const bool isNumber = type.isPlainNumber || isAnyOf(type.text, {"!torch.int", "int"});
    if (isInKernel_) return {isNumber ? Source::Sizes : Source::MaybeData, &argument};
    if (const auto own = callees_.find(function.name);
        own != callees_.end() && own->second.calls > 0 && index < own->second.arguments.size())
      return own->second.arguments[index];
    if (isNumber) return {Source::Argument, &argument};
    return {isOfTvm() && isSmall(type) && index > 0 ? Source::Parameter : Source::Data, &argument};
  }

  /// Which operand an argument stands for differs from op to op, but a number is no tensor.
  Provenance givenByOwner(const Node& argument, const Node& owner) {
    if (owner.op.starts_with("linalg.")) return {};
    const auto isNumber = [](const Type& type) {
      return type.isPlainNumber || type.text == "!torch.int";
    };
    const Type& type = argument.results[0].type;
    // As for a kernel, the dispatch answers for the sizes that it passes.
    if (owner.op == "flow.dispatch.workgroups" && isNumber(type)) return {Source::Sizes, &argument};
    Provenance provenance{Source::RunTime, &argument};
    for (const Value operand : owner.operands)
      if (operand && (isNumber(type) || !type.isTyped()) == isNumber(module_.type(operand)))
        provenance.include(factsOf(operand.node).elements.unproved());
    // A block of a function gets its arguments from branches, which may come later.
    if (owner.role == Role::Function) provenance.include(branched_[argument.id]);
    return provenance;
  }

  void visitArgument(const Node& argument, const Node& owner, bool isInput, Provenance elements) {
    const Type& type = argument.results[0].type;
    const std::vector<std::string> symbols =
        format_ == Format::Fx ? torchSymbolsOf(argument) : type.symbols();
    const bool isShape = type.kind == TypeKind::Other && !symbols.empty();
    Facts& facts = factsOf(argument.id);
    facts.elements = isShape ? Provenance{Source::Origin, &argument} : elements;
    facts.isAccountedFor = type.isDynamic() || isShape;
    symbols_.insert(symbols.begin(), symbols.end());
    if (!facts.isAccountedFor || !isInput || !takesUserInput(owner)) return;
    std::vector<NodeId> carriers;
    if (format_ == Format::Fx) {
      // Dynamo passes each symbol of a tensor as an argument of its own too.
      for (const NodeId id : owner.body().arguments) {
        const Node& other = module_.node(id);
        if (other.isDynamic() == isShape && sharesSymbol(other, symbols)) carriers.push_back(id);
      }
      if (isShape && !carriers.empty()) return;
    }
    add(argument, Cause::Input,
        cat("The input ", argument.name, " of ", owner.name, " has the type ", type.toString(),
            ", which is not static."))
        .carriers = std::move(carriers);
  }

  static bool sharesSymbol(const Node& node, const std::vector<std::string>& symbols) {
    const std::vector<std::string> own = torchSymbolsOf(node);
    return std::ranges::find_first_of(own, symbols) != own.end();
  }

  bool isTopLevel(const Node& function) const {
    return module_.node(module_.parent(function.id)).role == Role::Module;
  }

  /// A kernel or a helper is dynamic because its callers are.
  bool takesUserInput(const Node& function) const {
    if (format_ == Format::Fx) return &function == module_.entry();
    const auto own = callees_.find(function.name);
    return isTopLevel(function) && !isInKernel_ &&
           (function.op != kPrimFunc || module_.entry()->op == function.op) &&
           (own == callees_.end() || !own->second.takesDynamic);
  }

  /// A list or a buffer does not show the shapes of what it holds.
  bool hasDynamicShape(Value value) {
    const Type& type = module_.type(value);
    const bool hides =
        !type.isTyped() || contains(type.text, "tensor") || contains(type.text, "Tensor");
    return type.isDynamic() || (hides && factsOf(value.node).isAccountedFor);
  }

  void visit(const Node& node) {
    if (node.role == Role::Function && isTopLevel(node)) {
      if (format_ != Format::Fx) symbols_.clear();
      isInKernel_ = hasHost_ && isInExecutable(module_, node);
    }
    visitRegions(node);
    Facts& facts = factsOf(node.id);
    const bool takesDynamic = std::ranges::any_of(
        node.operands, [&](Value operand) { return operand && hasDynamicShape(operand); });
    facts.elements = elementsOf(node, takesDynamic);
    facts.isAccountedFor |=
        takesDynamic && (node.role != Role::Terminator || yieldsAccounted(node));
    tellOthers(node);
    if (node.isOp() && !(format_ == Format::Fx && explainBySymbols(node))) visitOp(node);
  }

  void visitOp(const Node& node) {
    Facts& facts = factsOf(node.id);
    const bool isUntyped = !node.results.empty() && !node.results[0].type.isTyped();
    if (isSizedByData(node) &&
        (facts.leadsToDynamic || (isUntyped && node.kind != "NonMaxSuppression"))) {
      facts.elements = {Source::Origin, &node};
      add(node, Cause::Data,
          cat("How many elements ", node.callee.empty() ? node.op : node.callee,
              " gives depends on the values of its input, so it is known only at run time."));
    } else if (node.op == "hal.buffer_view.dim") {
      explainSizeOfBuffer(node);
    } else if (node.op == "stream.tensor.export") {
      explainExport(node);
    } else if (node.isDynamic()) {
      explain(node);
    }
    for (const Result& result : node.results)
      for (std::string& symbol : result.type.symbols()) symbols_.insert(std::move(symbol));
  }

  /// What a call passes, a function returns or a branch hands on.
  void tellOthers(const Node& node) {
    const auto elementsAt = [&](size_t index) {
      return factsOf(node.operands[index].node).elements;
    };
    if (Callee* callee = calleeOf(node)) {
      const bool isInOrder = node.operands.size() == callee->arguments.size();
      for (size_t index = 0; index < callee->arguments.size(); ++index)
        hasLearnt_ |= callee->arguments[index].include(
            isInOrder ? elementsAt(index) : Provenance{Source::RunTime, &node});
    }
    const Node* owner = module_.find(module_.parent(node.id));
    if (node.role != Role::Terminator || owner->role != Role::Function) return;
    if (node.op.ends_with("br")) {
      for (const Block& block : owner->regions.front().blocks | std::views::drop(1))
        for (const NodeId argument : block.arguments)
          for (size_t index = 0; index < node.operands.size(); ++index)
            if (module_.type(node.operands[index]) == module_.node(argument).results[0].type)
              hasLearnt_ |= branched_[argument].include(elementsAt(index).unproved());
    } else if (Callee& own = callees_[owner->name]; own.calls > 0) {
      // With several calls or results, the data of one need not reach another.
      const bool isPlain = own.calls == 1 && node.operands.size() == 1;
      const Provenance& results = factsOf(node.id).elements;
      hasLearnt_ |= own.results.include(isPlain ? results : results.unproved());
    }
  }

  bool yieldsAccounted(const Node& terminator) {
    return std::ranges::any_of(terminator.operands,
                               [&](Value result) { return factsOf(result.node).isAccountedFor; });
  }

  Provenance elementsOf(const Node& node, bool takesDynamic) {
    if (node.role == Role::Constant) return {};
    if (node.op == "hal.interface.constant.load") return {Source::Sizes, &node};
    if (readsShape(node) && !node.operands.empty()) {
      const Type& type = module_.type(node.operands[0]);
      // The shape of an opaque buffer is that of the input which is imported from it.
      if (takesDynamic || type.kind == TypeKind::Other)
        return {isOfTvm() ? Source::Origin : Source::Sizes, &node};
      if (type.kind == TypeKind::Tensor) return {};
      if (!isOfTvm()) return {Source::RunTime, &node};
    }
    if (const Callee* callee = calleeOf(node);
        callee && !isOfTvm() && !contains(node.op, "dispatch"))
      return callee->results;

    Provenance provenance;
    for (const Value operand : node.operands) provenance.include(factsOf(operand.node).elements);
    for (const Region& region : node.regions)
      for (const Block& block : region.blocks)
        if (!block.nodes.empty()) provenance.include(factsOf(block.nodes.back()).elements);
    const bool generates = node.is("ConstantOfShape") || node.is("Range") ||
                           node.role == Role::Group || node.role == Role::Structure ||
                           node.role == Role::Terminator || node.op == "tensor.empty";
    const bool isOpaque = node.isOp() && !isOfTvm() && !isUnderstood(node);
    if (isOpaque || (node.results.size() > 1 && !node.regions.empty()))
      provenance = provenance.unproved();
    if (isOpaque || (node.operands.empty() && !generates) || !node.callee.empty() ||
        node.op == kUnreadable)
      provenance.include({Source::RunTime, &node});
    return provenance;
  }

  /// PyTorch names the sizes of inputs s0, s1, … and those that depend on data u0, u1, …
  bool explainBySymbols(const Node& node) {
    const std::vector<std::string> symbols = torchSymbolsOf(node);
    std::vector<std::string> born;
    for (const std::string& symbol : symbols)
      if (symbols_.insert(symbol).second && symbol.starts_with('u')) born.push_back(symbol);
    // Inductor's list of what it may fuse has no edges, and leaves out the library's ops.
    if (!born.empty() && node.attributes.has("origins"))
      add(node, Cause::Unknown,
          cat("This list does not show where ", join(born, " or "),
              " starts; the graph before it does."));
    else if (!born.empty())
      add(node, Cause::Data,
          cat(join(born, " and "), born.size() == 1 ? " starts at " : " start at ", node.op,
              ": PyTorch marks it as depending on a tensor's values, so it is known only at run "
              "time."));
    factsOf(node.id).isAccountedFor |= !symbols.empty();
    return !symbols.empty();
  }

  /// Late in IREE, the host has no tensors left, and only its kernels are dynamic.
  void explainSizeOfBuffer(const Node& node) {
    const Node& buffer = module_.producer(node.operand(0));
    if (!hasDynamic_ || buffer.role != Role::Argument || imported_.contains(buffer.id) ||
        std::exchange(factsOf(buffer.id).isAccountedFor, true))
      return;
    add(node, Cause::Input,
        cat(node.op, " reads a size of the input ", buffer.name, " at run time."))
        .carriers = {buffer.id};
  }

  /// Among IREE's streams, only a result shows a size that is read back from the device.
  void explainExport(const Node& node) {
    for (const Value size : node.operands | std::views::drop(1)) {
      const Provenance provenance = factsOf(size.node).elements;
      if (module_.type(size).isPlainNumber && provenance.source == Source::MaybeData)
        return explainBySizes(node, {size}, provenance);
    }
  }

  /// Relay gives both branches of an `if` the type of the less static one.
  bool isWidenedByBranch(const Node& node) const {
    const Node& owner = module_.node(module_.parent(node.id));
    return owner.is("If") && std::ranges::any_of(owner.regions, [&](const Region& region) {
             return std::ranges::count(module_.resultsOf(region.blocks.back()), node.result());
           });
  }

  bool usesOnlyKnownSymbols(const Node& node) const {
    return std::ranges::all_of(node.results, [&](const Result& result) {
      return !result.type.hasUnknown() &&
             std::ranges::all_of(result.type.symbols(), [&](const std::string& symbol) {
               return symbols_.contains(symbol);
             });
    });
  }

  void explain(const Node& node) {
    const std::vector<Value> sizes = sizeOperandsOf(module_, node);
    Provenance provenance;
    for (const Value size : sizes) provenance.include(factsOf(size.node).elements);
    // An operand that is dynamic already does not hide a size that comes from data.
    const bool addsData = provenance.source == Source::Data && takesSizes(node) && !isOfTvm();
    if ((factsOf(node.id).isAccountedFor && !addsData) ||
        (sizes.empty() && isWidenedByBranch(node)))
      return;
    factsOf(node.id).isAccountedFor = true;
    if (importsInput(node)) return explainImport(node);
    if (provenance.source == Source::Origin || provenance.source == Source::Sizes ||
        node.op.starts_with("T.") || usesOnlyKnownSymbols(node) ||
        (calleeOf(node) && !contains(node.op, "dispatch")))
      return;
    if (node.is("If") && !isInKernel_)
      add(node, Cause::Branch, cat("The branches of this ", node.op, " give different shapes."));
    else if (isAnyOf(node.op, {"tensor.cast", "memref.cast", "torch.tensor_static_info_cast"}))
      add(node, Cause::Unknown,
          cat(node.op, " forgets sizes that its operand has. The dump does not show why."));
    else if (sizes.empty() || !takesSizes(node))
      add(node, Cause::Unknown,
          cat(node.op,
              " has a dynamic result although its operands are static. The dump does not show "
              "why."));
    else
      explainBySizes(node, sizes, provenance);
  }

  void explainImport(const Node& node) {
    if (isInKernel_) return;
    ShapeOrigin& origin = add(node, Cause::Input,
                              cat(node.op, " brings in an input of the type ",
                                  node.results[0].type.toString(), ", which is not static."));
    for (const Value operand : node.operands)
      if (module_.type(operand).text == "!hal.buffer_view") origin.carriers.push_back(operand.node);
  }

  void explainBySizes(const Node& node, const std::vector<Value>& sizes,
                      const Provenance& provenance) {
    const std::string witness = provenance.witness ? provenance.witness->name : "";
    Cause cause = Cause::Unknown;
    std::string whence = cat("from values that are computed at run time, from ", witness);
    if (provenance.source == Source::Constants && mayKnowTooLittle_) {
      whence = "from calls that nest too deeply to be followed";
    } else if (provenance.source == Source::Constants) {
      cause = Cause::Foldable;
      whence = "as operands. They are all constant, yet the op was left dynamic";
    } else if (provenance.source == Source::Parameter || provenance.source == Source::Argument) {
      cause = provenance.source == Source::Parameter ? Cause::Parameter : Cause::Input;
      whence = cat("from ", witness, ", which is an argument of the function and not a constant");
    } else if (provenance.source == Source::MaybeData) {
      whence =
          cat("from values that are computed at run time. The dump does not show whether they "
              "depend on the elements of ",
              witness);
    } else if (provenance.source == Source::Data) {
      cause = Cause::Data;
      whence = cat("from values that depend on the input ", witness);
    }
    ShapeOrigin& origin =
        add(node, cause,
            cat(node.op, " takes its ", node.is("Slice") ? "bounds " : "sizes ", whence, '.'));
    if (provenance.source == Source::Argument) origin.remedy.clear();
    // Other ops that take the same size are no new origins.
    for (const Value size : sizes) {
      Provenance& elements = factsOf(size.node).elements;
      if (isOfTvm() || elements.source != provenance.source || cause == Cause::Foldable) continue;
      elements = {Source::Origin, &node};
      origin.carriers.push_back(size.node);
    }
  }

  ShapeOrigin& add(const Node& node, Cause cause, std::string explanation) {
    factsOf(node.id).isAccountedFor = true;
    return origins_.emplace_back(node.id, cause, std::move(explanation), remedyFor(cause, format_));
  }

  const Module& module_;
  Format format_;
  std::vector<Facts> facts_;
  std::map<std::string, Callee> callees_;
  std::map<NodeId, Provenance> branched_;
  /// The buffers from which a dynamic tensor is imported.
  std::set<NodeId> imported_;
  bool hasDynamic_ = false;
  /// Whether it shows the code that launches the kernels, and whether the walk is in one of those.
  bool hasHost_ = false;
  bool isInKernel_ = false;
  bool hasLearnt_ = false;
  bool mayKnowTooLittle_ = false;
  /// Those that the current function has declared so far.
  std::set<std::string> symbols_;
  std::vector<ShapeOrigin> origins_;
};

}  // namespace

bool isInExecutable(const Module& module, const Node& function) {
  const Node* around = &function;
  while (around && !dumps::contains(around->op, ".executable"))
    around = module.find(module.parent(around->id));
  return around != nullptr;
}

std::vector<ShapeOrigin> dumpOrigins(const Module& module) { return OriginFinder(module).find(); }

}  // namespace irscope
