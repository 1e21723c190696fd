#include "core/compiler/sources/conversion/dialect.h"

#include "core/compiler/ops/infer_context.h"

namespace irscope {
namespace {

std::vector<const Dialect& (*)()>& dialectGetters() {
  static std::vector<const Dialect& (*)()> getters;
  return getters;
}

void inferAsKnown(InferContext& c) {
  for (size_t i = 0; const Result& result : c.node().results)
    c.setType(result.type.isTyped() || !result.declared ? result.type : *result.declared, i++);
}

}  // namespace

Dialect::Dialect(Facts facts) : facts_(std::move(facts)) {
  for (const auto list : facts_.lists) {
    for (OpConversion& conversion : list()) {
      auto& [kept, def] = known_[conversion.name];
      kept = std::move(conversion);
      def = {.name = kept.name,
             .requiredOperands = 0,
             .infer = inferAsKnown,
             .family = descriptionOf("", kept.mainKind).family,
             .macs = kept.macs};
      if (facts_.hasChannelsLast) def = def.with(Trait::Nhwc);
    }
  }
}

std::vector<const OpConversion*> Dialect::conversions() const {
  std::vector<const OpConversion*> all;
  all.reserve(known_.size());
  for (const auto& [name, entry] : known_) all.push_back(&entry.first);
  return all;
}

const OpConversion* Dialect::conversionOf(const Node& node) const {
  const auto found = known_.find(facts_.nameOf(node));
  return found == known_.end() ? nullptr : &found->second.first;
}

void Dialect::adopt(Node& node) const {
  node.domain = facts_.domain;
  if (const auto found = known_.find(facts_.nameOf(node)); found != known_.end())
    node.def = &found->second.second;
}

DialectRegistration::DialectRegistration(const Dialect& (*get)()) noexcept {
  dialectGetters().push_back(get);
}

const Dialect* findDialect(std::string_view domain) {
  for (const auto get : domain.empty() ? std::vector<const Dialect& (*)()>{} : dialectGetters())
    if (get().facts().domain == domain) return &get();
  return nullptr;
}

}  // namespace irscope
