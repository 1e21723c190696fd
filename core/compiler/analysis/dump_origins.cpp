#include "core/compiler/analysis/dump_origins.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/compiler/ops/traits.h"
#include "core/compiler/syntax/scanning.h"
#include "core/compiler/syntax/structure.h"
#include "core/support/text.h"

namespace irscope {
namespace {

using dumps::isAnyOf;
using dumps::lastComponent;

/// Where the elements of a value come from. Of several, the last in this order counts.
enum class Source : uint8_t {
  Constants,
  Parameter,  ///< a small argument that a frontend may have left unbound
  RunTime,    ///< a loop counter, a thread's id, a global
  Data,
  Origin,  ///< an earlier origin: a dynamic size, or a count that depends on data
};

struct Provenance {
  Source source = Source::Constants;
  /// The node that makes it so.
  const Node* witness = nullptr;

  void include(const Provenance& other) {
    if (other.source > source) *this = other;
  }
};

bool dependsOnData(const Node& node) {
  return hasTrait(node, Trait::SizedByData) ||
         isAnyOf(lastComponent(node.op),
                 {"masked_select", "get_valid_counts", "sparse_fill_empty_rows"});
}

/// Its result is its operand's shape, not a function of its elements.
bool readsShape(const Node& node) {
  if (node.role == Role::Structure) return node.attributes.has("value");
  return hasTrait(node, Trait::ReadsOnlySizes) ||
         isAnyOf(lastComponent(node.op), {"dim", "rank"}) ||
         dumps::contains(node.op, "aten.size") || node.op == "get-dimension-size";
}

/// Whether operands are known to give its result's sizes.
bool takesSizes(const Node& node) {
  return hasTrait(node, Trait::SizedByOperands) || dumps::contains(node.op, "dyn") ||
         dumps::endsWithAny(node.op, {"empty", "init_tensor", "alloc", "alloca", "alloc_tensor",
                                      "subview", "tensor.load", "reinterpret_cast"});
}

/// Once a function's tensors are opaque buffers, ops give its inputs their types.
bool importsInput(const Node& node) {
  return dumps::endsWithAny(node.op, {"tensor.import", "binding.subspan", "recv_input"});
}

bool isSmall(const Type& type) {
  constexpr int64_t kLongestShape = 16;
  if (type.kind == TypeKind::Other)
    return dumps::contains(type.text, "int") || dumps::contains(type.text, "hape");
  if (!type.isTyped()) return true;
  const auto shape = type.staticShape();
  return shape && (shape->empty() || (shape->size() == 1 && shape->front() <= kLongestShape));
}

std::string remedyFor(Cause cause, Format format) {
  if (cause == Cause::Data)
    return "No pass can make this static. Cut the model here, and run what follows on the CPU.";
  if (cause == Cause::Branch)
    return "Make the condition a constant, or give both branches the same shape.";
  if (cause == Cause::Unknown) return {};
  if (cause == Cause::Input) {
    if (format == Format::Relay)
      return "Pass static sizes for the input in the frontend's shape dict.";
    if (format == Format::Relax)
      return "Import the model with static sizes, or run relax.transform.BindSymbolicVars.";
    return "Export the model with a static shape for this input.";
  }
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
      : module_(module), nodes_(module.allNodes()), facts_(module.idLimit()) {}

  std::vector<ShapeOrigin> find() {
    lookAhead();
    visitRegions(module_.root());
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

  Facts& factsOf(NodeId id) { return facts_[indexOf(id)]; }

  void lookAhead() {
    for (const Node* node : std::views::reverse(nodes_)) {
      const Node& user = *node;
      const bool leads = factsOf(user.id).leadsToDynamic |= user.isDynamic();
      const bool yields =
          user.role == Role::Terminator && factsOf(module_.parent(user.id)).leadsToDynamic;
      for (const Value operand : user.operands) {
        factsOf(operand.node).leadsToDynamic |= leads || yields;
        if (operand && module_.type(operand).isDynamic()) calledWithDynamic_.insert(user.callee);
      }
      if (user.role == Role::Function && !user.body().nodes.empty()) defined_.insert(user.name);
    }
  }

  void visitRegions(const Node& owner) {
    for (const Region& region : owner.regions) {
      for (const Block& block : region.blocks) {
        for (const NodeId id : block.arguments)
          visitArgument(module_.node(id), owner, block, &block == &region.blocks.front());
        for (const NodeId id : block.nodes) {
          visit(module_.node(id));
          factsOf(owner.id).isAccountedFor |= factsOf(id).isAccountedFor;
        }
      }
    }
  }

  void visitArgument(const Node& argument, const Node& owner, const Block& block, bool isEntry) {
    const Type& type = argument.results[0].type;
    const bool isInput = owner.role == Role::Function && isEntry;
    const Format format = module_.info().format;
    const bool mayBeParameter = (format == Format::Relay || format == Format::Relax) &&
                                isSmall(type) && argument.id != block.arguments[0];
    const std::vector<std::string> symbols = type.symbols();
    const bool isShape = type.kind == TypeKind::Other && !symbols.empty();
    Facts& facts = factsOf(argument.id);
    facts.elements = {isShape          ? Source::Origin
                      : !isInput       ? Source::RunTime
                      : mayBeParameter ? Source::Parameter
                                       : Source::Data,
                      &argument};
    facts.isAccountedFor = type.isDynamic() || isShape;
    symbols_.insert(symbols.begin(), symbols.end());
    if (!facts.isAccountedFor || !isInput || !takesUserInput(owner)) return;
    add(argument, Cause::Input,
        cat("The input ", argument.name, " of ", owner.name, " has the type ", type.toString(),
            ", which is not static."));
  }

  bool isTopLevel(const Node& function) const {
    return module_.node(module_.parent(function.id)).role == Role::Module;
  }

  /// A kernel or a helper is dynamic because its callers are.
  bool takesUserInput(const Node& function) const {
    const bool isKernel = function.op == dumps::kPrimFunc && module_.entry()->op != function.op;
    return isTopLevel(function) && !isKernel && !calledWithDynamic_.contains(function.name);
  }

  bool hasDynamicShape(Value value) {
    const Type& type = module_.type(value);
    return type.isTyped() ? type.isDynamic() : factsOf(value.node).isAccountedFor;
  }

  void visit(const Node& node) {
    if (node.role == Role::Function && isTopLevel(node)) symbols_.clear();
    visitRegions(node);
    Facts& facts = factsOf(node.id);
    const bool takesDynamic = std::ranges::any_of(
        node.operands, [&](Value operand) { return operand && hasDynamicShape(operand); });
    facts.elements = elementsOf(node, takesDynamic);
    facts.isAccountedFor |=
        takesDynamic && (node.role != Role::Terminator || yieldsAccounted(node));
    if (!node.isOp()) return;

    const bool isUntyped = !node.results.empty() && !node.results[0].type.isTyped();
    if (dependsOnData(node) &&
        (facts.leadsToDynamic || (isUntyped && node.kind != "NonMaxSuppression"))) {
      facts.elements = {Source::Origin, &node};
      add(node, Cause::Data,
          cat("How many elements ", node.callee.empty() ? node.op : node.callee,
              " gives depends on the values of its input, so it is "
              "known only at run time."));
    } else if (node.isDynamic() && !facts.isAccountedFor) {
      explain(node);
    }
    for (const Result& result : node.results)
      for (std::string& symbol : result.type.symbols()) symbols_.insert(std::move(symbol));
  }

  bool yieldsAccounted(const Node& terminator) {
    return std::ranges::any_of(terminator.operands,
                               [&](Value result) { return factsOf(result.node).isAccountedFor; });
  }

  Provenance elementsOf(const Node& node, bool takesDynamic) {
    if (node.role == Role::Constant) return {};
    Provenance provenance;
    for (const Value operand : node.operands) provenance.include(factsOf(operand.node).elements);
    if (readsShape(node) && !node.operands.empty()) {
      const Type& type = module_.type(node.operands[0]);
      // The shape of an opaque buffer is that of the input which is imported from it.
      if (takesDynamic || type.kind == TypeKind::Other) return {Source::Origin, &node};
      if (type.kind == TypeKind::Tensor) return {};
    }
    for (const Value captured : module_.captures(node))
      provenance.include(factsOf(captured.node).elements);
    const bool generates =
        node.is("ConstantOfShape") || node.is("Range") || node.role == Role::Group;
    if ((node.operands.empty() && !generates) || !node.callee.empty() ||
        node.op == dumps::kUnreadable)
      provenance.include({Source::RunTime, &node});
    return provenance;
  }

  /// The operands that can give sizes: all that are small, but for the data that comes first.
  std::vector<Value> sizeOperands(const Node& node) const {
    const bool takesData = !node.kind.empty() && !node.is("Range") && !node.op.ends_with("zeros") &&
                           !node.op.ends_with("ones");
    std::vector<Value> sizes;
    for (size_t i = takesData; i < node.operands.size(); ++i)
      if (node.operands[i] && isSmall(module_.type(node.operands[i])))
        sizes.push_back(node.operands[i]);
    return sizes;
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
    const std::vector<Value> sizes = sizeOperands(node);
    if (sizes.empty() && isWidenedByBranch(node)) return;
    Provenance provenance;
    for (const Value size : sizes) provenance.include(factsOf(size.node).elements);
    factsOf(node.id).isAccountedFor = true;
    if (importsInput(node))
      return add(node, Cause::Input,
                 cat(node.op, " brings in an input of the type ", node.results[0].type.toString(),
                     ", which is not static."));
    if (provenance.source == Source::Origin || node.op.starts_with("T.") ||
        usesOnlyKnownSymbols(node) || defined_.contains(node.callee))
      return;

    if (node.is("If"))
      return add(node, Cause::Branch,
                 cat("The branches of this ", node.op, " give different shapes."));
    if (sizes.empty() || !takesSizes(node))
      return add(node, Cause::Unknown,
                 cat(node.op,
                     " has a dynamic result although its operands are static. The dump does not "
                     "show why."));
    const std::string subject = cat(node.op, " takes its ", node.is("Slice") ? "bounds" : "sizes");
    const std::string witness = provenance.witness ? provenance.witness->name : "";
    switch (provenance.source) {
      case Source::Constants:
        return add(
            node, Cause::Foldable,
            cat(subject, " as operands. They are all constant, yet the op was left dynamic."));
      case Source::Parameter:
        return add(node, Cause::Parameter,
                   cat(subject, " from ", witness,
                       ", which is an argument of the function and not a constant."));
      case Source::Data:
        return add(node, Cause::Data,
                   cat(subject, " from values that depend on the input ", witness, "."));
      default:
        return add(node, Cause::Unknown,
                   cat(subject, " from values that are computed at run time, from ", witness, "."));
    }
  }

  void add(const Node& node, Cause cause, std::string explanation) {
    factsOf(node.id).isAccountedFor = true;
    origins_.push_back(
        {node.id, cause, std::move(explanation), remedyFor(cause, module_.info().format)});
  }

  const Module& module_;
  std::vector<const Node*> nodes_;
  std::vector<Facts> facts_;
  /// Of functions: those that have a body, and those whose callers account for dynamic arguments.
  std::set<std::string> defined_;
  std::set<std::string> calledWithDynamic_;
  /// Those that the current function has declared so far.
  std::set<std::string> symbols_;
  std::vector<ShapeOrigin> origins_;
};

}  // namespace

std::vector<ShapeOrigin> dumpOrigins(const Module& module) { return OriginFinder(module).find(); }

}  // namespace irscope
