#pragma once

#include "core/compiler/sources/conversion/dialect.h"
#include "core/compiler/sources/conversion/phrases.h"

namespace irscope::pt2 {

inline constexpr std::string_view kDropsAtRandom =
    "it drops elements at random; export the model after .eval()";

/// One ATen op while it is converted: its arguments by the names in its schema, whether the file
/// has them as literals or computes them. One that is None is absent.
class Call {
 public:
  explicit Call(Draft& draft);

  Draft& d;

  /// "Tensor" of "aten.add.Tensor".
  std::string_view overload() const;
  bool has(std::string_view name) const;
  /// A literal becomes an i64 or an f64. No value if it is absent.
  Value value(std::string_view name) const;
  Value as(std::string_view name, DType dtype) const;
  /// In the type of the result.
  Value promoted(std::string_view name) const { return as(name, resultType()); }
  /// "self", or what its schema calls the first tensor.
  std::string_view subject() const;
  /// Declines for complex numbers.
  Value self() const;
  /// The elements of a list; one that is None is no value.
  Values values(std::string_view name) const;
  /// As one tensor of i64.
  Value list(std::string_view name) const;

  // These decline unless the argument is constant.
  int64_t integer(std::string_view name, int64_t fallback = 0) const;
  bool flag(std::string_view name, bool fallback = false) const {
    return integer(name, fallback ? 1 : 0) != 0;
  }
  double real(std::string_view name, double fallback) const;
  Shape ints(std::string_view name, Shape fallback = {}) const;
  /// A single number stands for all.
  Shape perAxis(std::string_view name, size_t count, int64_t fallback) const;
  std::string text(std::string_view name) const { return d.attributes().text(name); }

  size_t resultCount() const { return d.root().results.size(); }
  /// `Unknown` if the file does not say.
  DType resultType(size_t result = 0) const;
  /// Such a tensor is held as reals, with a last axis of 2.
  bool isComplex(size_t operand = 0) const { return d.isComplexInFile(operand); }
  /// `self`, complex or not, and the rank that PyTorch gives it.
  Value anySelf() const;
  int64_t selfRank() const { return d.rank(anySelf()) - (isComplex() ? 1 : 0); }
  /// An axis of `self`, from the start. `added` is for an op that makes one.
  int64_t axisOf(int64_t written, int64_t added = 0) const;
  int64_t axis(std::string_view name, int64_t fallback = 0) const {
    return axisOf(integer(name, fallback));
  }

  /// Converts it to the type that the file gives it.
  void finish(Value value, size_t result = 0) const;
  void finishAll(const Values& results) const;

 private:
  std::vector<std::string> names_;
};

/// `convert` takes a `Call&`, and gives the result or else finishes the call itself.
template <typename Convert>
OpConversion asCall(std::string name, std::string_view mainKind, const Convert& convert,
                    MacsRule macs = nullptr) {
  return {std::move(name), mainKind,
          [convert = std::decay_t<Convert>(convert)](Draft& draft) {
            Call call(draft);
            if constexpr (std::is_void_v<decltype(convert(call))>)
              convert(call);
            else
              call.finish(convert(call));
          },
          macs};
}

/// The same conversion under each of its names.
void addAs(OpConversions& all, std::initializer_list<const char*> names,
           const OpConversion& conversion);

}  // namespace irscope::pt2
