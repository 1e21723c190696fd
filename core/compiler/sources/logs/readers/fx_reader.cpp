#include <algorithm>

#include "core/compiler/sources/logs/readers/python_syntax.h"
#include "core/compiler/sources/logs/readers/readers.h"
#include "core/compiler/sources/logs/readers/torch_syntax.h"
#include "core/compiler/syntax/literals.h"
#include "core/support/text.h"

namespace irscope::dumps::torch {
namespace {

/// As FX writes Python's operators, the longer ones first.
constexpr std::pair<std::string_view, std::string_view> kOperators[] = {
    {" // ", "floordiv"}, {" ** ", "pow"},    {" >= ", "ge"},    {" <= ", "le"},
    {" == ", "eq"},       {" != ", "ne"},     {" + ", "add"},    {" - ", "sub"},
    {" * ", "mul"},       {" / ", "truediv"}, {" % ", "mod"},    {" > ", "gt"},
    {" < ", "lt"},        {" @ ", "matmul"},  {" & ", "and_"},   {" | ", "or_"},
    {" ^ ", "xor"},       {" << ", "lshift"}, {" >> ", "rshift"}};

/// By the names that `torch.export` and Dynamo give to what they lift into arguments.
bool isWeight(std::string_view name, const Type& type) {
  return !type.isDynamic() && (startsWithAny(name, {"p_", "b_"}) ||
                               contains(name, "_parameters_") || contains(name, "_buffers_"));
}

class FxReader {
 public:
  explicit FxReader(DumpBuilder& builder) : builder_(builder) {}

  void read() {
    for (Cursor cursor(builder_.code()); !cursor.atEnd();) {
      const std::string_view line = trim(cursor.takeLine());
      if (line.empty()) continue;
      try {
        readLine(line);
        builder_.include(line);
      } catch (const Unreadable& problem) {
        builder_.skip(line, problem.reason);
      }
    }
    if (!function_) return;
    builder_.markTruncated();
    closeFunction();
  }

 private:
  void readLine(std::string_view line) {
    if (contains(line, "class ") && line.ends_with("(torch.nn.Module):"))
      className_ = before(after(line, "class "), "(");
    else if (line.starts_with("def forward(") || line == "graph():")
      openFunction(line);
    else if (line.starts_with('#'))
      readComment(line);
    else if (function_ && line.starts_with('%'))
      readNode(line);
    else if (function_)
      for (const std::string_view statement : statementsOf(line)) readStatement(statement);
  }

  void openFunction(std::string_view line) {
    if (function_) closeFunction();
    head_ = line;
    function_ = &builder_.create(Role::Function, "def", line);
    function_->name = std::exchange(hasFunction_, true) ? className_ : "forward";
    builder_.markEntry("forward");
    builder_.openRegion("body", true);
    readComment("# No stacktrace");
    for (const auto& [name, annotation, fallback] : python::splitParameters(line))
      if (!name.empty() && name != "self")
        addInput(name, parseFxType(annotation),
                 annotation.empty() ? name : spanning(name, annotation));
  }

  void addInput(std::string_view name, Type type, std::string_view text) {
    if (isWeight(name, type))
      addWeight(name, std::move(type), text);
    else
      builder_.addArgument(name, std::move(type), text);
  }

  Node& addWeight(std::string_view name, Type type, std::string_view text) {
    return finish(builder_.addValue(Role::Constant, "parameter", text), name, std::move(type),
                  text);
  }

  void closeFunction() {
    builder_.closeFunction(*function_, head_);
    function_ = nullptr;
  }

  /// "# File: net.py:7 in forward, code: y = f(x)" goes for the nodes below it.
  void readComment(std::string_view line) {
    if (!contains(line, "File: ") && !line.starts_with("# No stacktrace")) return;
    const std::string_view frame = before(after(line, "File: "), ", code: ");
    const size_t in = std::min(frame.rfind(" in "), frame.size());
    place_ = frame.substr(0, in);
    authorship_ = authorshipAt(place_, after(frame.substr(in), " in "), after(line, ", code: "));
  }

  Node& finish(Node& node, std::string_view name, Type type, std::string_view text) {
    if (type.isTyped()) node.results[0].type = std::move(type);
    if (node.isOp()) {
      node.location.source = place_;
      node.authorship = authorship_;
      if (!node.results[0].type.isTyped()) node.results[0].type = impliedType(node);
    }
    if (!name.empty()) builder_.bindResult(name, node);
    builder_.define(node, text);
    return node;
  }

  /// Where no types are printed, this much still follows from the op.
  Type impliedType(const Node& node) {
    if (startsWithAny(node.op, {"aten.nonzero.", "aten.masked_select."}) ||
        node.op == "torch.nonzero")
      return contains(node.op, "nonzero") ? Type::tensor(DType::I64, Dims(2, Dim::unknown()))
                                          : Type::tensor(DType::Unknown, {Dim::unknown()});
    const bool isOnScalars = node.op.starts_with("operator.") && !node.operands.empty() &&
                             std::ranges::all_of(node.operands, [&](Value value) {
                               return builder_.type(value).kind == TypeKind::Other;
                             });
    return isOnScalars || startsWithAny(node.op, {"aten.sym_", "aten.item."}) ? otherType("Sym")
                                                                              : Type();
  }

  void addReturn(std::string_view values, std::string_view text) {
    Node& node = builder_.addReturn({}, text);
    addOperands(builder_, node, values);
    builder_.define(node, text);
    closeFunction();
  }

  /// "%y : [num_users=1] = call_function[target=f](args = (%x, 1), kwargs = {})".
  void readNode(std::string_view line) {
    const std::string_view name = leading(line.substr(1), isWordChar);
    const std::string_view call = after(line, "] = ");
    const std::string_view sort = leading(call, isWordChar);
    const std::string_view target = after(enclosed(call, '['), "target=");
    if (name.empty() || target.empty()) throw Unreadable{"it is no node of an FX graph"};
    if (sort == "placeholder") return addInput(name, {}, line);
    if (sort == "get_attr")
      return void(addWeight(name, {}, line).attributes.set("target", std::string(target)));
    if (!call.ends_with("})")) throw Unreadable{"its arguments are cut off"};
    const std::string_view arguments = enclosed(after(call, "(args = "), '(');
    if (target == "operator.getitem" &&
        addedItem(name, {}, before(arguments, ","), after(arguments, ", "), line))
      return;
    Node& node = addCall(sort == "call_module" ? cat("self.", target) : std::string(target), line);
    addArguments(builder_, node, arguments);
    addArguments(builder_, node,
                 enclosed(call.substr(std::min(call.rfind("kwargs = "), call.size())), '{'),
                 node.operands.size());
    linkSubgraph(finish(node, name, {}, line));
  }

  Node& addCall(std::string_view target, std::string_view text) {
    const bool isModule = target.starts_with("self.");
    Node& node = builder_.addValue(
        Role::Op, isModule ? "call_module" : withoutPrefix(target, "torch.ops."), text);
    if (isModule) node.attributes.set("target", std::string(after(target, ".")));
    return node;
  }

  /// `cond` and its like take graphs as arguments.
  void linkSubgraph(Node& node) {
    if (!node.op.starts_with("higher_order.")) return;
    for (const Value operand : node.operands)
      if (const Node& source = builder_.at(operand.node);
          node.callee.empty() && source.role == Role::Constant && !source.results[0].type.isTyped())
        node.callee = source.attributes.text("target");
  }

  /// One of the results of an op that has several. FX gives such an op no type.
  bool addedItem(std::string_view name, const Type& type, std::string_view of,
                 std::string_view index, std::string_view text) {
    constexpr int64_t kMostResults = 4096;
    of = of.substr(of.starts_with('%'));
    const int64_t position = parseInteger(index).value_or(-1);
    const Value tuple = builder_.find(of);
    if (!tuple || position < 0 || position >= kMostResults || !builder_.at(tuple.node).isOp() ||
        builder_.type(tuple).kind == TypeKind::Tensor ||
        (!type.isTyped() && !startsWithAny(builder_.at(tuple.node).op, {"aten.", "higher_order."})))
      return false;
    if (Type& whole = builder_.type(tuple); type.isTyped() && whole.kind != TypeKind::Other) {
      whole.kind = TypeKind::Tuple;
      whole.members.resize(std::max<size_t>(whole.members.size(), position + 1));
      whole.members[position] = type;
    }
    finish(builder_.addItem(builder_.use(of), position, text), name, type, text);
    return true;
  }

  void readStatement(std::string_view text) {
    if (leading(text, isWordChar) == "return")
      return function_ ? addReturn(text.substr(6), text) : void();
    const auto [target, annotation, value] = python::splitAssignment(text);
    if (!function_ || value == "None" || text.ends_with(" = None") ||
        contains(value, "tree_flatten_spec(") || value.starts_with("self._guards_fn(") ||
        text.ends_with(':'))
      return;
    const std::string_view name = leading(target.empty() ? text : target, isWordChar);
    if (target.empty() && text.substr(name.size()).starts_with(": ")) {
      if (const Value input = builder_.find(name))
        builder_.type(input) = parseFxType(after(text, ": "));
      return;
    }
    if (name.empty() || target.empty()) throw Unreadable{"it is no statement of an FX graph"};
    if (name == target) return readValue(name, parseFxType(annotation), value, text);

    // "x[i] = y", "x += y".
    const std::string symbol = cat(trimRight(target.substr(name.size())), ' ');
    const auto* known =
        std::ranges::find(kOperators, symbol, [](const auto& entry) { return entry.first; });
    Node& node = addCall(
        known == std::end(kOperators) ? "operator.setitem" : cat("operator.i", known->second),
        text);
    addOperands(builder_, node, target);
    addOperands(builder_, node, value);
    finish(node, name, node.operands.empty() ? Type() : builder_.type(node.operands[0]), text);
  }

  void readValue(std::string_view name, Type type, std::string_view value, std::string_view text) {
    const std::string_view head = leading(value, isNameChar);
    const std::string_view rest = value.substr(head.size());
    const std::string_view first = leading(head, isWordChar);
    const bool isBound = first != "torch" && builder_.find(first);
    if (rest.empty() && isBound && first == head)
      return void(
          finish(builder_.addAlias(builder_.use(first), text), name, std::move(type), text));
    if (rest.empty() && first == "self")
      return addWeight(name, std::move(type), text)
          .attributes.set("target", std::string(after(head, ".")));
    if (rest.starts_with('[') && addedItem(name, type, head, enclosed(rest, '['), text)) return;
    if (startsWithAny(rest, {"(", "["}) && !endsWithAny(rest, {")", "]"}) &&
        !contains(head, "getattr"))
      throw Unreadable{"its arguments are cut off"};

    Node* node = nullptr;
    if (head == "getattr" && rest.starts_with("(self")) {
      const std::string_view call = rest.substr(std::min(bracketEnd(rest, 0), rest.size()));
      if (!contains(call, "(")) return void(addWeight(name, std::move(type), text));
      node = &addCall(cat("self.", before(after(rest, "\""), "\""), before(call, "(")), text);
      addArguments(builder_, *node, enclosed(call, '('));
    } else if (!head.empty() && (rest.empty() || rest.starts_with('('))) {
      const bool isMethod = isBound && first != head;
      node = &addCall(isMethod ? after(head, ".") : head, text);
      if (isMethod) node->operands.push_back(builder_.use(first));
      addArguments(builder_, *node, enclosed(rest, '('), isMethod ? 1 : 0);
    } else {
      node = &addOperation(value, text);
    }
    linkSubgraph(finish(*node, name, std::move(type), text));
  }

  Node& addOperation(std::string_view value, std::string_view text) {
    const std::string_view outer = before(value, "[");
    const auto* known = std::ranges::find_if(
        kOperators, [&](const auto& entry) { return contains(outer, entry.first); });
    const bool isBinary = known != std::end(kOperators);
    const std::string_view op = isBinary                 ? known->second
                                : value.starts_with('-') ? "neg"
                                : value.starts_with('~') ? "invert"
                                : outer != value         ? "getitem"
                                                         : "";
    if (op.empty()) throw Unreadable{"it is no statement of an FX graph"};
    Node& node = addCall(cat("operator.", op), text);
    addArguments(builder_, node, isBinary ? before(value, known->first) : outer);
    addArguments(builder_, node, isBinary ? after(value, known->first) : enclosed(value, '['), 1);
    return node;
  }

  DumpBuilder& builder_;
  Node* function_ = nullptr;
  bool hasFunction_ = false;
  std::string_view head_;
  std::string_view className_;
  std::string_view place_;
  AuthorshipPtr authorship_;
};

}  // namespace
}  // namespace irscope::dumps::torch

void irscope::dumps::readFx(DumpBuilder& builder) { torch::FxReader(builder).read(); }
