#include "core/compiler/codegen/stages/statements.h"

#include <algorithm>
#include <map>

#include "core/compiler/ir/printer.h"
#include "core/support/text.h"

namespace irscope {
namespace {

class NestWriter {
 public:
  NestWriter(Statements& statements, const BoundNest& bound)
      : out_(statements),
        buffers_(bound.buffers),
        iteration_(bound.nest.iteration),
        body_(bound.nest.body),
        terms_(body_.instructions.size()) {}

  NodeId write() {
    const NodeId nest = out_.open("nest", cat("nest @", functionNameOf(body_))).id;
    const size_t columns = iteration_.extents.size() - 1;
    const size_t swept = body_.reducedLoop == ReducedLoop::Rows ? columns - 1 : columns;
    size_t depth = 1;
    for (size_t loop = 0; loop <= columns; ++loop) {
      if (loop == swept || iteration_.extents[loop] == 1) continue;
      out_.open("for", header(loop));
      ++depth;
    }
    for (const Sweep& sweep : sweepsOf(body_)) writeSweep(sweep, swept);
    out_.close(depth);
    return nest;
  }

 private:
  /// Loops of one trip are left out, and take no letter.
  std::string variable(size_t loop) const {
    const auto before = std::ranges::count_if(std::span(iteration_.extents).first(loop),
                                              [](int64_t extent) { return extent != 1; });
    return before < 6 ? cat(static_cast<char>('i' + before)) : cat('i', before);
  }

  std::string header(size_t loop) const {
    const Walk walk = body_.streams[0].walk;
    std::string_view manner;
    if (loop + 1 == iteration_.extents.size() && walk != Walk::Strided) {
      manner = walk == Walk::Transposed ? " in blocks of 8 by 8" : " vectorised";
    }
    return cat("for ", variable(loop), " in 0..", iteration_.extents[loop], manner);
  }

  std::string element(size_t stream) const {
    const Access& access = iteration_.accesses[stream];
    std::vector<std::pair<int64_t, std::string>> terms;
    for (size_t loop = 0; loop < iteration_.extents.size(); ++loop) {
      if (iteration_.extents[loop] != 1) terms.emplace_back(access.strides[loop], variable(loop));
    }
    return out_.element(buffers_[stream], affineText(terms, access.offset));
  }

  std::string nameOfTerm(Term term) const {
    const Instruction& instruction = body_.instructions[term];
    return instruction.op == ScalarOp::Constant ? exactText(instruction.constant) : cat('t', term);
  }

  std::vector<Value> valuesOf(const std::vector<Term>& terms) const {
    std::vector<Value> values;
    for (const Term term : terms) {
      if (terms_[term]) values.push_back(terms_[term]);
    }
    return values;
  }

  std::string expression(const Instruction& instruction) const {
    using enum ScalarOp;
    static const std::map<ScalarOp, std::string_view> infixes{
        {Add, " + "},  {Sub, " - "},          {Mul, " * "},   {Div, " / "},
        {Less, " < "}, {LessOrEqual, " <= "}, {Equal, " == "}};
    const auto name = [&](Term term) { return nameOfTerm(term); };
    const auto infix = infixes.find(instruction.op);
    if (infix != infixes.end()) return join(instruction.operands, infix->second, name);
    return cat(nameOf(instruction.op), '(', join(instruction.operands, ", ", name), ')');
  }

  void writeTerm(Term term, bool isParked) {
    const Instruction& instruction = body_.instructions[term];
    const std::string name = nameOfTerm(term);
    if (isParked || instruction.op == ScalarOp::Load) {
      const size_t stream = isParked ? buffers_.size() - 1 : instruction.operands[0];
      terms_[term] =
          out_.add("load", element(stream), out_.reading(buffers_[stream]), name).result();
    } else if (instruction.op != ScalarOp::Constant) {
      terms_[term] = out_.add(nameOf(instruction.op), expression(instruction),
                              valuesOf(instruction.operands), name)
                         .result();
    }
  }

  void writeSweep(const Sweep& sweep, size_t loop) {
    const bool loops = sweep.reduction || !body_.isResultReduced;
    if (sweep.reduction) {
      const std::string_view op = nameOf(body_.instructions[*sweep.reduction].op);
      terms_[*sweep.reduction] =
          out_.open("for", cat(op, ' ', header(loop)), nameOfTerm(*sweep.reduction)).result();
    } else if (loops) {
      out_.open("for", header(loop));
    }
    for (const Term term : sweep.terms) writeTerm(term, term == sweep.parked);
    const std::string value = nameOfTerm(sweep.value);
    if (!sweep.reduction || sweep.parks) {
      out_.add("store", cat(element(buffers_.size() - 1), " = ", value), valuesOf({sweep.value}));
    }
    if (sweep.reduction) {
      out_.add("yield", "yield " + value, valuesOf({sweep.value})).role = Role::Terminator;
    }
    if (loops) out_.close();
  }

  Statements& out_;
  const std::vector<BufferId>& buffers_;
  const Iteration& iteration_;
  const LoopBody& body_;
  /// The latest statement of each term; none for constants.
  std::vector<Value> terms_;
};

}  // namespace

Node& Statements::add(std::string_view op, const std::string& text, std::vector<Value> operands,
                      const std::string& result) {
  Node& node = nodes_.add(Role::Op, std::string(op), cat(kernel_.name, '/', op, parents_.size()));
  node.attributes.set(kStatement, result.empty() ? text : cat(result, " = ", text));
  node.operands = std::move(operands);
  node.sources = kernel_.sources;
  if (!result.empty()) node.results = {{result, {.kind = TypeKind::Other, .text = "scalar"}}};

  Node& parent = *open_.back();
  if (parent.regions.empty()) parent.regions.push_back({"loops", {Block{}}});
  parent.regions[0].blocks[0].nodes.push_back(node.id);
  parents_.emplace_back(node.id, parent.id);
  return node;
}

Node& Statements::open(std::string_view op, const std::string& text, const std::string& result) {
  return *open_.emplace_back(&add(op, text, {}, result));
}

std::vector<Value> Statements::reading(BufferId id) const {
  const Value value = valueOf_(id);
  return value.node == kernel_.id ? std::vector<Value>{} : std::vector{value};
}

std::string Statements::element(BufferId id, std::string_view index) const {
  const Value value = valueOf_(id);
  return cat(sigiled('%', nodes_.at(value.node).results[value.index].name), '[', index, ']');
}

std::string affineText(const std::vector<std::pair<int64_t, std::string>>& terms, int64_t offset) {
  std::string text;
  const auto append = [&](int64_t factor, const std::string& variable) {
    if (factor == 0) return;
    if (!text.empty()) text += factor < 0 ? " - " : " + ";
    if (text.empty() && factor < 0) text += '-';
    if (std::abs(factor) != 1 || variable.empty()) {
      text += cat(std::abs(factor), variable.empty() ? "" : "*");
    }
    text += variable;
  };
  for (const auto& [factor, variable] : terms) append(factor, variable);
  append(offset, "");
  return text.empty() ? "0" : text;
}

NodeId writeNest(Statements& statements, const BoundNest& bound) {
  return NestWriter(statements, bound).write();
}

}  // namespace irscope
