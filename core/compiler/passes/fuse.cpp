#include <algorithm>
#include <unordered_map>

#include "core/compiler/ops/op_def.h"
#include "core/compiler/passes/passes.h"

namespace irscope {
namespace {

constexpr size_t kMaxKernelOps = 32;
constexpr std::string_view kRule = "fuse-kernel";

/// Grown backwards from its one result. All else that it computes stays inside, so it cannot take
/// part in a cycle.
struct Kernel {
  std::vector<NodeId> members;
  bool hasProducer = false;
};

bool isFusible(const Node& node) {
  return node.isOp() && node.def && node.results.size() == 1 && node.results[0].type.dims &&
         isFloat(node.results[0].type.dtype) &&
         (node.def->fusion == Fusion::Elementwise || node.def->fusion == Fusion::Producer);
}

class Fuser {
 public:
  explicit Fuser(Rewriter& rewriter) : rewriter_(rewriter) {}

  void run() {
    const std::vector<const Node*> nodes =
        rewriter_.base()->descendants(*rewriter_.base()->entry());
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node)
      if (isFusible(**node) && rewriter_.node(rewriter_.parent((*node)->id)).op != kFusedGroup)
        assign(**node);
    for (auto kernel = kernels_.rbegin(); kernel != kernels_.rend(); ++kernel) {
      std::vector<NodeId>& members = kernel->members;
      if (members.size() < 2) continue;
      std::ranges::reverse(members);
      rewriter_.transact(kRule, members, [&] {
        rewriter_.group(members, kFusedGroup, rewriter_.node(members.front()).name + ".fused");
      });
    }
  }

 private:
  void assign(const Node& node) {
    const std::vector<NodeId> users = rewriter_.users(node.result());
    if (users.empty()) return;
    const auto joined = kernelOf_.find(users.front());
    const char* obstacle = joined == kernelOf_.end() ? "" : whyNotJoin(node, users, joined->second);
    if (obstacle && *obstacle != '\0') rewriter_.decline(kRule, node.id, obstacle);
    if (obstacle) kernels_.emplace_back();

    const size_t index = obstacle ? kernels_.size() - 1 : joined->second;
    kernels_[index].members.push_back(node.id);
    kernels_[index].hasProducer = node.def->fusion == Fusion::Producer;
    if (node.def->fusion == Fusion::Elementwise) kernelOf_[node.id] = index;
  }

  /// Null if it can.
  const char* whyNotJoin(const Node& node, const std::vector<NodeId>& users, size_t index) const {
    const Kernel& kernel = kernels_[index];
    const Node& last = rewriter_.node(kernel.members.front());
    const auto isMember = [&](NodeId id) { return std::ranges::count(kernel.members, id) > 0; };
    if (!std::ranges::all_of(users, isMember))
      return "its result is also needed outside the kernel";
    if (!rewriter_.inSameBlock(node.id, last.id) || node.placement != last.placement)
      return "its user runs elsewhere";
    if (kernel.hasProducer)
      return "its user's kernel already starts with a convolution or a product";
    if (node.results[0].type.dims != last.results[0].type.dims)
      return "its user broadcasts it, and would compute it many times";
    return kernel.members.size() < kMaxKernelOps ? nullptr : "its user's kernel is full";
  }

  Rewriter& rewriter_;
  std::vector<Kernel> kernels_;
  /// For the elementwise ops, which others may join.
  std::unordered_map<NodeId, size_t> kernelOf_;
};

}  // namespace

Pass fuse() {
  return {"fuse",
          "Groups elementwise ops, and the convolution or product before them, into kernels.",
          [](Rewriter& rewriter, const Progress&) { Fuser(rewriter).run(); }};
}

}  // namespace irscope
