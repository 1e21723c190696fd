#include "core/compiler/ir/printer.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <functional>

#include "core/compiler/ir/weights.h"
#include "core/support/text.h"

namespace irscope {

std::string sigiled(char sigil, const std::string& name) {
  const bool plain = std::ranges::all_of(
      name, [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '.' || c == '/'; });
  return plain ? cat(sigil, name) : cat(sigil, '"', oneLine(name), '"');
}

namespace {

constexpr size_t kBriefNameBytes = 22;
constexpr size_t kTypeColumn = 88;
constexpr size_t kMaxArgumentsInLine = 2;

/// "q_proj/MatMul" for "/layers.0/self_attn/q_proj/MatMul_output_0". The end tells most.
std::string shortened(std::string name) {
  using Suffix = std::pair<std::string_view, std::string_view>;
  if (name.size() <= kBriefNameBytes) return name;
  for (const auto& [suffix, brief] :
       {Suffix("_output_0", ""), Suffix("_DequantizeLinear_Output", ".dq"),
        Suffix("_QuantizeLinear_Output", ".q")})
    if (const size_t at = name.rfind(suffix); at != std::string::npos && at > 0)
      name.replace(at, suffix.size(), brief);
  name = name.substr(0, name.find(';', 1));
  if (name.size() <= kBriefNameBytes) return name;
  size_t cut = name.size() - kBriefNameBytes + 1;
  if (const size_t slash = name.find('/', cut - 1); slash < name.size() - 3) cut = slash + 1;
  while (cut < name.size() && (name[cut] & 0xc0) == 0x80) ++cut;
  return "…" + name.substr(cut);
}

/// "0.5", "[0, max]", or else its type, such as "f32[8,3,3,3]".
std::string literalOf(const Node& node) {
  const Tensor& data = node.data;
  std::string type = node.results.front().type.toString();
  if (node.role == Role::Parameter) return "param " + type;
  if (!data || !isNumeric(data.dtype()) || data.size() > 6 || data.rank() > 1) return type;
  const auto brief = [](int64_t value) {
    return value == INT64_MAX ? "max" : value <= -INT64_MAX ? "-max" : cat(value);
  };
  const std::string values =
      isFloat(data.dtype()) ? join(data.toDoubles(), ",") : join(data.toInts(), ",", brief);
  return data.rank() == 0 ? values : cat('[', values, ']');
}

/// The module whose name heads an op's line. Where the op's own name ends with it, the numbered
/// block around it is enough.
const AuthoredModule* headingOf(const Node& node) {
  if (!node.authorship) return nullptr;
  const AuthoredModule* module = node.authorship->module.get();
  if (!module || node.authorship->evidence != Authorship::Evidence::NodeName) return module;
  const auto isNumbered = [](std::string_view path) {
    return path.substr(0, path.find_last_not_of("0123456789") + 1).ends_with('.');
  };
  while (module->depth > 1 && !isNumbered(module->path)) module = module->caller.get();
  return module;
}

class Printer {
 public:
  Printer(const Module& module, bool isBrief) : module_(module), isBrief_(isBrief) {}

  Listing run() && {
    for (const NodeId id : module_.root().body().nodes) {
      if (!text_.empty()) text_ += '\n';
      statement(module_.node(id));
    }
    return {std::move(text_), std::move(spans_)};
  }

 private:
  template <typename Body>
  void spanned(NodeId node, SpanKind kind, const Body& body) {
    const size_t begin = text_.size();
    body();
    spans_.push_back({begin, text_.size(), node, kind});
  }

  template <typename Items, typename Each>
  void commaSeparated(const Items& items, const Each& each) {
    for (size_t i = 0; i < items.size(); ++i) {
      if (i > 0) text_ += ", ";
      each(items[i]);
    }
  }

  std::string valueName(const std::string& name) const {
    if (!isBrief_) return sigiled('%', name);
    const std::string brief = shortened(name);
    const bool isCut = brief != name && brief.starts_with("…");
    return isCut ? "%…" + sigiled('%', brief.substr(std::strlen("…"))).substr(1)
                 : sigiled('%', brief);
  }

  void heading(const Node& node) {
    const AuthoredModule* module = headingOf(node);
    if (!module || (module->path.empty() && !heading_) || std::exchange(heading_, module) == module)
      return;
    text_.append(2 * depth_, ' ');
    text_ +=
        cat("// ", module->path.empty() ? "the model itself" : oneLine(module->shortPath), '\n');
  }

  void statement(const Node& node) {
    if (isBrief_) heading(node);
    text_.append(2 * depth_, ' ');
    spanned(node.id, SpanKind::Definition, [&] {
      if (const auto* line = std::get_if<std::string>(node.attributes.find(kStatement)))
        loopStatement(node, *line);
      else if (node.role == Role::Function)
        function(node);
      else if (node.role == Role::Terminator)
        terminator(node);
      else if (holdsData(node))
        constant(node);
      else
        operation(node);
    });
    text_ += '\n';
  }

  void function(const Node& node) {
    text_ += "func " + sigiled('@', node.name);
    arguments(node.body());
    block(node.body());
  }

  void loopStatement(const Node& node, const std::string& line) {
    text_ += oneLine(line);
    if (!node.regions.empty()) block(node.body());
  }

  void terminator(const Node& node) {
    text_ += node.op + ' ';
    operands(node);
  }

  void constant(const Node& node) {
    const Result& result = node.results.front();
    text_ += cat(valueName(result.name), node.role == Role::Constant ? " = const " : " = param ",
                 result.type.toString());
    if (node.role == Role::Constant && node.data && isNumeric(node.data.dtype()) &&
        node.data.size() <= 8)
      text_ += ' ' + toString(Attribute(node.data));
  }

  void operation(const Node& node) {
    commaSeparated(node.results, [&](const Result& result) {
      text_ += result.name.empty() ? "_" : valueName(result.name);
    });
    if (!node.results.empty()) text_ += " = ";
    if (!node.callee.empty())
      text_ += sigiled('@', node.callee);
    else
      text_ += oneLine(node.domain.empty() ? node.op : cat(node.domain, '.', node.op));
    if (node.role != Role::Group) {
      text_ += '(';
      operands(node);
      text_ += ')';
    }
    attributes(node);
    if (node.role == Role::Group) {
      block(node.body());
      return;
    }
    resultTypes(node);
    for (const Region& region : node.regions) {
      text_ += ' ' + oneLine(region.name);
      if (!region.blocks[0].arguments.empty()) arguments(region.blocks[0]);
      block(region.blocks[0]);
    }
    if (node.results.empty() || node.name != node.results[0].name)
      text_ += "  // " + oneLine(node.name);
  }

  void operands(const Node& node) {
    commaSeparated(node.operands, [&](Value operand) {
      if (!operand)
        text_ += '_';
      else if (isBrief_ && holdsData(module_.producer(operand)))
        inPlace(module_.producer(operand));
      else
        spanned(operand.node, SpanKind::Use, [&] { text_ += valueName(module_.name(operand)); });
    });
  }

  /// Its first use stands for its definition.
  void inPlace(const Node& constant) {
    const bool isFirst = !isInPlace_[indexOf(constant.id)];
    isInPlace_[indexOf(constant.id)] = true;
    spanned(constant.id, isFirst ? SpanKind::Definition : SpanKind::Use,
            [&] { text_ += oneLine(literalOf(constant)); });
  }

  void attributes(const Node& node) {
    if (!node.attributes.empty() && node.callee.empty()) {
      const auto entry = [](const auto& e) {
        return cat(oneLine(e.first), '=', toString(e.second));
      };
      text_ += cat(" {", join(node.attributes, ", ", entry), '}');
    }
    if (node.placement.target.empty()) return;
    text_ += cat(" on \"", oneLine(node.placement.target), '"');
    if (node.placement.partition >= 0) text_ += cat(" #", node.placement.partition);
  }

  void resultTypes(const Node& node) {
    if (std::ranges::none_of(node.results, [](const Result& r) { return r.type.isTyped(); }))
      return;
    if (const std::string_view line = std::string_view(text_).substr(text_.rfind('\n') + 1);
        isBrief_ && node.regions.empty() && line.size() < kTypeColumn) {
      const auto starts = [](char byte) { return (byte & 0xc0) != 0x80; };
      text_.append(kTypeColumn - std::ranges::count_if(line, starts), ' ');
    }
    text_ += " : ";
    commaSeparated(node.results, [&](const Result& r) { text_ += oneLine(r.type.toString()); });
  }

  void arguments(const Block& block) {
    text_ += '(';
    commaSeparated(block.arguments, [&](NodeId id) {
      if (isBrief_ && block.arguments.size() > kMaxArgumentsInLine) {
        if (text_.ends_with(' ')) text_.pop_back();
        text_ += '\n';
        text_.append(2 * depth_ + 4, ' ');
      }
      spanned(id, SpanKind::Definition, [&] {
        const Result& result = module_.node(id).results.front();
        text_ += valueName(result.name);
        if (result.type.isTyped()) text_ += ": " + oneLine(result.type.toString());
      });
    });
    text_ += ')';
  }

  void block(const Block& block) {
    text_ += " {\n";
    ++depth_;
    if (isBrief_)
      briefStatements(block);
    else
      for (const NodeId id : withWeightsBesideTheirUsers(
               block, [&](NodeId each) { return holdsData(module_.node(each)); }))
        statement(module_.node(id));
    --depth_;
    text_.append(2 * depth_, ' ');
    text_ += '}';
  }

  /// Only a constant that nothing uses has a line. An op on constants alone, such as the DQ of a
  /// weight, stands above its first user.
  void briefStatements(const Block& block) {
    const auto isWeight = [&](NodeId id) {
      const Node& node = module_.node(id);
      return holdsData(node) || (node.isOp() && node.regions.empty() && !node.operands.empty() &&
                                 std::ranges::all_of(node.operands, [&](Value operand) {
                                   return !operand || holdsData(module_.producer(operand));
                                 }));
    };
    for (const NodeId id : withWeightsBesideTheirUsers(block, isWeight))
      if (!holdsData(module_.node(id))) statement(module_.node(id));
    for (const NodeId id : block.nodes)
      if (holdsData(module_.node(id)) && !isInPlace_[indexOf(id)]) statement(module_.node(id));
  }

  /// A file lists its weights first, which would make the first screens of the text nothing else.
  std::vector<NodeId> withWeightsBesideTheirUsers(const Block& block,
                                                  const std::function<bool(NodeId)>& isWeight) {
    for (const NodeId id : block.nodes) waiting_[indexOf(id)] = isWeight(id) ? depth_ : 0;
    std::vector<NodeId> order;
    const auto release = [&](NodeId id) {
      if (waiting_[indexOf(id)] != depth_) return;
      waiting_[indexOf(id)] = 0;
      order.push_back(id);
    };
    for (const NodeId id : block.nodes) {
      const Node& node = module_.node(id);
      if (isWeight(id)) continue;
      if (node.role == Role::Terminator) std::ranges::for_each(block.nodes, release);
      for (const Value operand : node.operands) release(operand.node);
      for (const Value captured : module_.captures(node)) release(captured.node);
      order.push_back(id);
    }
    return order;
  }

  const Module& module_;
  bool isBrief_;
  const AuthoredModule* heading_ = nullptr;
  std::vector<bool> isInPlace_ = std::vector<bool>(module_.idLimit());
  std::string text_;
  std::vector<Span> spans_;
  size_t depth_ = 0;
  /// For a weight that is not printed yet, the depth of its block.
  std::vector<size_t> waiting_ = std::vector<size_t>(module_.idLimit());
};

}  // namespace

Listing print(const Module& module) { return Printer(module, false).run(); }

Listing printBriefly(const Module& module) { return Printer(module, true).run(); }

}  // namespace irscope
