#include "core/compiler/partition/intake.h"

#include <algorithm>
#include <ranges>

#include "core/compiler/ops/family.h"
#include "core/compiler/ops/traits.h"
#include "core/compiler/partition/ort_shapes.h"
#include "core/compiler/partition/spelled_out.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope {
namespace {

using Fate = Intake::Fate;

using dumps::isAnyOf;

class IntakePredictor {
 public:
  IntakePredictor(const Module& module, FrontEnd frontEnd)
      : module_(module),
        isOrt_(frontEnd == FrontEnd::OnnxRuntime),
        nodes_(module.allNodes()),
        uses_(module),
        intake_(module) {
    intake_.bindsDefaults = !isOrt_;
    std::erase_if(nodes_, [](const Node* node) { return !node->isOp(); });
  }

  Intake run(bool formsQdqGroups) && {
    for (const Node* node : nodes_) {
      if (isOrt_ && !folds(*node)) inferAsOrt(*node);
      if (folds(*node))
        intake_.of(node->id).fate = Fate::Folded;
      else if (doesNothing(*node))
        intake_.of(node->id).fate = Fate::Dropped;
    }
    for (const Node* node : nodes_)
      if (isOrt_ && isKept(*node)) rewriteAsOrt(*node);
    dropUnneeded();
    for (const Node* node : nodes_)
      if (isKept(*node) && !intake_.of(node->id).standIn) fuse(*node);
    for (const Node* node : nodes_)
      if (formsQdqGroups && isKept(*node)) formQdqGroup(*node);
    for (const Node* node : nodes_)
      if (formsQdqGroups && node->is("DequantizeLinear") && isKept(*node)) joinQdqGroup(*node);
    return std::move(intake_);
  }

 private:
  bool isKept(const Node& node) const { return intake_.of(node.id).fate == Fate::Kept; }
  bool isConstant(Value value) const { return !value || intake_.isConstant(module_, value); }
  bool isStatic(Value value) const {
    return module_.type(value).staticShape() &&
           intake_.of(value.node).sight == Intake::Sight::Sizes;
  }

  bool isOutput(const Node& node) const {
    return std::ranges::any_of(uses_.users(node.id), [&](NodeId user) {
      return module_.node(user).role == Role::Terminator;
    });
  }

  const Node* onlyUser(const Node& node) const {
    const std::vector<NodeId>& users = uses_.users(node.id);
    return users.size() == 1 && module_.node(users[0]).isOp() ? &module_.node(users[0]) : nullptr;
  }

  bool folds(const Node& node) const {
    // Quantised weights stay behind their DequantizeLinear.
    if (node.is("DequantizeLinear") || isRandom(node) || !node.regions.empty()) return false;
    if (hasTrait(node, Trait::ReadsOnlySizes) && isStatic(node.operand(0))) return true;
    return !node.kind.empty() &&
           std::ranges::all_of(node.operands, [&](Value value) { return isConstant(value); });
  }

  bool doesNothing(const Node& node) const {
    if (node.results.empty() || !node.operand(0)) return false;
    const Type& from = module_.type(node.operand(0));
    const Type& to = node.results[0].type;
    // An input cannot be an output too, so something has to stand between them.
    if (isOutput(node) && !module_.producer(node.operand(0)).isOp()) return false;
    if (node.is("Dropout") && node.operand(2)) {
      const Tensor* isTraining = module_.constant(node.operand(2));
      return isTraining && isTraining->size() == 1 && isTraining->at(0) == 0;
    }
    if (isAnyOf(node.kind, {"Identity", "Dropout"})) return true;
    if (isAnyOf(node.kind, {"Cast", "CastLike"}))
      return from.dtype == to.dtype && to.dtype != DType::Unknown;
    if (node.is("Expand"))
      return isConstant(node.operand(1)) && isStatic(node.operand(0)) && from.dims == to.dims;
    return isOrt_ && isNeutralArithmetic(node);
  }

  /// x + 0 and x · 1.
  bool isNeutralArithmetic(const Node& node) const {
    if (!isAnyOf(node.kind, {"Add", "Sub", "Mul", "Div"}) || isOutput(node)) return false;
    const Tensor* number = module_.constant(node.operand(1));
    const Dims* dims = module_.dims(node.operand(0));
    return number && isConstant(node.operand(1)) && number->size() == 1 &&
           isNumeric(number->dtype()) && dims &&
           std::cmp_less_equal(number->rank(), dims->size()) &&
           number->toDoubles()[0] == (isAnyOf(node.kind, {"Add", "Sub"}) ? 0 : 1);
  }

  void inferAsOrt(const Node& node) {
    if (const Tensor shape = shapeFusedByOrt(module_, intake_, uses_, node))
      intake_.of(node.operand(1).node) = {.fate = Fate::Folded, .replacement = shape};
    inferShapesAsOrt(module_, intake_, node);
  }

  void rewriteAsOrt(const Node& node) {
    if (auto spelled = fusedByOrt(module_, uses_, node)) {
      for (const NodeId part : spelled->parts)
        attach(module_.node(part), Fate::BeforeHost, node.id);
      intake_.of(node.id).standIn = std::make_shared<const Node>(std::move(spelled->op));
    } else if (node.is("CastLike")) {
      auto cast = std::make_shared<Node>(node);
      cast->op = cast->kind = "Cast";
      cast->operands.resize(1);
      cast->attributes.set("to", static_cast<int64_t>(node.results[0].type.dtype));
      intake_.of(node.id).standIn = std::move(cast);
    } else if (const Node* user = onlyUser(node);
               node.is("Relu") && user && user->is("Clip") && isConstant(user->operand(1))) {
      attach(node, Fate::BeforeHost, user->id);
    }
  }

  void dropUnneeded() {
    std::vector<bool> isNeeded(module_.idLimit());
    const auto needs = [&](NodeId user) {
      return !module_.node(user).isOp() ||
             (isNeeded[indexOf(user)] && intake_.of(user).fate != Fate::Folded);
    };
    for (const Node* node : std::views::reverse(nodes_)) {
      isNeeded[indexOf(node->id)] = std::ranges::any_of(uses_.users(node->id), needs);
      if (!isNeeded[indexOf(node->id)] && isKept(*node)) intake_.of(node->id).fate = Fate::Dropped;
    }
  }

  void attach(const Node& node, Fate fate, NodeId host) {
    intake_.of(node.id).fate = fate;
    intake_.of(node.id).host = host;
  }

  void fuse(const Node& node) {
    if (!node.operand(0) || node.results.empty()) return;
    if (node.is("Pad")) return fusePad(node);
    const bool isBiasFirst = node.is("Add") && isConstant(node.operand(0));
    const Node& producer = module_.producer(node.operand(isBiasFirst ? 1 : 0));
    const Intake::Entry& before = intake_.of(producer.id);
    const Node& host = before.fate == Fate::AfterHost ? module_.node(before.host) : producer;
    const auto isOthersConstant = [&](const Node& op, Value data) {
      return std::ranges::all_of(op.operands, [&](Value v) { return v == data || isConstant(v); });
    };
    if (!host.isOp() || !isKept(host) || onlyUser(producer) != &node ||
        !isOthersConstant(node, producer.result()))
      return;
    const Value other = node.operand(isBiasFirst ? 0 : 1);
    if (host.is("Conv") && isOthersConstant(host, host.operand(0)) &&
        (node.is("BatchNormalization") ||
         (isAnyOf(node.kind, {"Add", "Mul"}) && !isBiasFirst && isPerChannel(other, host))))
      return attach(node, Fate::AfterHost, host.id);
    if (isOrt_ && node.is("Add") && producer.is("MatMul") && isGemmBias(other, host)) {
      attach(node, Fate::AfterHost, host.id);
      intake_.of(host.id).becomesGemm = true;
    }
  }

  bool isPerChannel(Value operand, const Node& convolution) const {
    const Dims* dims = module_.dims(operand);
    const Dims* image = module_.dims(convolution.result());
    if (!dims || !image || image->size() < 3) return false;
    Dims expected(image->size(), 1);
    expected[1] = (*image)[1];
    return *dims == expected || *dims == Dims(expected.begin() + 1, expected.end());
  }

  bool isGemmBias(Value bias, const Node& product) const {
    const Dims* rows = module_.dims(product.operand(0));
    const Dims* matrix = module_.dims(product.operand(1));
    const Dims* dims = module_.dims(bias);
    return rows && matrix && dims && matrix->size() == 2 && isFloat(module_.type(bias).dtype) &&
           (rows->size() == 2 || isStatic(product.operand(0))) && *dims == Dims{matrix->back()};
  }

  /// Zeros around an image become the padding of the window that follows.
  void fusePad(const Node& pad) {
    const Node* user = onlyUser(pad);
    const Tensor* pads = module_.constant(pad.operand(1));
    const Tensor* filler = module_.constant(pad.operand(2));
    if (!user || !isAnyOf(user->kind, {"Conv", "AveragePool"}) ||
        user->operand(0) != pad.result() ||
        user->attributes.text("auto_pad", "NOTSET") != "NOTSET" || !pads || pads->size() < 6 ||
        pad.operand(3) || pad.attributes.text("mode", "constant") != "constant" ||
        (pad.operand(2) && (!filler || filler->size() != 1 || filler->toDoubles()[0] != 0)))
      return;
    const std::vector<int64_t> amounts = pads->toInts();
    for (size_t i = 0; i < amounts.size(); ++i)
      if (amounts[i] < 0 || (i % (amounts.size() / 2) < 2 && amounts[i] != 0)) return;
    attach(pad, Fate::BeforeHost, user->id);
  }

  void formQdqGroup(const Node& node) {
    if (hasTrait(node, Trait::Quantiser) || !node.regions.empty() || node.results.empty()) return;
    // Only the first operand of these is data; a Resize's scales are floats all the same.
    const size_t count = isAnyOf(node.kind, {"Resize", "Clip", "Pad"}) ? 1 : node.operands.size();
    size_t dequantised = 0;
    for (const Value operand : node.operands | std::views::take(count)) {
      if (!operand || !isFloat(module_.type(operand).dtype)) continue;
      if (module_.producer(operand).is("DequantizeLinear"))
        ++dequantised;
      else if (!isConstant(operand) || operand == node.operand(0) || operand == node.operand(1))
        return;
    }
    std::vector<const Node*> tail;
    // A quantiser's range can make an activation before it redundant.
    if (const Node* user = onlyUser(node); user && isAnyOf(user->kind, {"Relu", "Clip"}))
      tail.push_back(user);
    const Node& last = tail.empty() ? node : *tail.back();
    for (const NodeId user : uses_.users(last.id)) {
      if (module_.node(user).is("QuantizeLinear"))
        tail.push_back(&module_.node(user));
      else if (isFloat(last.results[0].type.dtype))
        return;
    }
    if (dequantised == 0 || (isOrt_ && !tail.empty() && !suitsOrt(node, *tail.back()))) return;
    intake_.of(node.id).isQdqGroup = true;
    for (const Node* member : tail) attach(*member, Fate::AfterHost, node.id);
  }

  /// The first operand and the result have one type, and for an op that only moves data one scale.
  bool suitsOrt(const Node& node, const Node& quantiser) const {
    const Node& dequantiser = module_.producer(node.operand(0));
    if (!dequantiser.is("DequantizeLinear") || !quantiser.is("QuantizeLinear")) return true;
    if (module_.type(dequantiser.operand(0)).dtype != quantiser.results[0].type.dtype) return false;
    const auto isSame = [&](size_t operand) {
      const Tensor* a = module_.constant(dequantiser.operand(operand));
      const Tensor* b = module_.constant(quantiser.operand(operand));
      return a && b ? a->toDoubles() == b->toDoubles() : a == b;
    };
    return !isAnyOf(node.kind,
                    {"Gather", "GatherElements", "Reshape", "Expand", "Flatten", "Transpose",
                     "MaxPool", "Resize", "Squeeze", "Unsqueeze", "Tile"}) ||
           (isSame(1) && isSame(2));
  }

  /// One that feeds several groups is copied for each, and is shown with the first.
  void joinQdqGroup(const Node& dequantiser) {
    const std::vector<NodeId>& users = uses_.users(dequantiser.id);
    if (!users.empty() &&
        std::ranges::all_of(users, [&](NodeId user) { return intake_.of(user).isQdqGroup; }))
      attach(dequantiser, Fate::BeforeHost, users.front());
  }

  const Module& module_;
  bool isOrt_;
  std::vector<const Node*> nodes_;
  UseIndex uses_;
  Intake intake_;
};

}  // namespace

bool Intake::isConstant(const Module& module, Value value) const {
  const Node& source = module.producer(module.throughGroups(value));
  // In a dump, a parameter is as good as a constant: the compiler's driver has its data.
  if (source.role == Role::Parameter) return module.isDump();
  if (source.role == Role::Constant)
    return bindsDefaults || !module.info().defaults.contains(source.id);
  return of(source.id).fate == Fate::Folded;
}

Intake predictIntake(const Module& module, FrontEnd frontEnd, bool formsQdqGroups) {
  if (frontEnd == FrontEnd::Irscope || module.isDump()) return Intake(module);
  return IntakePredictor(module, frontEnd).run(formsQdqGroups);
}

}  // namespace irscope
