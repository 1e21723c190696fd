#include <algorithm>
#include <map>
#include <span>

#include "core/compiler/sources/logs/readers/python_syntax.h"
#include "core/compiler/sources/logs/readers/readers.h"
#include "core/compiler/sources/logs/readers/torch_syntax.h"
#include "core/compiler/syntax/literals.h"
#include "core/compiler/syntax/structure.h"

namespace irscope::dumps::torch {
namespace {

/// Of "(shape), (strides), torch.float32" and its like.
Type tensorIn(std::span<const std::string_view> arguments) {
  if (arguments.empty() || !arguments[0].starts_with('(')) return {};
  DType dtype = DType::Unknown;
  for (const std::string_view argument : arguments)
    if (dtype == DType::Unknown && argument[0] != '\'')
      dtype = parseElementType(after(argument, "torch."));
  return Type::tensor(dtype, parseExtents(arguments[0]));
}

/// Shows the function `call`: its kernels, and the buffers that pass between them.
class CodeReader {
 public:
  explicit CodeReader(DumpBuilder& builder) : builder_(builder), cursor_(builder.code()) {}

  void read() {
    while (!cursor_.atEnd()) {
      const std::string_view line = trim(cursor_.takeLine());
      if (contains(line, " = async_compile.") && contains(line, "'''")) readKernel(line);
      if (startsWithAny(line, {"def call(", "def partition_"})) readFunction(line);
      if (contains(line, " = rand_strided(")) readExample(line);
      builder_.include(line);
    }
  }

 private:
  void readKernel(std::string_view head) {
    const std::string_view code = cursor_.take(before(cursor_.rest(), "'''").size());
    const std::string_view name = leading(head, isWordChar);
    const size_t signature =
        std::min({code.find(" kernel("), code.find("def triton_"), code.size()});
    std::vector<bool>& writes = writes_[name];
    for (const std::string_view parameter : splitList(enclosed(code.substr(signature), '(')))
      writes.push_back(contains(parameter, "out_ptr"));
    Node& kernel = builder_.create(Role::Function, "kernel", head);
    kernel.name = name;
    builder_.openRegion("body", true);
    builder_.closeRegion(kernel);
    builder_.place(kernel);
    builder_.define(kernel, spanning(head, code));
  }

  void readFunction(std::string_view head) {
    Node& function = builder_.create(Role::Function, "def", head);
    function.name = leading(head.substr(4), isWordChar);
    builder_.openRegion("body", true);
    builder_.include(head);
    bool isClosed = false;
    while (!isClosed && !cursor_.atEnd()) {
      const std::string_view line = trim(cursor_.takeLine());
      if (line.starts_with("# Topologically Sorted Source Nodes: "))
        sources_ = splitList(enclosed(line, '['));
      isClosed = leading(line, isWordChar) == "return";
      if (const auto statements = statementsOf(line); !isClosed && !statements.empty())
        readStatement(statements.front());
      if (isClosed) addOperands(builder_, builder_.addReturn({}, line), line);
      builder_.include(line);
    }
    if (!isClosed) builder_.markTruncated();
    builder_.closeFunction(function, head);
  }

  /// The inputs for its benchmark are all that tell their element types.
  void readExample(std::string_view line) {
    if (const auto input = inputs_.find(leading(line, isWordChar)); input != inputs_.end())
      builder_.type(input->second).dtype = tensorIn(splitList(enclosed(line, '('))).dtype;
  }

  void readStatement(std::string_view text) {
    const auto [target, annotation, value] = python::splitAssignment(text);
    const std::string_view callee = leading(value, isNameChar);
    const std::string_view list = enclosed(value, '(');
    const std::vector<std::string_view> arguments = splitList(list);
    if (value == "args") {
      for (const std::string_view name : splitList(target))
        inputs_[name] = builder_.addArgument(name, {}, name).result();
    } else if (callee.starts_with("assert_") && arguments.size() >= 2) {
      readAssertion(callee, arguments);
    } else if (callee.starts_with("empty_strided") && !target.empty()) {
      Node& buffer = builder_.addValue(Role::Structure, "allocation", text);
      buffer.results[0].type = tensorIn(arguments);
      name(buffer, target, text);
    } else if (const std::string_view base = arguments.empty() ? callee : arguments[0];
               !target.empty() && builder_.find(base) &&
               (arguments.empty() || callee == "reinterpret_tensor")) {
      Node& view = builder_.addAlias(builder_.use(base), text);
      if (!arguments.empty())
        view.results[0].type.dims = tensorIn(std::span(arguments).subspan(1)).dims;
      if (!arguments.empty()) bases_[target] = base;
      name(view, target, text);
    } else if (writes_.contains(before(callee, ".run"))) {
      addKernelCall(before(callee, ".run"), arguments, text);
    } else if (startsWithAny(callee, {"extern_kernels.", "torch.ops.", "aten.", "partition_"})) {
      addLibraryCall(callee, target, list, text);
    }
  }

  void name(Node& node, std::string_view target, std::string_view text) {
    builder_.bindResult(target, node);
    builder_.define(node, text);
  }

  void readAssertion(std::string_view callee, std::span<const std::string_view> arguments) {
    const bool isGrouped = callee.ends_with("_grouped");
    const auto names =
        isGrouped ? splitList(enclosed(arguments[0], '(')) : std::vector{arguments[0]};
    const auto shapes = splitList(enclosed(arguments[1], '('));
    for (size_t index = 0; index < names.size() && (!isGrouped || index < shapes.size()); ++index)
      if (const Value value = builder_.find(names[index]); value && !builder_.type(value).dims)
        builder_.type(value) =
            tensorIn(isGrouped ? std::span(shapes).subspan(index, 1) : arguments.subspan(1));
  }

  /// What the call writes is a result of it from here on.
  void addWritten(Node& call, std::string_view buffer) {
    const Value before = builder_.find(buffer);
    if (!before) return;
    builder_.mention(before.node, buffer);
    if (call.results.empty()) call.name = buffer;
    call.results.push_back({std::string(buffer), builder_.type(before)});
    builder_.bind(buffer, call.result(call.results.size() - 1));
    // The parts of a concatenation are views of the whole.
    const auto base = bases_.find(buffer);
    if (base == bases_.end() || !builder_.find(base->second)) return;
    call.results.push_back({std::string(base->second), builder_.type(builder_.find(base->second))});
    builder_.bind(base->second, call.result(call.results.size() - 1));
  }

  void addKernelCall(std::string_view kernel, std::span<const std::string_view> arguments,
                     std::string_view text) {
    Node& call = builder_.create(Role::Op, kCall, text);
    call.callee = kernel;
    const std::vector<bool>& writes = writes_[kernel];
    for (const std::string_view argument : arguments) addOperands(builder_, call, argument);
    for (size_t index = 0; index < std::min(arguments.size(), writes.size()); ++index)
      if (writes[index]) addWritten(call, arguments[index]);
    finishCall(call, text);
  }

  void addLibraryCall(std::string_view callee, std::string_view target, std::string_view arguments,
                      std::string_view text) {
    Node& call = builder_.create(Role::Op, withoutPrefix(callee, "torch.ops."), text);
    call.callee = callee;
    addArguments(builder_, call, arguments);
    addWritten(call, leading(after(arguments, " out="), isWordChar));
    if (!target.empty() && call.results.empty()) {
      call.results.emplace_back();
      builder_.bindResult(target, call);
    }
    // Inductor also lists the ops that its operands came from.
    if (!sources_.empty()) sources_ = {sources_.back()};
    finishCall(call, text);
  }

  void finishCall(Node& call, std::string_view text) {
    call.location.trail =
        std::make_shared<const Trail>(Trail{.madeFrom = {sources_.begin(), sources_.end()}});
    sources_.clear();
    builder_.place(call);
    builder_.define(call, text);
  }

  DumpBuilder& builder_;
  Cursor cursor_;
  /// For each kernel, whether it writes each of its arguments.
  std::map<std::string_view, std::vector<bool>> writes_;
  std::map<std::string_view, Value> inputs_;
  std::map<std::string_view, std::string_view> bases_;
  /// Dynamo's names of the ops that the next call computes.
  std::vector<std::string_view> sources_;
};

}  // namespace
}  // namespace irscope::dumps::torch

void irscope::dumps::readInductorCode(DumpBuilder& builder) { torch::CodeReader(builder).read(); }

/// "SchedulerNode(name='op0'), Pointwise(['[1, 3]', 'origins=OrderedSet([relu])', …". The log has
/// no edges between them.
void irscope::dumps::readInductorFusion(DumpBuilder& builder) {
  for (Cursor cursor(builder.code()); !cursor.atEnd();) {
    const std::string_view line = trim(cursor.takeLine());
    builder.include(line);
    if (const Value node = builder.find(before(after(line, "fusing "), " with "));
        node && line.starts_with("fusing "))
      builder.at(node.node).attributes.set("fused_with", std::string(after(line, " with ")));
    const std::string_view sort = before(line, "SchedulerNode(name='");
    const std::string_view name = before(after(line, "'"), "'");
    if (sort == line || contains(sort, " ") || sort == "Fused" || builder.find(name)) continue;
    const std::string_view loops = leading(after(line, "), "), isWordChar);
    Node& node = builder.addValue(Role::Op, loops.empty() ? sort : loops, line);
    if (loops == "Pointwise")
      node.results[0].type = Type::tensor(DType::Unknown, torch::parseExtents(after(line, "(['")));
    if (const auto origins = before(after(line, "origins=OrderedSet(["), "]"); !origins.empty())
      node.attributes.set("origins", abridged(origins));
    builder.bindResult(name, node);
    builder.define(node, line);
  }
}
