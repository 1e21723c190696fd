#pragma once

#include <QPainterPath>
#include <QRectF>
#include <QString>

#include <span>

#include "core/compiler/ops/family.h"
#include "views/common/snapshot.h"
#include "views/common/theme.h"
#include "views/graph/layout/band_index.h"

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
  Stub,       ///< stands for a node that is far away, hidden or in another scope
  Group,      ///< a closed group
};

struct BoxLine {
  QString text;
  Tone tone = Tone::Muted;
  /// Set where the line is a node of its own, as in a block.
  NodeId node = NodeId::None;
};

struct GraphBox {
  BoxKind kind = BoxKind::Op;
  /// Of the diff's base if the box is a ghost. A closed group has its own node, or one of its ops.
  NodeId node = NodeId::None;
  Family family = Family::Other;
  QString title;
  QString name;
  std::vector<BoxLine> lines;
  Mark mark = Mark::None;
  /// A removed op, shown where it was.
  bool isGhost = false;
  /// Whether a `?` is born here.
  bool isOrigin = false;
  /// How many open groups have their title on top of it.
  uint8_t tabs = 0;
  std::optional<Scope> inside;
  NodeId fusedGroup = NodeId::None;
  int partition = -1;
  /// Indices into `Diagram::groups`: the innermost open one around it, and the one that it is.
  int group = -1;
  int closedGroup = -1;
  /// Tells the box from others, and stays the same from stage to stage of a model.
  size_t key = 0;
  QRectF rect;
  /// Of an op with quantisers folded into it: itself, and then those.
  std::vector<NodeId> withQuantisers;
  /// A closed group of inputs or outputs.
  bool isPill = false;
  /// Its name is a stepper.
  bool hasStepper = false;
};

struct Link {
  uint32_t from = 0;
  uint32_t to = 0;
  QString label;
  /// `Unknown`, `Symbolic` or `Muted`, by the shape that it carries.
  Tone tone = Tone::Muted;
  /// It leads to or from a removed op.
  bool isGhost = false;
  /// All that it carries is sizes, of which a tensor's shape is put together.
  bool isOfSizes = false;
  QPainterPath path;
  /// Null where a neighbour already carries the label.
  QRectF labelRect;
  /// The type that it is quantised to by the Q and DQ ops that are folded into it; mostly empty.
  QString quantisedTo;
};

/// Boxes that can be closed into one.
struct BoxGroup {
  enum class Kind : uint8_t {
    Module,
    Function,
    Kernel,
    Partition,
    Idiom,
    ShapeArithmetic,
    Section,  ///< a stretch of ops that has no name of its own
    Ports,
    Repeat,
    Copy,    ///< of a repeated block that is no module
    Copies,  ///< those before or after the one on show
  };

  Kind kind = Kind::Module;
  /// The same whenever the group is found again, in any stage.
  size_t key = 0;
  QString title;
  int parent = -1;
  /// Where the IR has a node for it.
  NodeId node = NodeId::None;
  bool isOpen = false;
  /// The box that it is, or that carries its title; empty inside a closed group.
  std::optional<uint32_t> box;
  /// Of an open group: the place of its title among those of that box, from the top.
  uint8_t tab = 0;
  /// The ops of a closed group that is in sight.
  std::vector<NodeId> members;
  const AuthoredModule* module = nullptr;
  /// What it is an instance of: a class, or an idiom.
  QString nature;
  /// Empty for that of its heaviest op.
  std::optional<Family> family;
  /// Of a repeat, and of the groups that are its copies: how many there are.
  size_t copies = 1;
  /// Of a copy, its index. Of `Copies`, that of the one next to the copy on show.
  std::optional<size_t> copy;
  /// The key of the repeat that it has a stepper for, or whose `Copies` it is.
  std::optional<size_t> stepsThrough;

  /// Its parts are not to be grouped any further.
  bool isAtom() const {
    return kind == Kind::Kernel || kind == Kind::Idiom || kind == Kind::ShapeArithmetic;
  }
};

/// For each box, some links by their index.
class LinkIndex {
 public:
  LinkIndex() = default;
  /// By the end that `end` names.
  LinkIndex(size_t boxes, const std::vector<Link>& links, uint32_t Link::* end);

  std::span<const uint32_t> operator[](size_t box) const {
    return {links_.data() + starts_[box], links_.data() + starts_[box + 1]};
  }

 private:
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> links_;
};

/// The boxes and arrows for one scope of one stage.
struct Diagram {
  SnapshotPtr snapshot;
  Scope scope;
  std::vector<GraphBox> boxes;
  std::vector<Link> links;
  std::vector<BoxGroup> groups;
  /// The box that shows each node; for a constant, that is its first user.
  std::unordered_map<NodeId, uint32_t> boxIndices;
  bool isControlFlow = false;

  // From here on, set by `arrange`.
  /// The ends of each link that is too long to draw, and was cut into two stubs.
  std::vector<std::pair<uint32_t, uint32_t>> cutLinks;
  QRectF bounds;
  BandIndex boxBands;
  BandIndex linkBands;
  /// How many boxes there were when Graphviz last laid them out.
  size_t boxesWhenLaidOut = 0;
  /// See `Layout`.
  bool degraded = false;
  bool provisional = false;

  const GraphBox* boxOf(NodeId node) const;
  uint32_t indexOfBox(const GraphBox& box) const { return &box - boxes.data(); }
  uint32_t add(GraphBox box);
  /// Null for a box that has no node.
  const Node* nodeOf(const GraphBox& box) const;
  /// Whether `node` is one of the ops in a closed group.
  bool hides(NodeId node) const;
  /// The ops that a box stands for.
  std::span<const NodeId> membersOf(const GraphBox& box) const;
};

using DiagramPtr = std::shared_ptr<const Diagram>;

/// Ops that get no box of their own.
struct Folding {
  /// They are shown with the kernels that they serve.
  bool allocations = true;
  /// Q and DQ are marks on edges and weights.
  bool quantisers = true;

  bool operator==(const Folding&) const = default;
};

/// Data flow, with a box for each op and constants folded into their users; or control flow, where
/// a region has several blocks.
Diagram buildDiagram(const SnapshotPtr& snapshot, const Scope& scope, Folding folding,
                     const Progress& progress);

/// False for a port, a tuple, a block or a stub.
inline bool holdsOps(const GraphBox& box) {
  return box.kind == BoxKind::Op || (box.kind == BoxKind::Group && !box.isPill);
}

}  // namespace irscope
