#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/compiler/ir/tensor.h"

namespace irscope {

/// An attribute that we carry along without reading it: a serialised ONNX `AttributeProto`.
struct OpaqueAttribute {
  std::string bytes;

  bool operator==(const OpaqueAttribute&) const = default;
};

using Attribute =
    std::variant<int64_t, double, std::string, std::vector<int64_t>, std::vector<double>,
                 std::vector<std::string>, Tensor, OpaqueAttribute>;

/// Long lists and tensors are abridged.
std::string toString(const Attribute& attribute);

/// Named attributes, sorted by name. A getter gives its fallback when the attribute is absent, and
/// throws an `Error` when it has another type.
class Attributes {
 public:
  using Entry = std::pair<std::string, Attribute>;

  Attributes();
  Attributes(std::initializer_list<Entry> entries);
  // Out of line, so that the variant's code is compiled once.
  Attributes(const Attributes&);
  Attributes(Attributes&&) noexcept;
  Attributes& operator=(const Attributes&);
  Attributes& operator=(Attributes&&) noexcept;
  ~Attributes();

  const Attribute* find(std::string_view name) const;
  bool has(std::string_view name) const { return find(name) != nullptr; }

  int64_t integer(std::string_view name, int64_t fallback = 0) const;
  double real(std::string_view name, double fallback = 0) const;
  std::string text(std::string_view name, std::string_view fallback = {}) const;
  std::vector<int64_t> integers(std::string_view name, std::vector<int64_t> fallback = {}) const;
  std::vector<double> reals(std::string_view name) const;
  std::vector<std::string> texts(std::string_view name) const;
  Tensor tensor(std::string_view name) const;

  void set(std::string_view name, Attribute value);
  void erase(std::string_view name);

  bool empty() const { return entries_.empty(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  bool operator==(const Attributes& other) const;

 private:
  std::vector<Entry> entries_;
};

}  // namespace irscope
