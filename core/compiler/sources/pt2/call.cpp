#include "core/compiler/sources/pt2/call.h"

#include <algorithm>

#include "core/compiler/ops/infer_context.h"
#include "core/compiler/sources/pt2/conversions.h"

namespace irscope::pt2 {

Call::Call(Draft& draft) : d(draft), names_(draft.attributes().texts(kArguments)) {
  if (d.attributes().has(kUnread)) decline("its argument ", d.attributes().text(kUnread));
}

std::string_view Call::overload() const {
  return std::string_view(d.root().op).substr(d.root().op.rfind('.') + 1);
}

bool Call::has(std::string_view name) const {
  return d.attributes().has(name) || std::ranges::count(names_, name) > 0;
}

Values Call::values(std::string_view name) const {
  Values found;
  for (size_t i = 0; i < names_.size(); ++i)
    if (names_[i] == name) found.push_back(d.root().operand(i));
  return found;
}

Value Call::value(std::string_view name) const {
  if (const auto place = std::ranges::find(names_, name); place != names_.end()) {
    if (isComplex(place - names_.begin())) decline("it works on complex numbers");
    return d.root().operand(place - names_.begin());
  }
  const Attribute* literal = d.attributes().find(name);
  if (!literal) return {};
  if (const auto* whole = std::get_if<int64_t>(literal)) return d.integer(*whole);
  return d.constant(Tensor::scalar(DType::F64, d.attributes().real(name)));
}

Value Call::as(std::string_view name, DType dtype) const {
  const Value given = value(name);
  if (!given) return given;
  if (!isNumeric(dtype)) decline("its type is ", nameOf(dtype));
  return values(name).empty() ? d.constant(d.data(given)->castTo(dtype))
                              : phrases::cast(d, given, dtype);
}

std::string_view Call::subject() const {
  for (const std::string_view name : {"self", "input", "a"})
    if (has(name)) return name;
  if (names_.empty()) fail("it has no operand");
  return names_.front();
}

Value Call::self() const { return value(subject()); }

Value Call::anySelf() const {
  if (!isComplex()) return self();
  if (!isFloat(d.dtype(d.root().operand(0)))) decline("it works on complex numbers");
  return d.root().operand(0);
}

Value Call::list(std::string_view name) const {
  return d.attributes().has(name) ? d.ints(ints(name)) : phrases::listOf(d, values(name));
}

int64_t Call::integer(std::string_view name, int64_t fallback) const {
  const Shape given = ints(name, {fallback});
  if (given.size() != 1) fail("its ", name, " is not one number");
  return given[0];
}

double Call::real(std::string_view name, double fallback) const {
  const Value given = value(name);
  if (given && (!d.data(given) || d.data(given)->size() != 1))
    decline("its ", name, " is not constant");
  return given ? d.data(given)->at(0) : fallback;
}

Shape Call::ints(std::string_view name, Shape fallback) const {
  if (!has(name)) return fallback;
  const Attribute* literal = d.attributes().find(name);
  if (literal && std::holds_alternative<int64_t>(*literal)) return {std::get<int64_t>(*literal)};
  if (literal) return d.attributes().integers(name);
  const Tensor* known = d.data(list(name));
  if (!known) decline("its ", name, " depends on sizes that are not pinned");
  return known->toInts();
}

Shape Call::perAxis(std::string_view name, size_t count, int64_t fallback) const {
  Shape given = ints(name);
  if (given.size() <= 1) given.resize(count, given.empty() ? fallback : given[0]);
  if (given.size() != count) fail("its ", name, " is not for ", count, " axes");
  return given;
}

DType Call::resultType(size_t result) const {
  if (result >= resultCount()) fail("it has too few results");
  const auto& declared = d.root().results[result].declared;
  return declared ? declared->dtype : DType::Unknown;
}

int64_t Call::axisOf(int64_t written, int64_t added) const {
  return static_cast<int64_t>(normalizeAxis(written, std::max<int64_t>(selfRank() + added, 1)));
}

void Call::finish(Value value, size_t result) const {
  if (!d.isWanted(result)) return;
  const DType dtype = resultType(result);
  d.set(dtype == DType::Unknown || dtype == DType::C64 ? value : phrases::cast(d, value, dtype),
        result);
}

void Call::finishAll(const Values& results) const {
  for (size_t i = 0; const Value result : results) finish(result, i++);
}

void addAs(OpConversions& all, std::initializer_list<const char*> names,
           const OpConversion& conversion) {
  for (const char* name : names) all.emplace_back(conversion).name = name;
}

}  // namespace irscope::pt2
