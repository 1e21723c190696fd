#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/compiler/ir/node.h"

namespace irscope {

class InferContext;
class EvalContext;

/// How an op may take part in a fused kernel.
enum class Fusion : uint8_t {
  None,
  Elementwise,  ///< each result element follows from the operands' elements there, broadcast
  View,         ///< the first operand's bytes under another shape
  Producer,     ///< a heavy kernel that can take an elementwise tail
};

/// What an op computes with, which decides how far a correct result may be from the true one.
enum class Arithmetic : uint8_t {
  Unknown,       ///< its sensitivity to rounding has to be sampled
  Exact,         ///< it moves, picks or compares; unless elementwise, larger values give no smaller
  Basic,         ///< one multiplication, division, root or conversion
  Addition,      ///< of a few operands, which may cancel
  Function,      ///< approximated, to some last places of its result
  UnitFunction,  ///< approximated, to some last places of 1
  Gate,          ///< its operand times such a function
  Products,      ///< sums of products of its first two operands, plus the third
  Reduction,     ///< sums of its operand's elements, or of their powers
  Softmax,       ///< exponentials over their sum, or the logarithm of that
  Normalization,  ///< by the mean and the variance of its own operand
  Affine,         ///< as BatchNormalization, by statistics that it is given
};

/// An ONNX op in its current meaning.
struct OpDef {
  /// "Conv"; "com.microsoft.QLinearAdd" outside the default domain.
  std::string_view name;
  /// How many leading operands must be there.
  size_t requiredOperands = 1;
  void (*infer)(InferContext&) = nullptr;
  /// Null where we know only the type rule; engines then delegate the node.
  void (*evaluate)(EvalContext&) = nullptr;
  Fusion fusion = Fusion::None;
  Arithmetic arithmetic = Arithmetic::Unknown;

  OpDef with(Arithmetic its) const {
    OpDef def = *this;
    def.arithmetic = its;
    return def;
  }
};

using OpList = std::vector<OpDef>;

/// A file of definitions ends with `const OpRegistration kItsOps{itsOps};`.
struct OpRegistration {
  explicit OpRegistration(OpList (*list)()) noexcept;
};

const OpDef* findOp(std::string_view domain, std::string_view op);
/// Sorted by name.
std::vector<const OpDef*> allOps();

/// An op of the default domain, ready for `Rewriter::insert`. Its one result is named like it.
Node makeOp(std::string_view op, std::string name, std::vector<Value> operands,
            Attributes attributes = {});

/// Thrown by `evaluate` for a valid node that is beyond it, such as an exotic mode or dtype.
class Unsupported : public std::exception {
 public:
  explicit Unsupported(std::string what) : what_(std::move(what)) {}
  const char* what() const noexcept override { return what_.c_str(); }

 private:
  std::string what_;
};

/// Computes a node without regions by its plain definition. An operand that was left out is an
/// empty `Tensor`. Results may share bytes with operands. Throws `Unsupported` if there is no
/// definition for it, and an `Error` naming the node if the operands are wrong.
std::vector<Tensor> evaluate(const Node& node, std::span<const Tensor> operands);

}  // namespace irscope
