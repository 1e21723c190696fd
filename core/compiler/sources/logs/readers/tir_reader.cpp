#include <algorithm>
#include <utility>

#include "core/compiler/sources/logs/readers/tvmscript.h"
#include "core/compiler/syntax/literals.h"
#include "core/compiler/syntax/structure.h"
#include "core/support/text.h"

namespace irscope::dumps::tvmscript {
namespace {

using python::Expression;
using Kind = Expression::Kind;

/// "i < 4, j < n" for `for i, j in T.grid(4, n):`, and "parallel i < 4".
std::string describeLoops(std::string_view line) {
  const std::vector<std::string_view> names = splitList(before(line.substr(4), " in "));
  const Expression range = python::parse(after(line.substr(0, line.size() - 1), " in "));
  const bool isGrid = range.function() == "grid";
  const Expression* second = range.argument(1);
  std::vector<std::string> loops;
  for (size_t index = 0; index < names.size(); ++index) {
    const Expression* end = isGrid ? range.argument(index) : second ? second : range.argument(0);
    const Expression* start = !isGrid && second ? range.argument(0) : nullptr;
    const bool isSerial = isAnyOf(range.function(), {"grid", "range", "serial"});
    loops.push_back(cat(isSerial ? "" : cat(range.function(), ' '),
                        start && dimOf(*start) != Dim(0) ? dimOf(*start).brief() + " ≤ " : "",
                        names[index], " < ", end ? dimOf(*end).brief() : "?"));
  }
  return abridged(join(loops, ", "));
}

/// Shows a TIR function as the flow of data between its buffers: one node for each store and each
/// call. The loops and conditions around a statement become its attribute "context", so lost
/// indentation does no harm.
class TirReader {
 public:
  TirReader(DumpBuilder& builder, Node& function, Role role)
      : builder_(builder), function_(function), role_(role) {}

  void read(const python::Line& line) {
    const std::string_view text = line.text;
    while (!loops_.empty() && loops_.back().indent >= line.indent) loops_.pop_back();
    if (text.starts_with("for ") && text.ends_with(':') && loops_.size() < kMaxNesting)
      loops_.push_back({line.indent, describeLoops(text)});
    if (text.ends_with(':') || startsWithAny(text, {"assert ", "return"})) {
      if (contains(before(text, "("), "block")) block_ = unquote(enclosed(text, '('));
      addContext(text);
    } else {
      readSimple(text);
    }
    builder_.include(text);
  }

  /// The function's results are the arguments that it has written.
  void finish(std::string_view lastLine) {
    std::vector<Value> written;
    written.reserve(stored_.size());
    for (const std::string_view name : stored_) written.push_back(builder_.find(name));
    builder_.addReturn(std::move(written), lastLine);
  }

 private:
  struct Loop {
    size_t indent = 0;
    std::string text;
  };

  void addContext(std::string_view text) { (context_ += text) += ' '; }

  void readSimple(std::string_view text) {
    const auto [target, annotation, valueText] = python::splitAssignment(text);
    const Expression value = python::parse(valueText);
    const std::string_view function = value.kind == Kind::Call ? value.function() : "";
    const std::string_view name = leading(target, isWordChar);
    if (contains(target, "[")) return addStore(name, value, text);
    if (function == "func_attr") return setFunctionAttributes(function_, value);
    if (isAnyOf(function, {"reads", "writes"})) return;
    if (name.empty() && !function.empty())
      return builder_.define(addStatement(value.head, value, text), text);
    if (function == "match_buffer") return matchBuffer(name, value);
    if (function == "Buffer" || endsWithAny(function, {"_buffer", "allocate"}))
      return addBuffer(name, value, text);
    addContext(text);
  }

  void collectReads(const Expression& expression, std::vector<Value>& reads) {
    const std::string_view name = before(expression.text, ".");
    if (expression.kind == Kind::Name && builder_.find(name)) {
      const Value value = builder_.use(name);
      if (!std::ranges::count(reads, value)) reads.push_back(value);
    }
    for (const Expression& child : expression.children) collectReads(child, reads);
  }

  Node& addStatement(std::string_view op, const Expression& value, std::string_view text) {
    std::vector<Value> reads;
    collectReads(value, reads);
    Node& node = builder_.addValue(role_, op, text, std::move(reads));
    node.attributes.set("statement", abridged(text));
    if (!context_.empty()) node.attributes.set("context", abridged(std::exchange(context_, {})));
    std::vector<std::string> loops;
    std::ranges::transform(loops_, std::back_inserter(loops), &Loop::text);
    if (!loops.empty()) node.attributes.set(kLoops, std::move(loops));
    node.location.source = block_;
    return node;
  }

  void addStore(std::string_view buffer, const Expression& value, std::string_view text) {
    const Value before = builder_.use(buffer);
    Node& store = addStatement("T.store", value, text);
    if (!std::ranges::count(store.operands, before)) store.operands.push_back(before);
    store.results[0].type = builder_.type(before);
    if (builder_.at(before.node).role == Role::Argument) stored_.push_back(buffer);
    builder_.bindResult(buffer, store);
    builder_.define(store, text);
  }

  /// `A = T.match_buffer(handle, shape, dtype)` names a parameter and gives it its type.
  void matchBuffer(std::string_view name, Expression call) {
    const Expression* handle = call.argument(0);
    if (!handle) return;
    const Value value = builder_.use(leading(handle->text, isWordChar));
    call.children.erase(call.children.begin());
    if (builder_.type(value).kind == TypeKind::Other) builder_.type(value) = typeOf(call);
    builder_.bind(name, value);
  }

  void addBuffer(std::string_view name, const Expression& call, std::string_view text) {
    Node& buffer = addStatement(call.head, call, text);
    buffer.results[0].type = tensorOf(call.argument(0), call.argument(1, {"dtype"}));
    if (call.function() != "allocate") buffer.results[0].type = typeOf(call);
    if (!contains(call.function(), "alloc")) buffer.role = Role::Structure;
    builder_.bindResult(name, buffer);
    builder_.define(buffer, text);
  }

  DumpBuilder& builder_;
  Node& function_;
  Role role_;
  std::vector<Loop> loops_;
  std::string context_;
  std::string_view block_;
  /// The arguments that are stored to.
  std::vector<std::string_view> stored_;
};

/// Where indentation is lost, this tells TIR from the text that follows it.
bool looksLikeTir(std::string_view text) {
  return contains(text, "T.") || contains(text, "] = ") ||
         startsWithAny(text, {"for ", "if ", "elif ", "else:", "while ", "assert ", "return"});
}

}  // namespace

size_t readTirBody(DumpBuilder& builder, Node& function, std::span<const python::Line> lines,
                   size_t indent, Role role) {
  const bool isIndented = !lines.empty() && lines[0].indent > indent;
  size_t count = 0;
  for (size_t i = 0; i < lines.size() && !startsWithAny(lines[i].text, {"@", "def "}); ++i) {
    if (isIndented && lines[i].indent <= indent) break;
    if (isIndented || looksLikeTir(lines[i].text))
      count = i + 1;
    else if (!contains(lines[i].text, " = "))
      break;
  }

  TirReader reader(builder, function, role);
  bool endsCleanly = false;
  for (const python::Line& line : lines.first(count)) {
    try {
      reader.read(line);
      endsCleanly = !line.text.ends_with(':');
    } catch (const Unreadable& problem) {
      builder.skip(line.text, problem.reason);
      endsCleanly = false;
    }
  }
  if (count > 0) reader.finish(lines[count - 1].text);
  if (!endsCleanly && (count == lines.size() || !lines[count].text.starts_with('@')))
    builder.markTruncated();
  return count;
}

}  // namespace irscope::dumps::tvmscript
