#include "core/runtime/comparison/body_comparer.h"

#include <algorithm>

#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/family.h"
#include "core/runtime/comparison/layers.h"

namespace irscope {
namespace {

constexpr size_t kMostIterations = 256;
constexpr size_t kMostBytes = size_t{512} << 20;

using Bindings = std::vector<std::pair<Value, Datum>>;

std::vector<const Node*> controlFlowIn(const Evaluator& model, const Slice& slice) {
  std::vector<const Node*> ops = model.opsOf(slice);
  std::erase_if(ops, [](const Node* op) { return !isControlFlow(op->kind); });
  return ops;
}

/// Through the casts that a lower precision puts before a body.
Value originOf(const Module& module, Value value) {
  while (onlyConverts(module.producer(value)) && module.producer(value).operands.size() == 1) {
    value = module.throughGroups(module.producer(value).operand(0));
  }
  return value;
}

void renumber(NodeName& node, const std::unordered_map<NodeId, NodeId>& originals) {
  node.id = originals.contains(node.id) ? originals.at(node.id) : NodeId::None;
}

/// A row is that of the first iteration with a fault, else of the worst.
void merge(TensorComparison& kept, TensorComparison next) {
  std::vector<double> iterations = std::move(kept.iterations);
  iterations.push_back(next.severity());
  if (!kept.fault && (next.fault || next.severity() > kept.severity())) kept = std::move(next);
  kept.iterations = std::move(iterations);
}

}  // namespace

/// The runs of the blocks of one op.
struct BodyComparer::Recording {
  const Node* op = nullptr;
  const Region* region = nullptr;
  /// Of the first iterations.
  std::vector<Bindings> runs;
  size_t count = 0;
};

/// A body of each side, as a model. Both have the inputs of both, partners under one name.
struct BodyComparer::BodyPair {
  std::array<std::unordered_map<Value, std::string>, 2> inputNames;
  std::array<Extract, 2> models;
  ComparisonRequest request;
  /// A body's fraction done says nothing of the model's.
  std::optional<Progress> progress;
  std::optional<Comparer> comparer;

  /// An input that a side lacks gets the other's tensor.
  NamedTensors inputsOf(size_t side, const std::array<const Bindings*, 2>& bindings) const {
    NamedTensors tensors;
    for (const size_t from : {1 - side, side}) {
      for (const auto& [value, datum] : *bindings[from]) {
        if (inputNames[from].contains(value)) tensors[inputNames[from].at(value)] = datum.tensor;
      }
    }
    return tensors;
  }
};

BodyComparer::BodyComparer(const PairedRuns& runs, const Judge& judge, TrialCoverage& coverage)
    : runs_(runs), judge_(judge), coverage_(coverage) {}

BodyComparer::~BodyComparer() = default;

BodyComparer::Recording BodyComparer::record(const Evaluator& model, const Slice& slice,
                                             const Estimates& given, const Node& op) const {
  const std::vector<const Node*> ops = model.opsOf(slice);
  const size_t position = std::ranges::find(ops, &op) - ops.begin();
  Recording recording{.op = &op};
  size_t bytes = 0;
  const auto listener = [&](const Block& block, const Bindings& bindings) {
    recording.region = &*std::ranges::find(
        op.regions, &block, [](const Region& region) { return region.blocks.data(); });
    if (++recording.count > kMostIterations || bytes > kMostBytes) return;
    for (size_t i = 0; i < block.arguments.size(); ++i)
      bytes += bindings[i].second.tensor.byteSize();
    recording.runs.push_back(bindings);
  };
  model.run(op, model.operandsOf(slice, given, {.bounds = false}).at(position), listener);
  return recording;
}

BodyComparer::BodyPair& BodyComparer::pairFor(const Recording& ours, const Recording& theirs,
                                              size_t iteration) {
  const std::array bindings{&ours.runs[iteration], &theirs.runs[iteration]};
  const std::array blocks{ours.region->blocks.data(), theirs.region->blocks.data()};
  const std::array modules{&judge_.a().module(), &judge_.b()->module()};
  std::string types;
  for (const Bindings* side : bindings) {
    for (const auto& [value, datum] : *side)
      types += cat(nameOf(datum.tensor.dtype()), datum.tensor.rank());
  }
  std::unique_ptr<BodyPair>& known = pairs_[{blocks[0], types}];
  if (known) return *known;
  auto pair = std::make_unique<BodyPair>();

  std::unordered_map<std::string, std::string> namesInA;
  for (const Pair& outer : runs_.pairs()) namesInA[outer.b.tensor] = outer.a.tensor;
  for (const auto& [name, tensor] : runs_.inputsOfB()) namesInA[name] = runs_.partnerOfInput(name);
  std::array<std::set<std::string>, 2> names;
  for (const size_t side : {0, 1}) {
    const Module& module = *modules[side];
    for (size_t i = 0; const auto& [value, datum] : *bindings[side]) {
      const size_t place = i++;
      if (!datum.tensor || holdsData(module.producer(value))) continue;
      std::string name = module.name(originOf(module, value));
      if (side == 1) name = namesInA.contains(name) ? namesInA.at(name) : cat(name, ".reference");
      if (place < blocks[side]->arguments.size()) name = cat("argument ", place);
      while (!names[side].insert(name).second) name += '\'';
      pair->inputNames[side][value] = name;
    }
  }
  std::set<std::string> unshared;
  std::ranges::set_difference(names[0], names[1], std::inserter(unshared, unshared.end()));

  const auto extract = [&](size_t side, const std::optional<std::set<size_t>>& yields) {
    return extractBody(*modules[side], *blocks[side], pair->inputNames[side],
                       pair->inputsOf(side, bindings), yields);
  };
  // Outputs pair by their places, so both bodies must give the same ones.
  pair->models[1] = extract(1, extract(0, std::nullopt).yields);
  pair->models[0] = extract(0, pair->models[1].yields);
  const ComparisonRequest& outer = runs_.request();
  pair->request.a = outer.a;
  pair->request.b = outer.b;
  pair->request.tolerance = outer.tolerance;
  pair->request.threads = 1;
  pair->request.a.module = pair->models[0].module;
  pair->request.b.module = pair->models[1].module;
  if (pair->request.a.module && pair->request.b.module) {
    pair->progress.emplace(runs_.progress(), nullptr);
    pair->comparer.emplace(pair->request, coverage_, *pair->progress, std::move(unshared));
  }
  return *(known = std::move(pair));
}

void BodyComparer::compareRuns(const Recording& ours, const Recording& theirs,
                               std::vector<TensorComparison>& rows, const Errand* errand) {
  const size_t first = rows.size();
  std::map<std::pair<std::string, NodeId>, size_t> rowOf;
  for (size_t iteration = 0; iteration < std::min(ours.runs.size(), theirs.runs.size());
       ++iteration) {
    const BodyRun run{NodeName::of(*ours.op), ours.region->name, iteration};
    const auto isRun = [&](const BodyRun& wanted) {
      return wanted.owner.name == run.owner.name && wanted.iteration == iteration;
    };
    if (errand != nullptr && !isRun(errand->place[0])) continue;
    BodyPair& pair = pairFor(ours, theirs, iteration);
    if (!pair.comparer) return;
    const Errand inner = errand != nullptr
                             ? Errand{errand->name, errand->place.subspan(1), errand->found}
                             : Errand{};
    const std::array bindings{&ours.runs[iteration], &theirs.runs[iteration]};
    TrialOutcome outcome =
        pair.comparer->run({pair.inputsOf(0, bindings)}, pair.inputsOf(1, bindings),
                           errand != nullptr ? &inner : nullptr);
    if (outcome.failure) fail(outcome.failure->message);

    const auto& originals = pair.models[0].originals;
    for (TensorComparison& row : outcome.tensors) {
      row.node = originals.contains(row.node) ? originals.at(row.node) : NodeId::None;
      if (row.node == NodeId::None) continue;
      row.referenceNode = pair.models[1].originals.contains(row.referenceNode)
                              ? pair.models[1].originals.at(row.referenceNode)
                              : NodeId::None;
      for (BodyRun& within : row.place) renumber(within.owner, originals);
      renumber(row.layer, originals);
      if (row.fault)
        for (NodeName& suspect : row.fault->suspects) renumber(suspect, originals);
      row.place.insert(row.place.begin(), run);
      row.isOutput = false;
      row.feeders.clear();
      const auto [entry, isNew] = rowOf.try_emplace({row.name, row.node}, rows.size());
      const bool isInnermost = !ours.op->is("If") && row.iterations.empty();
      if (isNew) {
        if (isInnermost) row.iterations = {row.severity()};
        rows.push_back(std::move(row));
      } else if (isInnermost) {
        merge(rows[entry->second], std::move(row));
      } else if (!rows[entry->second].fault && row.fault) {
        rows[entry->second] = std::move(row);
      }
    }
  }
  if (rows.size() > first && ours.count > ours.runs.size()) {
    coverage_.note(cat("Only the first ", ours.runs.size(), " iterations of ", describe(*ours.op),
                       " were compared inside."));
  }
}

void BodyComparer::compare(const SlicePair& piece, const Captures& captures,
                           std::vector<TensorComparison>& rows, const Errand* errand) {
  const std::vector<const Node*> ofA = controlFlowIn(judge_.a(), piece.a);
  if (ofA.empty()) return;
  const Operands operands(runs_, piece, captures);
  const std::vector<const Node*> ofB =
      judge_.b() != nullptr ? controlFlowIn(*judge_.b(), piece.b) : std::vector<const Node*>{};
  for (size_t i = 0; i < ofA.size(); ++i) {
    const Node& op = *ofA[i];
    if (!done_.insert(op.id).second) continue;
    const auto giveUp = [&](std::string_view why) {
      coverage_.note(cat("Only the results of ", describe(op), " were compared, as ", why, '.'));
    };
    try {
      const Recording ours = record(judge_.a(), piece.a, operands.ofA, op);
      if (ours.region == nullptr) continue;
      coverage_.seeRun(op, ours.region->name);
      auto partner = std::ranges::find(ofB, op.name, &Node::name);
      if (partner == ofB.end() && ofA.size() == ofB.size()) partner = ofB.begin() + i;
      if (partner == ofB.end() || (*partner)->kind != op.kind) {
        coverage_.overlook(judge_.a().module(), op);
        giveUp("the reference holds no such body");
        continue;
      }
      const Recording theirs = record(*judge_.b(), piece.b, operands.ofB, **partner);
      if (theirs.region != nullptr && theirs.region->name == ours.region->name) {
        compareRuns(ours, theirs, rows, errand);
      } else {
        giveUp("the reference did not run the same body");
      }
    } catch (const Error& error) {
      coverage_.overlook(judge_.a().module(), op);
      giveUp(cat("its body does not run by itself (", error.what(), ')'));
    }
  }
}

std::vector<ConstantDifference> BodyComparer::constants() const {
  std::vector<ConstantDifference> all;
  for (const auto& [key, pair] : pairs_) {
    if (!pair || !pair->comparer) continue;
    for (ConstantDifference& constant : pair->comparer->constants()) {
      renumber(constant.node, pair->models[0].originals);
      all.push_back(std::move(constant));
    }
  }
  std::ranges::stable_sort(all, {},
                           [](const ConstantDifference& constant) { return constant.node.id; });
  return all;
}

}  // namespace irscope
