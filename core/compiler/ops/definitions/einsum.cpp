#include <algorithm>
#include <map>

#include "core/compiler/ops/definitions/definitions.h"

namespace irscope {
namespace {

/// A letter, or for an axis under the ellipsis a negative number: -1 is the last of them.
using Labels = std::vector<int>;

bool holds(const Labels& labels, int label) { return std::ranges::count(labels, label) > 0; }

Labels labelsOf(std::string_view term, int64_t covered) {
  Labels labels;
  while (!term.empty()) {
    const bool isEllipsis = term.starts_with("...");
    if (!isEllipsis && std::isalpha(static_cast<unsigned char>(term[0])) == 0)
      fail("its equation holds '", term[0], '\'');
    for (int64_t i = covered; isEllipsis && i > 0; --i) labels.push_back(static_cast<int>(-i));
    if (!isEllipsis) labels.push_back(term[0]);
    term.remove_prefix(isEllipsis ? 3 : 1);
  }
  return labels;
}

struct Equation {
  std::vector<Labels> operands;
  Labels result;

  Equation(std::string text, const std::vector<int64_t>& ranks) {
    std::erase(text, ' ');
    const size_t arrow = text.find("->");
    std::string_view rest = std::string_view(text).substr(0, arrow);
    if (std::ranges::count(rest, ',') + 1 != std::ssize(ranks))
      fail("its equation does not have ", counted(std::ssize(ranks), "operand"));
    std::map<int, int> uses;
    int64_t widest = 0;
    for (const int64_t rank : ranks) {
      const std::string_view term = rest.substr(0, rest.find(','));
      rest.remove_prefix(std::min(term.size() + 1, rest.size()));
      const int64_t covered = rank - std::ssize(labelsOf(term, 0));
      operands.push_back(labelsOf(term, covered));
      if (std::ssize(operands.back()) != rank) fail("'", term, "' does not name ", rank, " axes");
      widest = std::max(widest, covered);
      for (const int label : operands.back()) ++uses[label];
    }
    for (const auto& [label, count] : uses)
      if (label < 0 || count == 1) result.push_back(label);
    if (arrow != std::string::npos)
      result = labelsOf(std::string_view(text).substr(arrow + 2), widest);
    for (const int label : result)
      if (!uses.contains(label) || std::ranges::count(result, label) > 1)
        fail("its equation's result repeats a letter, or has one that no operand has");
  }
};

struct Term {
  Tensor tensor;
  Labels labels;
};

class Contraction {
 public:
  explicit Contraction(const std::vector<Term>& terms) {
    for (const Term& term : terms)
      for (size_t axis = 0; axis < term.labels.size(); ++axis)
        if (term.tensor.shape()[axis] != 1 || !extents_.contains(term.labels[axis]))
          extents_[term.labels[axis]] = term.tensor.shape()[axis];
  }

  /// The term with these axes. A repeated label gives a diagonal, and a new one broadcasts.
  Tensor arranged(const Term& term, const Labels& labels) const {
    const Shape own = stridesOf(term.tensor.shape());
    Shape strides(labels.size());
    for (size_t i = 0; i < labels.size(); ++i)
      for (size_t axis = 0; axis < own.size(); ++axis)
        if (term.labels[axis] == labels[i] && term.tensor.shape()[axis] != 1)
          strides[i] += own[axis];
    return stridedCopy(term.tensor, shapeOf(labels), strides);
  }

  /// Multiplies two terms as batches of matrices, summing over the labels that are not `needed`.
  Term multiply(const Term& a, const Term& b, const Labels& needed) const {
    Labels batch;
    Labels rows;
    Labels depth;
    Labels columns;
    for (const auto& [label, extent] : extents_) {
      const bool inA = holds(a.labels, label);
      const bool inB = holds(b.labels, label);
      if (inA || inB)
        (!holds(needed, label) ? depth
         : inA && inB          ? batch
         : inA                 ? rows
                               : columns)
            .push_back(label);
    }
    const auto sizes = [&](const Labels& height, const Labels& width) {
      return Shape{elementCount(shapeOf(batch)), elementCount(shapeOf(height)),
                   elementCount(shapeOf(width))};
    };
    const auto stacked = [&](const Labels& height, const Labels& width) {
      Labels labels = batch;
      for (const Labels* part : {&height, &width})
        labels.insert(labels.end(), part->begin(), part->end());
      return labels;
    };
    const std::vector<double> products = multiplyMatrices(
        arranged(a, stacked(rows, depth)).reshaped(sizes(rows, depth)),
        arranged(b, stacked(depth, columns)).reshaped(sizes(depth, columns)), sizes(rows, columns));
    const Labels labels = stacked(rows, columns);
    return {Tensor::fromDoubles(DType::F64, shapeOf(labels), products), labels};
  }

 private:
  Shape shapeOf(const Labels& labels) const {
    Shape shape;
    for (const int label : labels) shape.push_back(extents_.at(label));
    return shape;
  }

  std::map<int, int64_t> extents_;
};

struct Einsum {
  static void infer(InferContext& c) {
    std::vector<int64_t> ranks(c.operandCount());
    for (size_t i = 0; i < ranks.size(); ++i) ranks[i] = std::ssize(c.dims(i));
    const Equation equation(c.attributes().text("equation"), ranks);
    std::map<int, Dim> extents;
    for (size_t i = 0; i < ranks.size(); ++i) {
      for (int64_t axis = 0; axis < ranks[i]; ++axis) {
        Dim& extent = extents.try_emplace(equation.operands[i][axis], 1).first->second;
        extent = c.broadcast(extent, c.dims(i)[axis]);
      }
    }
    Dims dims;
    for (const int label : equation.result) dims.push_back(extents[label]);
    c.setDims(std::move(dims));
  }

  static void evaluate(EvalContext& c) {
    std::vector<int64_t> ranks(c.operandCount());
    for (size_t i = 0; i < ranks.size(); ++i) ranks[i] = c.operand(i).rank();
    const Equation equation(c.attributes().text("equation"), ranks);
    std::vector<Term> terms(ranks.size());
    for (size_t i = 0; i < ranks.size(); ++i) terms[i] = {c.operand(i), equation.operands[i]};
    if (terms.size() == 1) terms.push_back({Tensor::scalar(DType::F64, 1)});

    const Contraction contraction(terms);
    Term product = terms[0];
    for (size_t i = 1; i < terms.size(); ++i) {
      Labels needed = equation.result;
      for (const Term& later : std::span(terms).subspan(i + 1))
        needed.insert(needed.end(), later.labels.begin(), later.labels.end());
      product = contraction.multiply(product, terms[i], needed);
    }
    c.set(contraction.arranged(product, equation.result).castTo(c.dtype()));
  }
};

OpList einsumOps() { return {define<Einsum>("Einsum", 1).with(Family::Matrix)}; }

const OpRegistration kEinsumOps{einsumOps};

}  // namespace
}  // namespace irscope
