#include "core/compiler/ir/verifier.h"

#include "core/compiler/ir/prefetch.h"
#include "core/support/error.h"

namespace irscope {
namespace {

class Verifier {
 public:
  explicit Verifier(const Module& module) : module_(module), states_(module.idLimit()) {}

  void run() {
    checkRegions(module_.root());
    for (size_t index = 0; index < states_.size(); ++index) {
      const Node* node = module_.find(static_cast<NodeId>(index));
      if (node && node->id != module_.root().id && states_[index] == State::Unseen)
        reject(*node, "stands in no block");
    }
  }

 private:
  enum class State : uint8_t { Unseen, InScope, OutOfScope };

  [[noreturn]] static void reject(const Node& node, std::string_view fault) {
    fail("invalid IR: ", describe(node), ' ', fault);
  }

  void checkRegions(const Node& owner) {
    for (const Region& region : owner.regions) {
      for (const Block& block : region.blocks) checkBlock(owner, block);
      for (const Block& block : region.blocks) {
        for (const NodeId id : block.arguments) states_[indexOf(id)] = State::OutOfScope;
        for (const NodeId id : block.nodes) states_[indexOf(id)] = State::OutOfScope;
      }
    }
    if (owner.role == Role::Group && module_.resultsOf(owner.body()).size() != owner.results.size())
      reject(owner, "does not yield its results");
  }

  void checkBlock(const Node& owner, const Block& block) {
    for (const NodeId id : block.arguments) define(owner, module_.node(id));
    for (size_t i = 0; const NodeId id : block.nodes) {
      prefetchAhead(i++, block.nodes, module_);
      const Node& node = module_.node(id);
      if (node.role == Role::Terminator && id != block.nodes.back())
        reject(node, "is not last in its block");
      for (const Value operand : node.operands) checkOperand(node, operand);
      checkRegions(node);
      define(owner, node);
    }
    if (owner.role != Role::Module &&
        (block.nodes.empty() || module_.node(block.nodes.back()).role != Role::Terminator))
      reject(owner, "has a block without a terminator");
  }

  void checkOperand(const Node& user, Value operand) const {
    if (!operand) return;
    const Node* source = module_.find(operand.node);
    if (!source || operand.index >= source->results.size())
      reject(user, "uses a value that does not exist");
    if (states_[indexOf(source->id)] != State::InScope)
      reject(user, cat("uses ", describe(*source), ", which is not defined ahead of it"));
  }

  void define(const Node& owner, const Node& node) {
    if (states_[indexOf(node.id)] != State::Unseen) reject(node, "stands in two places");
    if (module_.parent(node.id) != owner.id) reject(node, "has the wrong parent");
    states_[indexOf(node.id)] = State::InScope;
  }

  const Module& module_;
  std::vector<State> states_;
};

}  // namespace

void verify(const Module& module) { Verifier(module).run(); }

}  // namespace irscope
