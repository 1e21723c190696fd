#include "core/compiler/ops/channels_last.h"

#include <deque>
#include <map>

#include "core/compiler/ops/eval_context.h"
#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/infer_context.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// Lets a standard rule make its `?`s through the context of the NHWC node.
class ForwardedUnknowns final : public Unknowns {
 public:
  explicit ForwardedUnknowns(InferContext& context) : context_(context) {}

  Origin originOfValues(size_t operand, std::string_view what) override {
    const auto origins = context_.unknownFrom(operand, what).origins();
    return origins.empty() ? Origin{} : *origins.front();
  }
  Dim fresh(const Origin& origin) override { return context_.unknown(origin); }
  void noteNeed(const SizeCondition& condition, std::string_view need) override {
    context_.require(condition, need);
  }

 private:
  InferContext& context_;
};

struct ChannelsLast {
  static void infer(InferContext& c) {
    const Type image = transposed(Type::tensor(c.dtype(0), c.dims(0, 4)), kToNchw);
    std::vector<const Type*> operands{&image};
    for (size_t i = 1; i < c.operandCount(); ++i)
      operands.push_back(c.has(i) ? &c.type(i) : nullptr);
    const Node standard = channelsFirstForm(c.node());
    ForwardedUnknowns unknowns(c);
    c.setType(transposed(
        InferContext::apply(standard.def->infer, standard, operands, unknowns).front(), kToNhwc));
  }

  static void evaluate(EvalContext& c) {
    std::vector<Tensor> operands{transpose(c.operand(0), kToNchw)};
    for (size_t i = 1; i < c.operandCount(); ++i) operands.push_back(c.operand(i));
    c.set(transpose(irscope::evaluate(channelsFirstForm(c.node()), operands).front(), kToNhwc));
  }
};

/// By the standard op's name.
const std::map<std::string_view, OpDef>& nhwcForms() {
  static std::deque<std::string> names;
  static const auto byKind = [] {
    std::map<std::string_view, OpDef> defs;
    for (const OpDef* standard : allOps()) {
      if (!standard->has(Trait::HasNhwcForm)) continue;
      OpDef& def = defs[standard->name] =
          standard->without(Trait::HasNhwcForm).with(Arithmetic::Unknown);
      def.name = names.emplace_back(cat(kOwnDomain, '.', standard->name));
      def.infer = ChannelsLast::infer;
      def.evaluate = standard->evaluate ? ChannelsLast::evaluate : nullptr;
      def.expand = nullptr;
      if (def.fusion != Fusion::Producer) def.fusion = Fusion::None;
    }
    return defs;
  }();
  return byKind;
}

}  // namespace

bool hasChannelsLastForm(const Node& node) { return node.def && node.def->has(Trait::HasNhwcForm); }

void makeChannelsLast(Node& node) {
  node.def = &nhwcForms().at(node.kind);
  node.domain = kOwnDomain;
  node.kind.clear();
  node.attributes.set("layout", std::string("NHWC"));
}

bool isChannelsLastOp(const Node& node) { return node.def && node.domain == kOwnDomain; }

Node channelsFirstForm(Node node) {
  node.domain.clear();
  node.kind = node.op;
  node.def = findOp("", node.op);
  node.attributes.erase("layout");
  return node;
}

const std::string& standardKind(const Node& node) {
  return isChannelsLastOp(node) ? node.op : node.kind;
}

Type transposed(Type type, const std::vector<int64_t>& permutation) {
  type.contents.reset();
  if (!type.dims || type.dims->size() != permutation.size()) return type;
  const Dims before = *type.dims;
  for (size_t axis = 0; axis < before.size(); ++axis)
    (*type.dims)[axis] = before[permutation[axis]];
  return type;
}

}  // namespace irscope
