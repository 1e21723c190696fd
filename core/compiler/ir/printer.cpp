#include "core/compiler/ir/printer.h"

#include <algorithm>
#include <cctype>

#include "core/compiler/ir/weights.h"
#include "core/support/text.h"

namespace irscope {

std::string sigiled(char sigil, const std::string& name) {
  const bool plain = std::ranges::all_of(
      name, [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '.' || c == '/'; });
  return plain ? cat(sigil, name) : cat(sigil, '"', oneLine(name), '"');
}

namespace {

class Printer {
 public:
  explicit Printer(const Module& module) : module_(module) {}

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

  void statement(const Node& node) {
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
    text_ += cat(sigiled('%', result.name), node.role == Role::Constant ? " = const " : " = param ",
                 result.type.toString());
    if (node.role == Role::Constant && node.data && isNumeric(node.data.dtype()) &&
        node.data.size() <= 8)
      text_ += ' ' + toString(Attribute(node.data));
  }

  void operation(const Node& node) {
    commaSeparated(node.results, [&](const Result& result) {
      text_ += result.name.empty() ? "_" : sigiled('%', result.name);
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
      else
        spanned(operand.node, SpanKind::Use, [&] { text_ += sigiled('%', module_.name(operand)); });
    });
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
    text_ += " : ";
    commaSeparated(node.results, [&](const Result& r) { text_ += oneLine(r.type.toString()); });
  }

  void arguments(const Block& block) {
    text_ += '(';
    commaSeparated(block.arguments, [&](NodeId id) {
      spanned(id, SpanKind::Definition, [&] {
        const Result& result = module_.node(id).results.front();
        text_ += sigiled('%', result.name);
        if (result.type.isTyped()) text_ += ": " + oneLine(result.type.toString());
      });
    });
    text_ += ')';
  }

  void block(const Block& block) {
    text_ += " {\n";
    ++depth_;
    for (const NodeId id : withWeightsBesideTheirUsers(block)) statement(module_.node(id));
    --depth_;
    text_.append(2 * depth_, ' ');
    text_ += '}';
  }

  /// A file lists its weights first, which would make the first screens of the text nothing else.
  std::vector<NodeId> withWeightsBesideTheirUsers(const Block& block) {
    const auto isWeight = [&](NodeId id) { return holdsData(module_.node(id)); };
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
  std::string text_;
  std::vector<Span> spans_;
  size_t depth_ = 0;
  /// For a weight that is not printed yet, the depth of its block.
  std::vector<size_t> waiting_ = std::vector<size_t>(module_.idLimit());
};

}  // namespace

Listing print(const Module& module) { return Printer(module).run(); }

}  // namespace irscope
