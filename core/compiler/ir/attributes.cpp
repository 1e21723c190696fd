#include "core/compiler/ir/attributes.h"

#include <algorithm>

#include "core/support/error.h"

namespace irscope {
namespace {

constexpr size_t kMaxShownElements = 8;

std::string show(int64_t value) { return cat(value); }
std::string show(double value) { return cat(value); }
std::string show(const OpaqueAttribute&) { return "<opaque>"; }

std::string show(const std::string& value) {
  constexpr size_t kMaxShownBytes = 200;
  std::string shown = value.substr(0, kMaxShownBytes);
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, ' ');
  return cat('"', shown, value.size() > kMaxShownBytes ? "…\"" : "\"");
}

template <typename T>
std::string show(const std::vector<T>& values) {
  const std::span shown = std::span(values).first(std::min(values.size(), kMaxShownElements));
  return cat('[', join(shown, ", ", [](const T& value) { return show(value); }),
             shown.size() < values.size() ? ", …]" : "]");
}

std::string show(const Tensor& tensor) {
  if (!isNumeric(tensor.dtype()) || std::cmp_greater(tensor.size(), kMaxShownElements))
    return typeText(tensor);
  const std::string list =
      isFloat(tensor.dtype()) ? show(tensor.toDoubles()) : show(tensor.toInts());
  return tensor.rank() == 0 ? list.substr(1, list.size() - 2) : list;
}

template <typename T>
T read(const Attributes& attributes, std::string_view name, T fallback, const char* expected) {
  const Attribute* attribute = attributes.find(name);
  if (!attribute) return fallback;
  if (const T* value = std::get_if<T>(attribute)) return *value;
  fail("the attribute '", name, "' is ", toString(*attribute), ", not ", expected);
}

}  // namespace

std::string toString(const Attribute& attribute) {
  return std::visit([](const auto& value) { return show(value); }, attribute);
}

Attributes::Attributes() = default;
Attributes::Attributes(const Attributes&) = default;
Attributes::Attributes(Attributes&&) noexcept = default;
Attributes& Attributes::operator=(const Attributes&) = default;
Attributes& Attributes::operator=(Attributes&&) noexcept = default;
Attributes::~Attributes() = default;

Attributes::Attributes(std::initializer_list<Entry> entries) {
  for (const auto& [name, value] : entries) set(name, value);
}

const Attribute* Attributes::find(std::string_view name) const {
  for (const auto& [key, value] : entries_)
    if (key == name) return &value;
  return nullptr;
}

int64_t Attributes::integer(std::string_view name, int64_t fallback) const {
  return read(*this, name, fallback, "an integer");
}

double Attributes::real(std::string_view name, double fallback) const {
  if (const auto* whole = std::get_if<int64_t>(find(name))) return static_cast<double>(*whole);
  return read(*this, name, fallback, "a number");
}

std::string Attributes::text(std::string_view name, std::string_view fallback) const {
  return read(*this, name, std::string(fallback), "a string");
}

std::vector<int64_t> Attributes::integers(std::string_view name,
                                          std::vector<int64_t> fallback) const {
  return read(*this, name, std::move(fallback), "a list of integers");
}

std::vector<double> Attributes::reals(std::string_view name) const {
  return read<std::vector<double>>(*this, name, {}, "a list of numbers");
}

std::vector<std::string> Attributes::texts(std::string_view name) const {
  return read<std::vector<std::string>>(*this, name, {}, "a list of strings");
}

Tensor Attributes::tensor(std::string_view name) const {
  return read<Tensor>(*this, name, {}, "a tensor");
}

void Attributes::set(std::string_view name, Attribute value) {
  const auto place = std::ranges::lower_bound(entries_, name, std::less<>(), &Entry::first);
  if (place != entries_.end() && place->first == name)
    place->second = std::move(value);
  else
    entries_.emplace(place, std::string(name), std::move(value));
}

void Attributes::erase(std::string_view name) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.first == name; });
}

bool Attributes::operator==(const Attributes& other) const { return entries_ == other.entries_; }

}  // namespace irscope
