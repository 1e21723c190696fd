#include <utility>

#include "core/compiler/codegen/stages/kernel_labels.h"
#include "core/compiler/codegen/stages/statements.h"
#include "core/support/text.h"

namespace irscope {
namespace {

using Names = std::vector<std::string>;

/// Indices here are by the axes of a tensor's shape, whatever its layout.
class LibraryLoops {
 public:
  LibraryLoops(Statements& statements, const KernelPlan& plan, const Kernel& kernel)
      : out_(statements), plan_(plan), kernel_(kernel) {}

  void write(const kernel::Convolution& spec) {
    const Shape& weights = plan_.buffers[kernel_.inputs[1]].shape;
    const int64_t outputs = resultShape()[1] / spec.groups;
    const int64_t inputs = spec.isTransposed ? weights[0] / spec.groups : weights[1];
    const auto channel = [&](int64_t each, const char* name) {
      return affineText({{spec.groups > 1 ? each : 0, "g"}, {1, name}}, 0);
    };
    const std::string filter =
        spec.isTransposed ? channel(inputs, "c") + ", o" : channel(outputs, "o") + ", c";
    const std::string groups = spec.groups > 1 ? cat("g in 0..", spec.groups, ", ") : "";
    begin(cat("n in 0..", resultShape()[0], ", ", groups, "o in 0..", outputs, ", ",
              ranges("p", spec.window.output)));
    reduce(
        "sum", cat("c in 0..", inputs, ", ", ranges("k", spec.window.kernel)),
        cat(read(0, cat("n, ", channel(inputs, "c"), ", ", taps(spec.window, spec.isTransposed))),
            " * ", read(1, cat(filter, ", ", indices("k", spec.window.kernel.size())))));
    if (spec.hasBias) update("add", "t + " + read(2, channel(outputs, "o")));
    end(cat("n, ", channel(outputs, "o"), ", ", indices("p", spec.window.output.size())),
        channel(outputs, "o"));
  }

  void write(const kernel::MatMul& spec) {
    const Shape& shape = spec.result.shape;
    const size_t batches = shape.size() - 2;
    const auto offset = [&](const kernel::MatMul::Matrix& matrix, const char* row,
                            const char* column) {
      std::vector<std::pair<int64_t, std::string>> terms;
      terms.reserve(shape.size());
      for (size_t axis = 0; axis < batches; ++axis) {
        terms.emplace_back(matrix.shape[axis] == 1 ? 0 : matrix.strides[axis], cat('b', axis));
      }
      terms.emplace_back(matrix.strides[batches], row);
      terms.emplace_back(matrix.strides[batches + 1], column);
      return affineText(terms, 0);
    };
    begin(cat(ranges("b", {shape.begin(), shape.end() - 2}), batches > 0 ? ", " : "", "i in 0..",
              shape[batches], ", j in 0..", shape.back()));
    reduce("sum", cat("k in 0..", spec.left.shape.back()),
           cat(read(0, offset(spec.left, "i", "k")), " * ", read(1, offset(spec.right, "k", "j"))));
    end(offset(spec.result, "i", "j"), "j");
  }

  void write(const kernel::Pooling& spec) {
    begin(cat("n in 0..", resultShape()[0], ", c in 0..", resultShape()[1], ", ",
              ranges("p", spec.window.output)));
    reduce(spec.kind == kernel::Pooling::Kind::Max ? "greatest" : "mean",
           ranges("k", spec.window.kernel), read(0, "n, c, " + taps(spec.window, false)));
    end("n, c, " + indices("p", spec.window.output.size()), "c");
  }

  void write(const kernel::Gather& spec) {
    const int64_t count = elementCount(plan_.buffers[kernel_.inputs[1]].shape);
    out_.open("for",
              cat("for i in 0..", spec.outer, ", j in 0..", count, ", k in 0..", spec.inner));
    const std::string index = read(1, "j");
    update(
        "load",
        read(0, affineText({{spec.extent * spec.inner, "i"}, {spec.inner, index}, {1, "k"}}, 0)));
    store(affineText({{count * spec.inner, "i"}, {spec.inner, "j"}, {1, "k"}}, 0));
  }

  template <typename Other>
  void write(const Other& /*spec*/) {}

 private:
  const Shape& resultShape() const { return plan_.buffers[kernel_.outputs[0]].shape; }

  static std::string indices(std::string_view letter, size_t count) {
    Names names;
    for (size_t axis = 0; axis < count; ++axis) names.push_back(cat(letter, axis));
    return join(names, ", ");
  }

  static std::string ranges(std::string_view letter, const Shape& extents) {
    Names names;
    for (const int64_t extent : extents)
      names.push_back(cat(letter, names.size(), " in 0..", extent));
    return join(names, ", ");
  }

  /// Places outside the input, or between its elements, are padding.
  static std::string taps(const Window& window, bool isTransposed) {
    Names names;
    for (size_t axis = 0; axis < window.kernel.size(); ++axis) {
      const int64_t sign = isTransposed ? -1 : 1;
      const std::string place =
          affineText({{isTransposed ? 1 : window.strides[axis], cat('p', axis)},
                      {sign * window.dilations[axis], cat('k', axis)}},
                     -sign * window.padsBegin[axis]);
      names.push_back(isTransposed ? cat('(', place, ") / ", window.strides[axis]) : place);
    }
    return join(names, ", ");
  }

  std::string readBuffer(BufferId id, std::string_view index) {
    for (const Value value : out_.reading(id)) operands_.push_back(value);
    return out_.element(id, index);
  }
  std::string read(size_t input, std::string_view index) {
    return readBuffer(kernel_.inputs[input], index);
  }

  void begin(const std::string& loops) {
    out_.add("comment", "// oneDNN computes this in its own order, with code that it generates")
        .role = Role::Structure;
    out_.open("for", "for " + loops);
  }

  void reduce(std::string_view op, const std::string& loops, const std::string& term) {
    const Value total = out_.open("for", cat(op, " for ", loops), "t").result();
    out_.add("yield", "yield " + term, std::exchange(operands_, {total})).role = Role::Terminator;
    out_.close();
  }

  void update(std::string_view op, const std::string& text) {
    operands_ = {out_.add(op, text, operands_, "t").result()};
  }

  void end(const std::string& index, const std::string& channel) {
    const std::vector<PostOp>* postOps = postOpsOf(kernel_);
    for (const PostOp& op : postOps != nullptr ? std::span(*postOps) : std::span<const PostOp>()) {
      const std::string text = toString(op);
      const std::string name = text.substr(0, text.find('('));
      if (op.operand != kNoBuffer) {
        update(name, cat(op.kind == PostOp::Kind::Add ? "t + " : "t * ",
                         readBuffer(op.operand, op.isPerChannel ? channel : index)));
      } else {
        update(name, name == text ? name + "(t)" : cat(name, "(t, ", text.substr(name.size() + 1)));
      }
    }
    store(index);
  }

  void store(const std::string& index) {
    out_.add("store", out_.element(kernel_.outputs[0], index) + " = t", operands_);
    out_.close();
  }

  Statements& out_;
  const KernelPlan& plan_;
  const Kernel& kernel_;
  /// What the next statement reads.
  std::vector<Value> operands_;
};

}  // namespace

void writeLibraryLoops(Statements& statements, const KernelPlan& plan, const Kernel& kernel) {
  LibraryLoops loops(statements, plan, kernel);
  std::visit([&](const auto& spec) { loops.write(spec); }, kernel.spec);
}

}  // namespace irscope
