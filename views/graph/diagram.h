#pragma once

#include <QPainterPath>
#include <QRectF>
#include <QString>

#include "core/compiler/ops/family.h"
#include "views/common/snapshot.h"
#include "views/common/theme.h"

namespace irscope {

/// What the graph shows: the regions of one node, or one block of them.
struct Scope {
  NodeId owner = NodeId::None;
  /// Counted through all its regions.
  std::optional<size_t> block;

  bool operator==(const Scope&) const = default;
};

/// The entry function, else the module itself.
Scope defaultScope(const Module& module);
/// The scope in which `node` is drawn. For a function, that is its body.
Scope scopeShowing(const Module& module, NodeId node);
/// The function that `node` calls, or its own regions; else empty.
std::optional<Scope> scopeInside(const Module& module, const Node& node);

enum class BoxKind : uint8_t {
  Op,
  Port,       ///< an input or an output
  Structure,  ///< a tuple
  Block,      ///< of a control-flow graph
  Stub,       ///< stands for a node that is far away or in another scope
};

struct BoxLine {
  QString text;
  Tone tone = Tone::Muted;
  /// Set where the line is a node of its own, as in a block.
  NodeId node = NodeId::None;
};

struct GraphBox {
  BoxKind kind = BoxKind::Op;
  /// Of the diff's base if the box is marked as removed.
  NodeId node = NodeId::None;
  Family family = Family::Other;
  QString title;
  QString name;
  std::vector<BoxLine> lines;
  Mark mark = Mark::None;
  /// Whether a `?` is born here.
  bool isOrigin = false;
  std::optional<Scope> inside;
  NodeId fusedGroup = NodeId::None;
  int partition = -1;
  QRectF rect;
};

struct Link {
  uint32_t from = 0;
  uint32_t to = 0;
  QString label;
  /// `Unknown`, `Symbolic` or `Muted`, by the shape that it carries.
  Tone tone = Tone::Muted;
  /// It leads to or from a removed op.
  bool isGhost = false;
  QPainterPath path;
  QRectF bounds;
  /// Null where a neighbour already carries the label.
  QRectF labelRect;
};

/// The boxes and arrows for one scope of one stage. They get their geometry from `arrange`.
struct Diagram {
  SnapshotPtr snapshot;
  Scope scope;
  std::vector<GraphBox> boxes;
  std::vector<Link> links;
  /// The box that shows each node; for a constant, that is its first user.
  std::unordered_map<NodeId, uint32_t> boxIndices;
  bool isControlFlow = false;
  QRectF bounds;
  /// See `Layout::degraded`.
  bool degraded = false;

  const GraphBox* boxOf(NodeId node) const;
};

using DiagramPtr = std::shared_ptr<const Diagram>;

/// Data flow, with constants folded into their users and groups opened; or control flow, where a
/// region has several blocks.
Diagram buildDiagram(const SnapshotPtr& snapshot, const Scope& scope, const Progress& progress);

}  // namespace irscope
