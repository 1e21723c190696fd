#include "tests/core/compiler/sizes/sized_graph.h"

#include <algorithm>
#include <vector>

#include "core/compiler/ir/tensor.h"
#include "core/support/text.h"

namespace irscope::test {
namespace {

/// Every tensor that it goes on from is [n,2,length].
class SizedGenerator {
 public:
  explicit SizedGenerator(std::mt19937& random) : random_(random) {}

  SizedGraph run(int opCount) {
    for (int i = 0; i < opCount; ++i)
      tensors_.push_back(step(below(3) > 0 ? tensors_.back() : anyTensor()));
    // ONNX Runtime runs unused ops too, but our passes would drop them.
    const std::vector<std::string> outputs(tensors_.begin() + 2, tensors_.end());
    return {cat("(float[n,2,a] x, float[n,2,b] z) => (", join(outputs, ", "), ") <",
                join(constants_, ", "), "> {\n", body_, '}'),
            isLax_};
  }

 private:
  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }
  std::string anyTensor() { return tensors_[below(std::ssize(tensors_))]; }

  std::string constant(const char* type, const Shape& shape, const std::vector<int64_t>& values) {
    constants_.push_back(cat(type, shape.empty() ? "" : toString(shape), " k", constants_.size(),
                             " = {", join(values, ","), '}'));
    return cat('k', constants_.size() - 1);
  }
  std::string ints(const Shape& values) { return constant("int64", {std::ssize(values)}, values); }
  std::string scalar(int64_t value) { return constant("int64", {}, {value}); }
  std::string weights(const Shape& shape) {
    std::vector<int64_t> values(elementCount(shape));
    std::ranges::generate(values, [&] { return below(5) - 2; });
    return constant("float", shape, values);
  }
  std::string op(const std::string& call, const std::vector<std::string>& operands) {
    body_ += cat('v', count_, " = ", call, '(', join(operands, ", "), ")\n");
    return cat('v', count_++);
  }
  std::string lengthOf(const std::string& x) { return op("Shape<start=2>", {x}); }

  std::string branch(const std::string& x) {
    const std::string isLong = op("Greater", {lengthOf(anyTensor()), ints({below(2) * 3})});
    const auto side = [&](const char* name, const char* kind) {
      return cat(name, "_branch = g () => (", name, count_, ") { ", name, count_, " = ", kind, '(',
                 x, ") }");
    };
    return op(cat("If<", side("then", "Neg"), ", ", side("else", "Abs"), '>'), {isLong});
  }

  std::string step(const std::string& x) {
    const std::string last = ints({2});
    switch (below(16)) {
      case 0:
        return op(cat("Conv<strides=[", 1 + below(2), "], pads=[", below(2), ",0]>"),
                  {x, weights({2, 2, 1 + below(3)})});
      case 1:
        isLax_ = true;
        return op(cat("MaxPool<kernel_shape=[", 2 + below(2), "], strides=[", 1 + below(2), "]>"),
                  {x});
      case 2:
        return op("Resize", {x, "\"\"", constant("float", {3}, {1, 1, 2})});
      case 3:
      case 4:
        return op("Add", {x, anyTensor()});
      case 5:
        return op("Concat<axis=2>", {x, anyTensor()});
      case 6:
        isLax_ = true;
        return op("Slice",
                  {op("Concat<axis=1>", {x, anyTensor()}), ints({1}), ints({3}), ints({1})});
      case 7:
        return op("Slice", {x, ints({below(4) - 1}), ints({below(2) == 0 ? 5 : -1}), last,
                            ints({1 + below(2)})});
      case 8:
        return op("Reshape",
                  {op("Reshape", {x, ints({0, 2, 2 + below(2), -1})}), ints({0, 2, -1})});
      case 9:
        return op("Reshape", {x, ints({0, 2, 2 + below(4)})});
      case 10:
        return op(
            "Add",
            {x, op("Gather", {weights({3 + below(5)}),
                              op("Range", {scalar(below(2)),
                                           op("Squeeze", {lengthOf(x), ints({0})}), scalar(1)})})});
      case 11:
        return op("Mul", {x, op("Slice", {weights({3 + below(5)}), ints({0}), lengthOf(x)})});
      case 12:
        return op("Pad<mode=\"edge\">", {x, ints({0, 0, below(2), 0, 0, 1})});
      case 13:
        return op("Gather<axis=2>", {x, ints({below(5) - 2, 0})});
      case 14:
        isLax_ = true;
        return op("Reshape", {op("Unsqueeze", {x, ints({1})}), op("Shape", {x})});
      default:
        return branch(x);
    }
  }

  std::mt19937& random_;
  std::vector<std::string> tensors_{"x", "z"};
  std::vector<std::string> constants_;
  std::string body_;
  int count_ = 0;
  bool isLax_ = false;
};

}  // namespace

SizedGraph randomSizedGraph(std::mt19937& random, int opCount) {
  return SizedGenerator(random).run(opCount);
}

}  // namespace irscope::test
