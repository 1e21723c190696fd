#include "core/runtime/comparison/pieces.h"

#include <algorithm>
#include <numeric>

#include "core/compiler/ops/traits.h"

namespace irscope {
namespace {

class Cutter {
 public:
  Cutter(const TensorStream& stream, const std::vector<Pair>& pairs, Pair::End Pair::* end)
      : stream_(stream), slicer_(stream.module(), stream.schedule()) {
    for (const Pair& pair : pairs) ends_.push_back(stream.valueOf((pair.*end).tensor));
  }

  /// Only a tensor that an op computes can be given to a later piece.
  bool canGive(size_t pair) const {
    const Module& module = *stream_.typedModule();
    const Type& type = module.type(ends_[pair]);
    return module.producer(ends_[pair]).isOp() && type.kind != TypeKind::Sequence &&
           type.kind != TypeKind::Optional && type.dtype != DType::String;
  }
  void give(size_t pair) { pairOf_.emplace(ends_[pair], pair); }

  Slice cut(size_t pair, const std::set<size_t>& passed,
            std::unordered_map<Value, size_t>& feeders) const {
    const auto isGiven = [&](Value value) {
      return pairOf_.contains(value) && !passed.contains(pairOf_.at(value));
    };
    Slice slice = slicer_.upstreamOf(ends_[pair], isGiven);
    feeders.clear();
    for (const Value input : slice.inputs) {
      if (isGiven(input)) feeders[input] = pairOf_.at(input);
    }
    return slice;
  }

  /// The pairs whose numbers a slice computes with, and not only their sizes or their choices.
  std::set<size_t> roundedFeeders(const Slice& slice,
                                  const std::unordered_map<Value, size_t>& feeders) const {
    std::set<size_t> pairs;
    for (const size_t index : slice.steps) {
      const Step& step = stream_.schedule().steps[index];
      for (const Value input : step.inputs) {
        const DType dtype = stream_.typedModule()->type(input).dtype;
        const bool isIndex = dtype == DType::I64 || dtype == DType::Bool;
        if (feeders.contains(input) && !isIndex && !hasTrait(*step.node, Trait::ReadsOnlySizes)) {
          pairs.insert(feeders.at(input));
        }
      }
    }
    return pairs;
  }

 private:
  const TensorStream& stream_;
  Slicer slicer_;
  std::vector<Value> ends_;
  std::unordered_map<Value, size_t> pairOf_;
};

/// Where one side starts from a tensor that the other computes for itself, the rounding of that
/// tensor would count against the node. So both go back until they start from the same ones.
SlicePair cutBoth(size_t pair, const Cutter& a, const Cutter& b) {
  constexpr size_t kFurthest = 12;
  std::optional<SlicePair> nearest;
  for (std::set<size_t> passed; passed.size() <= kFurthest;) {
    SlicePair piece;
    piece.a = a.cut(pair, passed, piece.feedersOfA);
    piece.b = b.cut(pair, passed, piece.feedersOfB);
    std::vector<size_t> oneSided;
    std::ranges::set_symmetric_difference(a.roundedFeeders(piece.a, piece.feedersOfA),
                                          b.roundedFeeders(piece.b, piece.feedersOfB),
                                          std::back_inserter(oneSided));
    if (oneSided.empty()) return piece;
    if (!nearest) nearest = std::move(piece);
    passed.insert(oneSided.back());
  }
  return *nearest;
}

}  // namespace

std::vector<SlicePair> cutIntoPieces(const PairedRuns& runs) {
  Cutter a(runs.a(), runs.pairs(), &Pair::a);
  std::optional<Cutter> b;
  if (runs.b() != nullptr) b.emplace(*runs.b(), runs.pairs(), &Pair::b);

  std::vector<SlicePair> pieces(runs.pairs().size());
  std::vector<size_t> lastRead(pieces.size());
  std::iota(lastRead.begin(), lastRead.end(), 0);
  for (size_t pair = 0; pair < pieces.size(); ++pair) {
    runs.progress().throwIfCancelled();
    SlicePair& piece = pieces[pair];
    if (b) {
      piece = cutBoth(pair, a, *b);
    } else {
      piece.a = a.cut(pair, {}, piece.feedersOfA);
    }
    std::set<size_t> feeders;
    for (const auto* side : {&piece.feedersOfA, &piece.feedersOfB}) {
      for (const auto& [value, feeder] : *side) feeders.insert(feeder);
    }
    piece.feeders.assign(feeders.begin(), feeders.end());
    for (const size_t feeder : feeders) lastRead[feeder] = pair;
    if (!a.canGive(pair) || (b && !b->canGive(pair))) continue;
    a.give(pair);
    if (b) b->give(pair);
  }
  for (size_t pair = 0; pair < pieces.size(); ++pair)
    pieces[lastRead[pair]].lastReads.push_back(pair);
  return pieces;
}

}  // namespace irscope
