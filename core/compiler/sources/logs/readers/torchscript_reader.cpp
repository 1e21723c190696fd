#include <algorithm>

#include "core/compiler/sources/logs/readers/readers.h"
#include "core/compiler/sources/logs/readers/torch_syntax.h"
#include "core/compiler/syntax/literals.h"

namespace irscope::dumps::torch {
namespace {

constexpr std::pair<std::string_view, DType> kScalarTypes[] = {
    {"Float", DType::F32}, {"Double", DType::F64}, {"Half", DType::F16},  {"BFloat16", DType::BF16},
    {"Long", DType::I64},  {"Int", DType::I32},    {"Short", DType::I16}, {"Char", DType::I8},
    {"Byte", DType::U8},   {"Bool", DType::Bool},  {"QInt8", DType::I8},  {"QUInt8", DType::U8}};

/// "Float(1, *, 8, strides=[…], device=cpu)". A bare "Tensor" says nothing of the shape.
Type parseScriptType(std::string_view text) {
  const std::string_view name = leading(text, isWordChar);
  const auto* scalar =
      std::ranges::find(kScalarTypes, name, [](const auto& entry) { return entry.first; });
  if (scalar == std::end(kScalarTypes) || !text.ends_with(')'))
    return isAnyOf(text, {"Tensor", "Tensor?"}) || text.starts_with("Tensor(") ? Type()
                                                                               : otherType(text);
  Dims dims;
  for (const std::string_view extent : splitList(enclosed(text, '(')))
    if (!contains(extent, "=")) dims.push_back(parseExtent(before(before(extent, ":"), "!")));
  return Type::tensor(scalar->second, std::move(dims));
}

Role roleOfScriptOp(std::string_view op) {
  if (isAnyOf(op, {"prim::Constant", "onnx::Constant", "prim::GetAttr"})) return Role::Constant;
  return startsWithAny(op, {"prim::List", "prim::Tuple"}) ? Role::Structure : Role::Op;
}

class ScriptReader {
 public:
  explicit ScriptReader(DumpBuilder& builder) : builder_(builder), cursor_(builder.code()) {}

  void read() {
    cursor_.skipWhitespace();
    const size_t begin = cursor_.position();
    while (!cursor_.atEnd() && !trimRight(cursor_.takeLine()).ends_with("):")) {
    }
    const std::string_view head = trimRight(cursor_.since(begin));
    Node& graph = builder_.create(Role::Function, "graph", head);
    graph.name = "graph";
    readBlock(graph, head, "body");
    builder_.place(graph);
    builder_.define(graph, builder_.understoodFrom(head));
  }

 private:
  /// Up to its "return" or its "->".
  void readBlock(Node& owner, std::string_view head, std::string_view name) {
    builder_.openRegion(name, owner.role == Role::Function);
    for (const std::string_view argument : splitList(enclosed(head, '(')))
      builder_.addArgument(trim(before(argument, " :")),
                           parseScriptType(trim(after(argument, " :"))), argument);
    builder_.include(head);
    bool isClosed = false;
    while (!isClosed && (cursor_.skipWhitespace(), !cursor_.atEnd())) {
      const std::string_view line = trimRight(cursor_.takeLine());
      isClosed = startsWithAny(line, {"return", "->"}) && line.ends_with(')');
      if (isClosed)
        builder_.define(builder_.addReturn(usesIn(enclosed(line, '(')), line), line);
      else
        readOrSkip(line);
    }
    if (!isClosed) builder_.markTruncated();
    builder_.closeRegion(owner);
  }

  std::vector<Value> usesIn(std::string_view list) {
    std::vector<Value> values;
    for (const std::string_view name : splitList(list)) values.push_back(builder_.use(name));
    return values;
  }

  void readOrSkip(std::string_view line) {
    const auto checkpoint = builder_.checkpoint();
    try {
      readNode(line);
    } catch (const Unreadable& problem) {
      builder_.rollBack(checkpoint);
      builder_.skip(line, problem.reason);
    }
  }

  /// "%y : Tensor = aten::add[key=1](%x), scope: m.0 # net.py:7:2".
  void readNode(std::string_view line) {
    const Nesting nesting(depth_);
    const size_t equals = line.starts_with("= ") ? 0 : line.find(" = ");
    if (equals == kNowhere) throw Unreadable{"it is no node of a TorchScript graph"};
    Cursor call(line.substr(equals + 2));
    call.skipBlanks();
    const std::string_view op = call.takeWhile([](char c) { return c != '[' && c != '('; });
    const std::string_view attributes = call.peek() == '[' ? enclosed(call.takeGroup(), '[') : "";
    // A Python op gives its constant arguments first.
    std::string_view operands;
    do operands = enclosed(call.takeGroup(), '(');
    while (call.peek() == '(');

    Node& node = builder_.create(roleOfScriptOp(op), op, line);
    node.operands = usesIn(operands);
    if (node.role == Role::Constant) node.operands.clear();
    for (const std::string_view attribute : splitList(attributes))
      node.attributes.set(before(attribute, "="), parseAttribute(after(attribute, "=")));
    const std::string_view place = after(call.rest(), " # ");
    node.location.source = place;
    node.authorship = authorshipAt(place.substr(0, place.rfind(':')), {}, {});
    if (const auto scope = before(after(call.rest(), "scope: "), " # "); !scope.empty())
      node.attributes.set("scope", std::string(scope));

    while (trimLeft(cursor_.rest()).starts_with("block")) {
      cursor_.skipWhitespace();
      const bool isBranch = op.ends_with("::If");
      readBlock(node, cursor_.takeLine(),
                !isBranch              ? "body"
                : node.regions.empty() ? "then_branch"
                                       : "else_branch");
    }
    for (const std::string_view result : splitList(line.substr(0, equals))) {
      const std::string_view name = trim(before(result, " :"));
      if (node.results.empty()) node.name = name;
      builder_.bind(name, node.result(node.results.size()));
      node.results.push_back({std::string(name), parseScriptType(trim(after(result, " :")))});
    }
    builder_.place(node);
    builder_.include(line);
    builder_.define(node, builder_.understoodFrom(line));
  }

  DumpBuilder& builder_;
  Cursor cursor_;
  size_t depth_ = 0;
};

}  // namespace
}  // namespace irscope::dumps::torch

void irscope::dumps::readTorchScript(DumpBuilder& builder) { torch::ScriptReader(builder).read(); }
