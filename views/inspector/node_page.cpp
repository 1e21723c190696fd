#include <algorithm>
#include <cmath>

#include "core/compiler/analysis/differences.h"
#include "core/compiler/analysis/stage_cost.h"
#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/family.h"
#include "core/compiler/ops/standard/schemas.h"
#include "core/compiler/syntax/structure.h"
#include "views/common/marks.h"
#include "views/common/strings.h"
#include "views/inspector/log_sections.h"
#include "views/inspector/pages.h"
#include "views/inspector/placement_section.h"
#include "views/inspector/source_sections.h"

namespace irscope {
namespace {

constexpr size_t kMaxNamedOrigins = 4;
constexpr int64_t kMaxShownElements = 8;
/// Of larger weights, so many are sampled.
constexpr int64_t kMaxSamples = 2'000'000;

std::string summaryOf(const Tensor& data) {
  if (!isNumeric(data.dtype()) || data.size() == 0) return byteSize(data.byteSize());
  if (data.size() <= kMaxShownElements)
    return isFloat(data.dtype()) ? join(data.toDoubles(), ", ") : join(data.toInts(), ", ");

  const int64_t stride = (data.size() + kMaxSamples - 1) / kMaxSamples;
  double least = INFINITY;
  double most = -INFINITY;
  double sum = 0;
  int64_t finite = 0;
  int64_t samples = 0;
  for (int64_t index = 0; index < data.size(); index += stride, ++samples) {
    const double value = data.at(index);
    if (!std::isfinite(value)) continue;
    least = std::min(least, value);
    most = std::max(most, value);
    sum += value;
    ++finite;
  }
  const auto brief = [](double value) { return QString::number(value, 'g', 3).toStdString(); };
  std::string text = byteSize(data.byteSize());
  if (finite > 0)
    text += cat(", ", brief(least), " to ", brief(most), ", mean ",
                brief(sum / static_cast<double>(finite)));
  if (finite < samples) text += cat(", ", samples - finite, " not finite");
  return stride > 1 ? text + " (sampled)" : text;
}

bool hasUnknown(const Node& node) {
  return std::ranges::any_of(node.results, [](const Result& r) { return r.type.hasUnknown(); });
}

class NodePageWriter {
 public:
  NodePageWriter(const Snapshot& snapshot, NodeId node, const Progress& progress)
      : snapshot_(snapshot),
        module_(snapshot.module()),
        timeline_(snapshot.timeline()),
        node_(module_.node(node)),
        progress_(progress) {}

  Page write(const Report* report) {
    writeTitle();
    writeRemarks(page_, snapshot_, node_.id);
    writeLoopNest(page_, module_, node_);
    // Nearly every op may follow the inputs' sizes, which is less news than its line.
    if (hasUnknown(node_)) writeOrigins();
    if (report && report->placement && node_.isOp())
      writePlacement(page_, snapshot_.place.at(node_.id), *report, progress_);
    page_.gap();
    writeSource(page_, node_, timeline_.paths());
    if (!hasUnknown(node_)) writeOrigins();
    writeAttributes();
    if (timeline_.can(Can::StableIds)) writeLineage(page_, snapshot_.place.at(node_.id), progress_);
    writeOperands();
    writeResults();
    writeUsers();
    writeMetadata(page_, node_);
    return page_;
  }

 private:
  void writeTitle() {
    page_.title(node_.op, node_.name);
    writeModule(page_, node_);
    if (node_.results.size() == 1) page_.paragraph(typeOf(node_.results.front().type));
    std::vector<std::string> facts;
    if (node_.attributes.has(dumps::kComputes))
      facts.push_back(node_.attributes.text(dumps::kComputes));
    else if (node_.isOp() && familyOf(node_) != Family::Other)
      facts.emplace_back(nameOf(familyOf(node_)));
    if (!node_.domain.empty()) facts.push_back(node_.domain);
    if (node_.location.line != 0) facts.push_back(cat("line ", node_.location.line));
    if (node_.isOp() && macsOf(module_, node_) != 0)
      facts.push_back(costOf(module_, std::span(&node_.id, 1)).macs);
    std::erase(facts, "");
    if (node_.data) facts.push_back(summaryOf(node_.data));
    if (!facts.empty()) page_.paragraph(Html::toned(Tone::Muted, join(facts, " · ")));

    if (const Node* callee = node_.callee.empty() ? nullptr : module_.function(node_.callee))
      page_.paragraph(Html("Calls ") + linkTo(*callee));
    if (const Node* group = module_.find(module_.parent(node_.id));
        group && group->role == Role::Group)
      page_.paragraph(Html(group->op == kFusedGroup ? "Fused into " : "Part of ") + linkTo(*group));
    writeChange();
    if (timeline_.firstStageOf(Phase::Lower) && !holdsData(node_)) writeLowerings(page_, snapshot_);
  }

  void writeChange() {
    const Mark mark = snapshot_.markOf(node_.id);
    if (mark == Mark::None) return;
    const auto& changed = snapshot_.changes->diff.changed;
    const auto change = std::ranges::find(changed, node_.id, &StageDiff::Change::after);
    page_.paragraph(Html::toned(
        toneOf(mark), change == changed.end() ? "Added" : cat("Changed: ", change->what)));
    if (change == changed.end()) return;
    const auto differences = differencesOf(*snapshot_.changes->base.module, module_, *change);
    page_.list(differences.size(),
               [&](size_t index) { page_.paragraph(describe(differences[index])); });
  }

  void writeOrigins() {
    const bool unknown = hasUnknown(node_);
    page_.section(unknown ? Html::toned(Tone::Unknown, "Where its ? comes from")
                          : Html::toned(Tone::Symbolic, "Why its size varies"));
    std::vector<const ShapeOrigin*> origins = snapshot_.shapes.originsOf(node_.id);
    if (const ShapeOrigin* own = snapshot_.originAt(node_.id)) origins = {own};
    if (!origins.empty()) {
      const ShapeOrigin& worst = *origins.front();
      Html names;
      for (size_t index = 0; index < std::min<size_t>(origins.size(), kMaxNamedOrigins); ++index)
        names += Html(index == 0 ? "" : ", ") + linkTo(module_.node(origins[index]->node));
      if (origins.size() > kMaxNamedOrigins)
        names += cat(" and ", origins.size() - kMaxNamedOrigins, " more");
      page_.paragraph(worst.node == node_.id ? Html(cat("It starts here, and affects ",
                                                        counted(worst.affectedOps, "op"), '.'))
                                             : Html("From ") + names + ".");
      page_.paragraph(worst.explanation);
      if (!worst.remedy.empty())
        page_.paragraph(Html::toned(Tone::Muted, withoutFlags(qstr(worst.remedy)).toStdString()));
    }
    if (snapshot_.header().can.has(Can::StableIds)) writeLifeOfUnknown();
  }

  /// At which stages the node's `?` appeared and vanished.
  void writeLifeOfUnknown() {
    bool had = false;
    for (size_t index = 0; index <= std::max(timeline_.defaultStage(), snapshot_.place.stage);
         ++index) {
      const Place there{snapshot_.place.timeline, index, timeline_.stage(index, progress_)->module};
      const Node* node = there.module->find(follow(snapshot_.place.at(node_.id), there, progress_));
      const bool has = node && hasTypes(*there.module) && hasUnknown(*node);
      if (std::exchange(had, has) == has) continue;
      if (!hasUnknown(node_) && has) page_.section("Its ? in other stages");
      page_.row(has ? "Appears in" : "Vanishes in",
                Html::link(timeline_.headers()[index].name, node ? node->id : NodeId::None, index));
    }
  }

  void writeOperands() {
    page_.section("Operands");
    page_.list(node_.operands.size(), [&](size_t index) {
      const Value value = node_.operands[index];
      const std::string role =
          node_.def && node_.domain.empty() ? operandNameOf(node_.op, index) : "";
      Html entry = role.empty() ? Html() : Html::toned(Tone::Muted, role + ": ");
      if (!value) return page_.paragraph(entry + Html::toned(Tone::Muted, "left out"));
      const Node& source = module_.producer(value);
      entry += linkTo(source);
      if (source.role == Role::Parameter) entry += Html::toned(Tone::Warning, " unbound");
      if (value.index < source.results.size() && module_.type(value).isTyped())
        entry += Html::lineBreak() + typeOf(module_.type(value));
      if (source.data)
        entry += Html::lineBreak() + Html::toned(Tone::Muted, summaryOf(source.data));
      if (source.is("DequantizeLinear")) entry += Html::lineBreak() + quantisationOf(source);
      page_.paragraph(entry);
    });
  }

  /// The graph folds such an op into a mark.
  Html quantisationOf(const Node& dequantiser) const {
    std::vector<std::string> facts;
    if (const Value stored = dequantiser.operand(0); stored && module_.type(stored).isTyped())
      facts.push_back(cat("from ", nameOf(module_.type(stored).dtype)));
    for (const auto& [index, name] : {std::pair(1, "scale "), std::pair(2, "zero point ")})
      if (const Value given = dequantiser.operand(index); given && module_.producer(given).data)
        facts.push_back(name + summaryOf(module_.producer(given).data));
    return Html::toned(Tone::Muted, join(facts, "; "));
  }

  void writeResults() {
    page_.section(node_.results.size() == 1 ? "Result" : "Results");
    page_.list(node_.results.size(), [&](size_t index) {
      const Result& result = node_.results[index];
      if (node_.results.size() > 1) {
        page_.paragraph(Html(result.name) + " " + typeOf(result.type));
      } else if (!result.name.empty() && result.name != node_.name) {
        page_.paragraph(result.name);
      }
      if (const auto& contents = result.type.contents; contents && !contents->symbolic.empty())
        page_.paragraph(
            Html::toned(Tone::Muted, "holds ") +
            Html::code(cat('[', join(contents->symbolic, ", ", std::mem_fn(&Dim::toString)), ']')));
    });
  }

  void writeAttributes() {
    page_.section("Attributes");
    for (const auto& [name, value] : node_.attributes)
      page_.row(abridged(qstr(name), 20).toStdString(), Html::code(toString(value)));
  }

  void writeUsers() {
    page_.section("Users");
    const std::vector<NodeId>& users = snapshot_.uses.users(node_.id);
    page_.list(users.size(), [&](size_t index) {
      const Node& user = module_.node(users[index]);
      page_.paragraph(linkTo(user) +
                      (user.name.empty() ? Html() : Html::toned(Tone::Muted, " " + user.op)));
    });
  }

  const Snapshot& snapshot_;
  const Module& module_;
  const Timeline& timeline_;
  const Node& node_;
  const Progress& progress_;
  Page page_;
};

}  // namespace

Html linkTo(const Node& node, std::optional<size_t> stage) {
  return Html::link(node.name.empty() ? node.op : labelOf(node), node.id, stage);
}

Html typeOf(const Type& type) {
  if (!type.isTyped()) return {};
  const Html text = Html::code(type.toString());
  return type.isDynamic() ? Html::toned(toneOf(type), text) : text;
}

Page nodePage(const Snapshot& snapshot, NodeId node, const Report* report,
              const Progress& progress) {
  return NodePageWriter(snapshot, node, progress).write(report);
}

}  // namespace irscope
