#include "core/runtime/comparison/judge.h"

#include <algorithm>

#include "core/compiler/ops/family.h"
#include "core/compiler/ops/op_def.h"
#include "core/runtime/comparison/difference.h"
#include "core/runtime/comparison/weight_sketch.h"
#include "core/runtime/judge/estimator.h"

namespace irscope {
namespace {

/// As a run would hold it.
Tensor asResult(const Estimate& estimate, const Tensor& like) {
  const bool isWide = estimate.dtype == DType::F64;
  return estimate.value.castTo(!isFloat(like.dtype()) ? like.dtype()
                               : isWide               ? DType::F64
                                                      : DType::F32);
}

bool draws(const Module& module, const Node& op) {
  const auto drawsItself = [&](const Node* node) {
    if (!node->is("Dropout") || !node->operand(2)) return isRandom(*node);
    const Tensor& isTraining = module.producer(node->operand(2)).data;
    return !isTraining || isTraining.size() != 1 || isTraining.at(0) != 0;
  };
  return drawsItself(&op) || std::ranges::any_of(module.descendants(op), drawsItself);
}

bool quantises(const Evaluator& model, const Slice& slice) {
  return std::ranges::any_of(model.opsOf(slice), [](const Node* op) {
    return op->op == "QuantizeLinear" || hasTrait(*op, Trait::TakesScales);
  });
}

bool hasCoarseBody(const Evaluator& model, const Slice& slice) {
  return std::ranges::any_of(model.opsOf(slice), [&](const Node* op) {
    return roundoffOfBodies(model.module(), *op) > 0;
  });
}

/// As it runs, or within a recurrence.
bool quantisesOnItsOwn(const Evaluator& model, const Slice& slice) {
  return hasCoarseBody(model, slice) ||
         std::ranges::any_of(model.opsOf(slice), [&](const Node* op) {
           return op->is("QuantizeLinear") && !model.module().constant(op->operand(1));
         });
}

/// The type of the first such op; empty if there is none.
std::string quantiserOutOfSight(const Evaluator& model, const Slice& slice) {
  for (const Node* op : model.opsOf(slice)) {
    if (hasTrait(*op, Trait::QuantisesUnseen)) return op->op;
  }
  return {};
}

bool differOnlyByFolding(const Tensor& ours, const Tensor& theirs) {
  if (!isFloat(ours.dtype()) || !isAllFinite(ours) || !isAllFinite(theirs)) return false;
  const ErrorMeasures error = measureError(ours, theirs);
  return error.maxAbs <= kFoldingInF32 * error.referenceRms;
}

}  // namespace

/// The judging of one pair in one trial.
class Judge::Hearing {
 public:
  Hearing(const Judge& judge, size_t pair, const Captures& captures)
      : judge_(judge),
        pair_(pair),
        piece_(judge.pieces_[pair]),
        capture_(*captures.at(pair)),
        captures_(captures),
        operands_(judge.runs_, piece_, captures) {}

  Judgement run(bool judgesNodes) {
    try {
      if (judgesNodes) judgeNodes();
      findHarm();
    } catch (const Error& error) {
      if (!result_.fault)
        result_.unjudged =
            cat("it cannot be computed on the reference's operands (", error.what(), ')');
    } catch (const Unsupported& unsupported) {
      if (!result_.fault) result_.unjudged = cat("irscope cannot evaluate ", unsupported.what());
    }
    return std::move(result_);
  }

 private:
  const Tensor& ours() const { return capture_.tensors.a; }
  const Tensor& theirs() const { return capture_.tensors.b; }

  bool isFine() const {
    return capture_.tolerance.element <= toleranceFor(Precision::Single).element;
  }

  Estimate evaluateA(const Estimates& given, const EvaluationOptions& options) {
    const Evaluation evaluation = judge_.a_.evaluate(piece_.a, given, options);
    const bool isAsItRan = &given == &operands_.ofA || operands_.areEqual;
    if (evaluation.overflow != nullptr && isAsItRan && !result_.overflow) {
      result_.overflow = NodeName::of(*evaluation.overflow);
    }
    return decode(withFixedPointError(evaluation.result, judge_.a_, piece_.a), capture_.formOfA);
  }

  /// LiteRT's kernels on integers requantise in fixed point, or through a table.
  Estimate withFixedPointError(Estimate result, const Evaluator& model, const Slice& slice) const {
    const ComparisonRequest& request = judge_.runs_.request();
    const bool ranLiteRt =
        request.a.engine->isLiteRt || (!request.expected && request.b.engine->isLiteRt);
    if (ranLiteRt && isInteger(result.dtype) && result.isReal() && quantises(model, slice))
      result.addError(mapped(result.value, [](double) { return 1; }));
    return result;
  }

  Estimate evaluateB(const EvaluationOptions& options) const {
    const Estimate result = judge_.b_->evaluate(piece_.b, operands_.ofB, options).result;
    return decode(withFixedPointError(result, *judge_.b_, piece_.b), capture_.formOfB);
  }

  Excess check(const Tensor& observed, const Estimate& estimate) {
    const Excess excess = excessOf(observed, estimate);
    const auto& tolerance = judge_.runs_.request().tolerance;
    if (excess.count > 0 && tolerance &&
        compareTensors(observed, asResult(estimate, observed), relativeTolerance(*tolerance))
            .isWithinTolerance) {
      return {};
    }
    if (!excess && 2 * excess.unbounded > excess.size && !capture_.holdsMask) {
      result_.unjudged = "rounding alone could change most of its result outright";
    }
    return excess;
  }

  void blame(Fault::Kind kind, const Excess& excess, std::vector<NodeName> suspects) {
    if (suspects.empty()) suspects = {NodeName::of(*judge_.runs_.pairs()[pair_].a.node)};
    result_.fault = {kind, excess, std::move(suspects)};
    result_.unjudged.clear();
  }

  /// A quantiser's range is no fault, but it may well be the cause of an imprecision.
  void noteClipping(const Tensor& local) {
    constexpr double kWorthNoting = 0.75;
    if (!quantises(judge_.a_, piece_.a) || !isFloat(theirs().dtype())) return;
    const double top = largestMagnitude(local);
    const auto isAtTop = [&](double x) { return std::abs(x) == top; };
    if (top > 0 && top < kWorthNoting * result_.local->referenceMagnitude &&
        std::ranges::count_if(local.toDoubles(), isAtTop) > 1) {
      result_.clipsAt = top;
    }
  }

  void measureLocally(const Estimate& estimate) {
    result_.local = measureError(asResult(estimate, theirs()), theirs());
  }

  void judgeNodes() {
    const bool isSaved = judge_.b() == nullptr;
    if (!isSaved) judge_.diffOf(pair_);
    if (ours() == theirs() || operands_.areEqual) result_.local = measureError(ours(), theirs());
    if (ours() == theirs()) return;
    const bool drawsAfresh = std::ranges::any_of(judge_.a_.opsOf(piece_.a), [&](const Node* op) {
      return (isSaved || !isRandom(*op)) && draws(judge_.a_.module(), *op);
    });
    if (drawsAfresh) {
      result_.unjudged = "its random draws cannot be repeated";
    } else if (!operands_.lacking.empty()) {
      result_.unjudged =
          cat("the reference has no value that could stand in for '", operands_.lacking, '\'');
    } else if (isSaved) {
      judgeAgainstSaved();
    } else {
      judgeAgainstRun();
    }
  }

  /// What the saved tensor can hold of it.
  Estimate asSaved(Estimate estimate) const {
    if (capture_.step == 0) return estimate;
    const auto [low, high] = capture_.range;
    estimate.value = mapped(estimate.value, [&](double x) { return std::clamp(x, low, high); });
    estimate.addError(mapped(estimate.value, [&](double x) {
      return capture_.step + capture_.scaleError * std::abs(x);
    }));
    return estimate;
  }

  bool readsGeneratedInput() const {
    return std::ranges::any_of(piece_.a.inputs, [&](Value input) {
      return !piece_.feedersOfA.contains(input) &&
             !judge_.runs_.request().inputs.contains(judge_.a_.module().name(input));
    });
  }

  void judgeAgainstSaved() {
    const DType device = judge_.runs_.deviceType();
    const Estimate written = evaluateA(operands_.shared, {.device = device});
    if (!result_.local) measureLocally(written);
    Excess excess = check(theirs(), asSaved(written));
    // The device may have worked in other types than the model asks for.
    if (excess.count > 0) {
      excess = check(theirs(), asSaved(evaluateA(operands_.shared,
                                                 {.reading = Reading::AsMeant, .device = device})));
    }
    if (excess.count > 0 && readsGeneratedInput()) {
      result_.unjudged = "its input was generated, and the saved tensors may be of another";
      return;
    }
    if (excess) return blame(Fault::Kind::Saved, excess, layersOf(judge_.a_, piece_.a));
    if (capture_.isOnModelsGrid || operands_.hasNan) return;
    const std::string unjudged = result_.unjudged;
    const Estimate own = evaluateA(operands_.ofA, {});
    if (const Excess ofA = check(ours(), own)) return blameEngine(Fault::Kind::Engine, ofA);
    noteOwnRounding(own);
    result_.unjudged = unjudged;
  }

  void blameEngine(Fault::Kind kind, const Excess& excess) {
    const bool isOfA = kind == Fault::Kind::Engine;
    const RunSpec& run = isOfA ? judge_.runs_.request().a : judge_.runs_.request().b;
    if (run.engine->isLiteRt && (isOfA ? quantisesOnItsOwn(judge_.a_, piece_.a)
                                       : quantisesOnItsOwn(*judge_.b_, piece_.b))) {
      result_.unjudged = "LiteRT's kernels each quantise its inner values in their own way";
      return;
    }
    blame(kind, excess, layersOf(judge_.a_, piece_.a));
  }

  /// A probability of 1e-9 may be all rounding, as Sigmoid is right only to the last places of 1.
  void noteOwnRounding(Estimate own) {
    if (capture_.isWithinTolerance || !isFine() || judge_.runs_.request().tolerance) return;
    // What many ops round away together is imprecision, so there only the last one's counts.
    if (judge_.a_.isLong(piece_.a)) {
      const Node& last = *judge_.a_.opsOf(piece_.a).back();
      if (last.def == nullptr || last.def->arithmetic != Arithmetic::UnitFunction) return;
      own.error = roundingOf(last, {}, own.value, Roundoff::of(DType::F32));
    }
    const Excess excess = excessOf(theirs(), own);
    result_.differsByOwnRounding = !excess && excess.unbounded == 0 && !capture_.hasClash;
  }

  void judgeAgainstRun() {
    const SliceDiff& diff = judge_.diffOf(pair_);
    const bool isIdentical = diff.isIdentical && operands_.showsAllBits &&
                             capture_.dtype == capture_.referenceDtype &&
                             capture_.formOfA == capture_.formOfB;
    // With weights that differ, the reference's result cannot be within A's bound.
    const bool needsBound = !diff.hasSameMeaning || isIdentical || operands_.areEqual;
    const Estimate local = evaluateA(operands_.shared, {.bounds = needsBound});
    if (!result_.local) measureLocally(local);
    noteClipping(local.value);
    const bool agrees = needsBound && !check(theirs(), local);

    // What A inherits is often less than the bound, which spares computing it again on its own.
    const bool servesBoth =
        operands_.areEqual || (agrees && result_.unjudged.empty() && !excessOf(ours(), local));
    const Estimate own = servesBoth ? local : evaluateA(operands_.ofA, {});
    const Excess ofA = servesBoth && !operands_.areEqual ? Excess{} : check(ours(), own);
    noteOwnRounding(own);
    const Excess ofB = agrees ? Excess{} : check(theirs(), isIdentical ? local : evaluateB({}));

    if (!agrees && !diff.hasSameMeaning && judgeMeaning(diff)) return;
    if (!ofA && !ofB) return;
    if (operands_.hasNan) {
      result_.unjudged = "its operands hold NaN, which engines may treat as they like";
    } else if (ofA && ofB) {
      judgeTwoDepartures(ofA, own);
    } else {
      blameEngine(ofA ? Fault::Kind::Engine : Fault::Kind::ReferenceEngine, ofA ? ofA : ofB);
      if (ofA && !operands_.areEqual) result_.local = measureError(ours(), asResult(own, ours()));
    }
  }

  /// Engines that agree with each other may know the op better than its definition here does.
  void judgeTwoDepartures(const Excess& ofA, const Estimate& own) {
    Estimate other = own;
    other.value = theirs();
    if (operands_.areEqual && own.value.shape() == theirs().shape() && excessOf(ours(), other)) {
      return blameEngine(Fault::Kind::Engine, ofA);
    }
    result_.unjudged = "both sides depart from its definition";
  }

  /// Whether the two models compute different things here.
  bool judgeMeaning(const SliceDiff& diff) {
    // Two ranges may differ without a fault, but that must not excuse a wrong weight.
    const bool bothClip = quantises(judge_.a_, piece_.a) && quantises(*judge_.b_, piece_.b) &&
                          !std::ranges::all_of(diff.constants, &ConstantDifference::isRounding);
    const auto asMeant = [&](const std::map<OperandKey, Tensor>& weights) {
      return EvaluationOptions{.reading = Reading::AsMeant,
                               .weights = weights,
                               .clipping = bothClip ? Clipping::Certain : Clipping::Optional};
    };
    const Estimate a = evaluateA(operands_.shared, asMeant(diff.ourWeights));
    Estimate b = evaluateB(asMeant(diff.theirWeights));
    if (a.value.shape() == b.value.shape()) b.addError(a.error);
    const Excess excess = check(a.value, b);
    if (!excess) {
      // A sampled bound can be wide, and f32's rounding does not move true values this far.
      if (isFine() && judge_.a_.isLong(piece_.a) && !diff.areLayersAlike &&
          !compareTensors(a.value, b.value, capture_.tolerance).isWithinTolerance) {
        result_.unjudged = "many ops lie between it and the compared tensors before it";
      }
      return false;
    }
    if (judge_.runs_.crossesFormats() && !excess.shapesDiffer &&
        differOnlyByFolding(a.value, b.value))
      return false;
    for (const Value input : piece_.a.inputs) {
      const std::string& name = judge_.a_.module().name(input);
      if (!judge_.unshared_.contains(name)) continue;
      result_.unjudged = cat("the reference has no value that could stand in for '", name, '\'');
      return true;
    }
    if (diff.areLayersAlike &&
        (hasCoarseBody(judge_.a_, piece_.a) || hasCoarseBody(*judge_.b_, piece_.b))) {
      result_.unjudged = "its body computes in fewer bits, whose rounding may add up";
      return true;
    }
    const std::string unseen = quantiserOutOfSight(judge_.a_, piece_.a);
    if (const std::string other = quantiserOutOfSight(*judge_.b_, piece_.b); unseen != other) {
      result_.unjudged = cat("irscope does not know how ", std::max(unseen, other), " quantises");
      return true;
    }
    blame(Fault::Kind::Meaning, excess, diff.suspects);
    // Another format has many an op that is only spelled out, or folded in.
    if (diff.isOmission || !judge_.runs_.crossesFormats() ||
        std::ranges::all_of(diff.missing, [&](const NodeName& node) {
          return familyOf(judge_.b_->module().node(node.id)) == Family::Activation;
        }))
      result_.fault->missing = diff.missing;
    result_.fault->isOmission = diff.isOmission;
    return true;
  }

  /// A mask's -inf ends at a Softmax and leaves nothing behind. An overflow that ends in a
  /// reciprocal leaves a zero where there should be none.
  void findHarm() {
    const bool readsClash = std::ranges::any_of(
        piece_.feeders, [&](size_t feeder) { return captures_.at(feeder)->hasClash; });
    if (capture_.hasClash || capture_.isWithinTolerance || !operands_.lacking.empty() ||
        !(readsClash || result_.overflow)) {
      return;
    }
    const Estimate alone = evaluateA(operands_.sharedWithClashes(), {.bounds = false});
    result_.isHarmedByOverflow =
        !compareTensors(asResult(alone, theirs()), theirs(), capture_.tolerance).isWithinTolerance;
  }

  const Judge& judge_;
  size_t pair_;
  const SlicePair& piece_;
  const Capture& capture_;
  const Captures& captures_;
  Operands operands_;
  Judgement result_;
};

Judge::Judge(const PairedRuns& runs, const std::vector<SlicePair>& pieces,
             const std::set<std::string>& unshared)
    : runs_(runs),
      pieces_(pieces),
      unshared_(unshared),
      a_(runs.a().typedModule(), runs.a().schedule(), runs.progress()),
      diffs_(pieces.size()) {
  if (runs.b() != nullptr)
    b_.emplace(runs.b()->typedModule(), runs.b()->schedule(), runs.progress());
}

NodeName Judge::layerOf(size_t pair) const {
  std::vector<const Node*> heavy = a_.opsOf(pieces_[pair].a);
  std::erase_if(heavy, [](const Node* op) {
    return familyOf(*op) != Family::Convolution && familyOf(*op) != Family::Matrix;
  });
  if (heavy.size() == 1) return NodeName::of(*heavy[0]);
  const std::vector<NodeName> layers = layersOf(a_, pieces_[pair].a);
  return layers.empty() ? NodeName::of(*runs_.pairs()[pair].a.node) : layers.back();
}

bool Judge::admits(size_t pair, const Capture& capture) {
  constexpr int kMostLongSlices = 6;
  const bool isLong = a_.isLong(pieces_[pair].a) || (b_ && b_->isLong(pieces_[pair].b));
  if (!isLong) return true;
  const auto& [ours, theirs] = capture.tensors;
  return !compareTensors(ours, theirs, toleranceFor(Precision::Single)).isWithinTolerance &&
         ++longSlices_ <= kMostLongSlices;
}

Judgement Judge::judge(size_t pair, const Captures& captures, bool judgesNodes) const {
  return Hearing(*this, pair, captures).run(judgesNodes);
}

const SliceDiff& Judge::diffOf(size_t pair) const {
  std::optional<SliceDiff>& diff = diffs_[pair];
  if (diff) return *diff;
  const SlicePair& piece = pieces_[pair];
  SliceOf ours{a_, piece.a};
  SliceOf theirs{*b_, piece.b};
  for (const Value input : piece.a.inputs) ours.inputNames[input] = '%' + a_.module().name(input);
  for (const Value input : piece.b.inputs) {
    if (piece.feedersOfB.contains(input)) continue;
    theirs.inputNames[input] = '%' + runs_.partnerOfInput(b_->module().name(input));
  }
  for (const auto& [value, feeder] : piece.feedersOfA) ours.inputNames[value] = cat('#', feeder);
  for (const auto& [value, feeder] : piece.feedersOfB) theirs.inputNames[value] = cat('#', feeder);
  return diff.emplace(diffSlices(ours, theirs));
}

std::vector<ConstantDifference> Judge::constants() const {
  std::vector<ConstantDifference> all;
  std::set<std::pair<NodeId, size_t>> seen;
  for (const std::optional<SliceDiff>& diff : diffs_) {
    if (!diff) continue;
    for (const ConstantDifference& constant : diff->constants) {
      if (seen.emplace(constant.node.id, constant.operand).second) all.push_back(constant);
    }
  }
  return all;
}

}  // namespace irscope
