#include "core/compiler/partition/context_facts.h"

#include <algorithm>

#include "core/compiler/ops/standard/schemas.h"
#include "core/compiler/partition/judge.h"

namespace irscope {
namespace {

/// A dump has no opset; this is one that every toolchain takes.
constexpr int64_t kOpsetOfDumps = 17;

Fact truth(bool holds) { return number(holds ? 1 : 0); }

std::optional<int64_t> opsetOf(const Subject& s) {
  const auto found = s.module.info().opsets.find("");
  if (found != s.module.info().opsets.end()) return found->second;
  return s.module.isDump() ? std::optional<int64_t>(kOpsetOfDumps) : std::nullopt;
}

Fact producerKind(const Subject& s, size_t operand) {
  Value value = s.node.operand(operand);
  if (!value) return "none";
  if (isConstantOperand(s, operand)) return "constant";
  while (s.intake.of(value.node).fate == Intake::Fate::Dropped)
    value = s.module.producer(value).operand(0);
  const Node& producer = s.module.producer(value);
  return producer.isOp() ? profileName(producer) : "input";
}

Fact consumerKind(const Subject& s, size_t /*operand*/) {
  const std::vector<NodeId>& users = s.uses.users(s.node.id);
  if (users.size() != 1) return users.empty() ? "none" : "several";
  const Node& user = s.module.node(users.front());
  return user.isOp() ? profileName(user) : "output";
}

const Node* dequantiserOf(const Subject& s, size_t operand) {
  const Value value = s.node.operand(operand);
  if (!value || !s.intake.of(s.node.id).isQdqGroup) return nullptr;
  return s.module.producer(value).is("DequantizeLinear") ? &s.module.producer(value) : nullptr;
}

Fact storedDtype(const Subject& s, size_t operand) {
  const Node* dequantiser = dequantiserOf(s, operand);
  const Value value = dequantiser ? dequantiser->operand(0) : s.node.operand(operand);
  return value ? dtypeFact(s.module.type(value).dtype) : Fact();
}

Fact resultStoredDtype(const Subject& s, size_t /*operand*/) {
  const Node* last = &s.node;
  while (!s.uses.users(last->id).empty() &&
         s.intake.of(s.uses.users(last->id)[0]).host == s.node.id)
    last = &s.module.node(s.uses.users(last->id)[0]);
  return last->results.empty() ? Fact() : dtypeFact(last->results[0].type.dtype);
}

Fact isPerAxis(const Subject& s, size_t operand) {
  const Node* dequantiser = dequantiserOf(s, operand);
  const Dims* dims = dequantiser ? s.module.dims(dequantiser->operand(1)) : nullptr;
  return truth(dims && !dims->empty() && *dims != Dims{1});
}

Fact zeroPoint(const Subject& s, size_t operand) {
  const Node* dequantiser = dequantiserOf(s, operand);
  if (!dequantiser || !dequantiser->operand(2)) return number(0);
  return findFact("value")({s.module, *dequantiser, s.intake, s.uses}, 2);
}

}  // namespace

const std::map<std::string_view, FactReader>& contextFacts() {
  using S = const Subject&;
  static const std::map<std::string_view, FactReader> table{
      {"opset",
       [](S s, size_t) { return opsetOf(s) ? number(static_cast<double>(*opsetOf(s))) : Fact(); }},
      {"since",
       [](S s, size_t) {
         const auto since =
             opsetOf(s) ? sinceVersion(profileName(s.node), *opsetOf(s)) : std::nullopt;
         return since ? number(*since) : Fact();
       }},
      {"producer", producerKind},
      {"consumer", consumerKind},
      {"is_output",
       [](S s, size_t) {
         return truth(std::ranges::any_of(s.uses.users(s.node.id), [&](NodeId user) {
           return s.module.node(user).role == Role::Terminator;
         }));
       }},
      {"becomes_gemm", [](S s, size_t) { return truth(s.intake.of(s.node.id).becomesGemm); }},
      {"qdq", [](S s, size_t) { return truth(s.intake.of(s.node.id).isQdqGroup); }},
      {"stored_dtype", storedDtype},
      {"result_stored_dtype", resultStoredDtype},
      {"per_axis", isPerAxis},
      {"zero_point", zeroPoint},
  };
  return table;
}

}  // namespace irscope
