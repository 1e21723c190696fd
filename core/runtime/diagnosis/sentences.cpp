#include "core/runtime/diagnosis/sentences.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>

#include "core/runtime/comparison/verdict.h"
#include "core/runtime/diagnosis/cutting.h"
#include "core/runtime/diagnosis/outside_sentences.h"
#include "core/support/text.h"

namespace irscope {
namespace {

constexpr size_t kNamed = 4;

std::string quoted(const std::string& name) { return cat('\'', withoutFusedNames(name), '\''); }

std::string listedNodes(const std::vector<NodeName>& nodes) {
  return listed(nodes, kNamed, [](const NodeName& node) { return describe(node); });
}

std::string within(const TensorComparison& tensor) {
  return tensor.place.empty() ? "" : cat(" in ", describe(tensor.place));
}

/// A mask's lowest float is often a few ops above the node that it makes overflow.
const Node* hugeConstantAbove(const Module& module, NodeId id, int depth = 2) {
  const Node* node = module.find(id);
  if (node == nullptr) return nullptr;
  if (node->data.size() == 1 && isFloat(node->data.dtype())) {
    return std::abs(node->data.at(0)) >= kBeyondHalf ? node : nullptr;
  }
  for (const Value operand : depth > 0 ? node->operands : std::vector<Value>{}) {
    const Node* found =
        operand ? hugeConstantAbove(module, module.throughGroups(operand).node, depth - 1)
                : nullptr;
    if (found != nullptr) return found;
  }
  return nullptr;
}

/// Writes the sentences of one diagnosis.
class Writer {
 public:
  explicit Writer(const Diagnosis& diagnosis)
      : diagnosis_(diagnosis), comparison_(diagnosis.comparison), tensors_(comparison_.tensors) {}

  std::string verdict() const {
    if (isExplainedByPass()) return verdictOfBisection(*diagnosis_.bisection);
    switch (comparison_.grounds) {
      case Grounds::None:
        return cat("Match: no node is at fault, and every output is within tolerance (",
                   counted(std::ssize(tensors_), "tensor"), " compared).");
      case Grounds::Fault:
        return "Mismatch: " + blame();
      case Grounds::NonFinite:
        return "Mismatch: " + nonFinite(firstNonFinite(comparison_).value());
      case Grounds::UnpairedOutputs:
        return comparison_.verdict == Verdict::Mismatch
                   ? "Mismatch: the outputs of the two models do not correspond."
                   : "Inconclusive: no node is at fault, but not every output was compared.";
      case Grounds::Failure:
        if (tensors_.empty())
          return "Mismatch: the model runs with the optimiser off, and fails with it on.";
        return comparison_.verdict == Verdict::Mismatch
                   ? "Mismatch: one side fails on inputs that the other runs on."
                   : "Inconclusive: no node is at fault, but both sides fail on some inputs.";
      case Grounds::DirectRun:
        return verdictOfDirectRun(diagnosis_);
      case Grounds::Cuts:
        return verdictOfCuts(diagnosis_);
      case Grounds::Rounding:
        return imprecision();
      case Grounds::Unjudged:
        return cat("Inconclusive: an output is beyond tolerance, and the error grows at ",
                   describe(first().producer()), ", which could not be judged.");
      case Grounds::NanOnBothSides:
        return cat("Inconclusive: an output is NaN on both sides, from ",
                   describe(std::ranges::find_if(tensors_, [](const auto& t) { return t.nans > 0; })
                                ->producer()),
                   " on.");
    }
    return {};
  }

  std::vector<std::string> findings() {
    if (comparison_.cuts) return findingsOfCuts(diagnosis_);
    // The last stage may show another fault than that pass's, and has nodes that the user's file
    // lacks.
    if (isExplainedByPass()) {
      say(describeDirectRun(diagnosis_));
      std::ranges::move(describeOutsideBisection(*diagnosis_.bisection),
                        std::back_inserter(sentences_));
      return std::move(sentences_);
    }
    const bool isUnconfirmed =
        comparison_.grounds == Grounds::DirectRun && comparison_.firstDivergence && first().fault;
    if (comparison_.grounds == Grounds::Fault || isUnconfirmed) explainFault();
    if (comparison_.grounds == Grounds::Rounding) explainRounding();
    if (comparison_.grounds == Grounds::Unjudged)
      say(cat("It was not judged, as ", first().unjudged, '.'));
    comparison_.verdict == Verdict::Mismatch ? explainOutputs() : explainClipping();
    for (std::set<std::string> said; const Failure& failure : comparison_.failures) {
      if (said.insert(failure.message).second) say(describeFailure(failure));
    }
    if (comparison_.direct) say(describeDirectRun(diagnosis_));
    if (diagnosis_.bisection && comparison_.direct) {
      std::ranges::move(describeOutsideBisection(*diagnosis_.bisection),
                        std::back_inserter(sentences_));
    } else if (diagnosis_.bisection) {
      say(describeBisection(*diagnosis_.bisection));
    }
    if (diagnosis_.fix) say(describeFix(*diagnosis_.fix));
    if (const auto lesser = diagnosis_.fix ? diagnosis_.fix->ofOverflow : nullptr) {
      say(cat("Keeping only ", nodesOf(*lesser),
              " stops the overflow, but leaves an output beyond tolerance, the worst off by ",
              shareText(lesser->relativeError), '.'));
    }
    return std::move(sentences_);
  }

 private:
  const TensorComparison& first() const { return tensors_[comparison_.firstDivergence.value()]; }
  bool isExplainedByPass() const {
    if (!comparison_.direct || !diagnosis_.bisection || comparison_.verdict != Verdict::Mismatch)
      return false;
    return comparison_.grounds != Grounds::Fault || first().fault->kind == Fault::Kind::Meaning;
  }
  void say(std::string sentence) { sentences_.push_back(std::move(sentence)); }

  std::string engineName(const RunSpec& run) const {
    if (run.engine->isLiteRt) return std::string(run.engine->title);
    return first().fault->isOfOrt ? "ONNX Runtime " + comparison_.ortVersion
                                  : cat("irscope's ", run.engine->name, " engine");
  }

  std::string blame() const {
    const Fault& fault = *first().fault;
    const std::string where =
        cat(fault.suspects.size() == 1 ? describe(fault.suspects[0])
                                       : cat("one of the ", fault.suspects.size(),
                                             " nodes that lead to ", quoted(first().name)),
            within(first()));
    if (fault.kind == Fault::Kind::Engine)
      return cat(engineName(diagnosis_.request.a), " computes ", where, " wrongly.");
    if (fault.kind == Fault::Kind::ReferenceEngine) {
      return cat("the reference is the wrong side: ", engineName(diagnosis_.request.b),
                 " computes ", where, " wrongly.");
    }
    if (fault.isOmission) {
      return cat("the model leaves out the reference's ", listedNodes(fault.missing),
                 ", which shows at ", where, '.');
    }
    return cat(where, " is at fault.");
  }

  std::string evidence() const {
    const TensorComparison& tensor = first();
    const Fault::Kind kind = tensor.fault->kind;
    const Excess& excess = tensor.fault->excess;
    if (excess.shapesDiffer)
      return cat(quoted(tensor.name), " has another shape: ", tensor.note, '.');
    const std::string extent =
        cat(excess.count, " of the ", excess.size, " elements of ", quoted(tensor.name),
            excess.count == 1 ? " is" : " are", " beyond what rounding allows");
    const std::string margin =
        excess.allowed > 0 ? cat(" ± ", errorText(excess.allowed), '.') : ".";
    const std::string observed = numberText(excess.observed, excess.expected);
    const std::string expected = numberText(excess.expected, excess.observed);
    if (kind == Fault::Kind::Meaning) {
      return cat("On the reference's operands, ", extent, ": the worst is ", observed,
                 ", where the reference has ", expected, margin);
    }
    if (kind == Fault::Kind::Saved) {
      return cat("In the saved tensors, ", extent, ": the worst is ", observed,
                 ", where the model makes ", expected, margin.substr(0, margin.size() - 1),
                 tensor.fault->suspects.size() == 1 ? " of the saved operands."
                                                    : " of the last saved tensors before it.");
    }
    return cat("On that side, ", extent, ": the worst is ", observed,
               ", where ONNX's definition in f64 gives ", expected, margin);
  }

  /// With as many digits as it takes to tell it from the other.
  static std::string numberText(double number, double other) {
    if (cat(number) != cat(other)) return cat(number);
    std::array<char, 32> digits{};
    return {
        digits.data(),
        std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general, 10).ptr};
  }

  void explainFault() {
    const TensorComparison& tensor = first();
    const Fault& fault = *tensor.fault;
    say(evidence());
    if (fault.kind == Fault::Kind::Saved && !tensor.reading.empty())
      say(cat("That saved tensor was read as ", tensor.reading, '.'));
    if (tensor.local && fault.kind != Fault::Kind::ReferenceEngine &&
        std::isfinite(tensor.local->severity()) && !tensor.holdsMask) {
      say(cat("That is an error of ", shareText(tensor.local->relativeError),
              " in the whole tensor",
              tensor.note.find("channel") == std::string::npos ? "" : "; " + tensor.note, '.'));
    }
    if (fault.suspects.size() > 1) {
      say(cat("No tensor between them could be compared, so the suspects are ",
              listedNodes(fault.suspects), '.'));
    }
    if (!fault.missing.empty() && !fault.isOmission) {
      say(cat("The reference has ", listedNodes(fault.missing),
              comparison_.direct ? " there, and the optimised stage does not."
                                 : " there, and the model does not."));
    }
    for (const ConstantDifference& constant : comparison_.constants) {
      const bool isOfSuspect =
          std::ranges::count(fault.suspects, constant.node.name, &NodeName::name) > 0;
      if (isOfSuspect && !constant.isRounding) say(describeConstant(constant));
    }
    const auto others = std::ranges::count_if(
        tensors_, [&](const auto& t) { return t.fault && t.node != tensor.node; });
    if (others > 0)
      say(cat(counted(others, "later tensor"), others == 1 ? " shows" : " show", " a fault too."));
    if (const auto found = firstNonFinite(comparison_);
        found && found->side != NonFinite::Side::Both) {
      say(nonFinite(*found));
    }
  }

  static std::string describeConstant(const ConstantDifference& constant) {
    const std::string worst =
        cat(numberText(constant.value, constant.reference), " where the reference has ",
            numberText(constant.reference, constant.value), '.');
    if (constant.isSaturated)
      return cat("Its bias ", quoted(constant.name), " saturated when it was quantised: it holds ",
                 worst);
    return cat("Its constant ", quoted(constant.name), " differs by ",
               shareText(constant.relativeError), ", and holds ", worst);
  }

  std::string nonFinite(const NonFinite& found) const {
    const TensorComparison& tensor = tensors_[found.tensor];
    const bool isOurs = found.side == NonFinite::Side::A;
    if (found.kind != NonFinite::Kind::Overflow) {
      return cat(describe(tensor.producer()), " gives ",
                 found.kind == NonFinite::Kind::Nan ? "NaN" : "an infinity",
                 isOurs ? " in the model only." : " in the reference only.");
    }
    const NodeName node = isOurs && tensor.overflow ? *tensor.overflow : tensor.producer();
    std::string text = cat(describe(node), " overflows fp16", isOurs ? "" : " in the reference");
    if (isOurs && tensor.referenceMagnitude > kLargestHalf) {
      text += cat(": ", node.name == tensor.nodeName ? "it" : quoted(tensor.name), " reaches ",
                  tensor.referenceMagnitude, " in size, and fp16 ends at ", kLargestHalf);
    }
    const Node* constant =
        isOurs ? hugeConstantAbove(*moduleOf(diagnosis_.request.a), node.id) : nullptr;
    if (constant != nullptr)
      text += cat(". That size comes from the constant ", quoted(constant->name));
    return text + '.';
  }

  std::string imprecision() const {
    const TensorComparison& output = tensors_[comparison_.amplification->output];
    const std::string opening =
        cat("Imprecise: no node is at fault, but the output ", quoted(output.name));
    if (!std::isfinite(output.severity())) return cat(opening, " differs: ", output.note, '.');
    const std::string whole = shareText(output.relativeError);
    // A few wrong channels or elements can hide in the error of the whole.
    constexpr double kPlainToSee = 0.05;
    return output.relativeError > kPlainToSee
               ? cat(opening, " is off by ", whole, '.')
               : cat(opening, " is beyond tolerance: ", output.note, " (", whole, " in all).");
  }

  void explainRounding() {
    const Amplification& way = *comparison_.amplification;
    const TensorComparison& source = tensors_[way.source];
    const TensorComparison& amplifier = tensors_[way.amplifier];
    const std::string entry = cat("The error enters at ", describe(source.layer), ", where it is ",
                                  shareText(source.unmaskedError));
    constexpr double kWorthNaming = 2;
    if (!std::isfinite(amplifier.unmaskedError)) {
      say(cat(entry, ". At ", describe(amplifier.producer()), " it changes the size of a result."));
    } else if (way.gain >= kWorthNaming) {
      say(cat(entry, ", and ", describe(amplifier.layer), " amplifies it ",
              fixed(way.gain, way.gain < 10 ? 1 : 0), " times, to ",
              shareText(amplifier.unmaskedError), '.'));
    } else {
      say(entry + ". No one node amplifies it much.");
    }
    if (bitWidth(source.dtype) == 8 && isInteger(source.dtype) &&
        source.dtype == source.referenceDtype)
      say("Both sides quantise there, so a value near the middle of two steps can go either way.");
    const auto worst =
        std::ranges::max_element(comparison_.constants, {}, &ConstantDifference::relativeError);
    const auto rounded =
        std::ranges::count_if(comparison_.constants, &ConstantDifference::isRounding);
    if (rounded == 0 || !worst->isRounding) return;
    const auto isClamped = [&](const ConstantDifference& constant) {
      return constant.node.name == source.layer.name && constant.isRounding &&
             std::abs(constant.reference) > kBeyondHalf && std::abs(constant.value) <= kLargestHalf;
    };
    const auto clamped = std::ranges::find_if(comparison_.constants, isClamped);
    if (clamped != comparison_.constants.end()) {
      say(cat("Its constant ", quoted(clamped->name), " holds ", clamped->value,
              " where the reference has ", clamped->reference, ", which fp16 cannot hold."));
    } else if (worst->relativeError >= 1e-3 && std::isfinite(worst->relativeError)) {
      say(cat(counted(rounded, "constant"), rounded == 1 ? " differs" : " differ",
              " from the reference's by rounding to fewer bits; that of ", describe(worst->node),
              " is off by ", shareText(worst->relativeError), '.'));
    }
  }

  void explainClipping() {
    for (const size_t index : rankByError(comparison_)) {
      const TensorComparison& tensor = tensors_[index];
      if (!tensor.clipsAt) continue;
      return say(cat("The quantiser after ", describe(tensor.layer), " clips at ", *tensor.clipsAt,
                     ", where the reference reaches ", tensor.local->referenceMagnitude,
                     " on these inputs."));
    }
  }

  void explainOutputs() {
    std::vector<std::string> lost;
    for (const UnpairedOutput& output : comparison_.unpairedOutputs) {
      if (output.isOfReference) lost.push_back(quoted(output.name));
    }
    if (!lost.empty())
      say(cat("The model has nothing like the reference's output ", listed(lost, kNamed), '.'));
    if (comparison_.grounds == Grounds::UnpairedOutputs || comparison_.grounds == Grounds::Failure)
      return;
    const std::optional<size_t> leading = leadingOutput(tensors_);
    const TensorComparison* output = leading ? &tensors_[*leading] : nullptr;
    const bool ranToEnd =
        std::ranges::count(comparison_.failures, comparison_.trial, &Failure::trial) == 0;
    if (output == nullptr) {
      if (ranToEnd && comparison_.unpairedOutputs.empty())
        say("On these inputs, the outputs are within tolerance all the same.");
    } else if (output != &first() && std::isfinite(output->severity())) {
      say(cat("The output ", quoted(output->name), " is off by ", shareText(output->unmaskedError),
              '.'));
    } else if (output != &first()) {
      say(cat("The output ", quoted(output->name), " differs: ", output->note, '.'));
    }
  }

  static std::string describeFailure(const Failure& failure) {
    const auto side = std::array{"the model fails", "the reference fails", "both sides fail"}.at(
        static_cast<size_t>(failure.side));
    return cat("In the ", nameOf(failure.trial), " trial ", side,
               failure.foundNothing
                   ? cat(", after ", describe(*failure.foundNothing), " finds nothing")
                   : "",
               ": ", failure.message, failure.message.ends_with('.') ? "" : ".");
  }

  static std::string nodesOf(const PrecisionFix& fix) {
    if (fix.nodes.size() <= 2 * kNamed) return listed(fix.nodes, 2 * kNamed, quoted);
    std::map<std::string, int> counts;
    for (const std::string& op : fix.ops) ++counts[op];
    return cat(
        fix.nodes.size(), " nodes (",
        listed(counts, 2 * kNamed, [](const auto& op) { return cat(op.second, ' ', op.first); }),
        ')');
  }

  static std::string describeFix(const PrecisionFix& fix) {
    if (!fix.isFinite || fix.nodes.empty())
      return "No set of nodes was found whose staying in fp32 cures it.";
    const std::string nodes = nodesOf(fix);
    const std::string_view run =
        fix.isOfStandIn ? "irscope's own lowering of the fp32 model" : "a run";
    if (fix.isVerified) {
      return cat("Keeping ", nodes, " in fp32 cures it: ", run,
                 " then has its outputs within tolerance, the worst off by ",
                 shareText(fix.relativeError), '.');
    }
    return cat("No cure was found. With ", nodes, " in fp32, ", run,
               " overflows nowhere, but an output is still off by ", shareText(fix.relativeError),
               '.');
  }

  static std::string describeBisection(const Bisection& bisection) {
    if (bisection.stage == 0)
      return "No pass is to blame: the difference is there before any runs.";
    std::string text = cat("The first bad pass is ", bisection.pass());
    if (!bisection.rewrite) return text + cat(", at ", describe(bisection.tensor.producer()), '.');
    text += cat(". Its rewrite ", *bisection.rewrite + 1, ", ", bisection.rule);
    if (!bisection.matched.empty()) text += cat(" on ", listed(bisection.matched));
    return text + ", brings the error in.";
  }

  const Diagnosis& diagnosis_;
  const Comparison& comparison_;
  const std::vector<TensorComparison>& tensors_;
  std::vector<std::string> sentences_;
};

}  // namespace

Culprit culpritOf(const TensorComparison& tensor) {
  if (!tensor.fault) {
    return {tensor.overflow.value_or(tensor.producer()),
            tensor.name,
            tensor.unjudged.empty() || tensor.clashes > 0,
            {tensor.overflow.value_or(tensor.producer())}};
  }
  const std::vector<NodeName>& suspects = tensor.fault->suspects;
  return {suspects.back(), tensor.name, suspects.size() == 1, suspects};
}

std::optional<Culprit> culpritOf(const Comparison& comparison) {
  if (comparison.firstDivergence) {
    const TensorComparison& tensor = comparison.tensors[*comparison.firstDivergence];
    return comparison.grounds == Grounds::Rounding ? Culprit{tensor.layer, tensor.name}
                                                   : culpritOf(tensor);
  }
  if (comparison.grounds != Grounds::UnpairedOutputs || comparison.verdict != Verdict::Mismatch)
    return std::nullopt;
  const UnpairedOutput& output = comparison.unpairedOutputs.front();
  return Culprit{output.node, output.name, false, {output.node}};
}

std::string describe(const RunSpec& run) {
  const OutsideCompiler* compiler = run.timeline->outsideCompiler();
  return cat(run.timeline->paths().front(), " at ",
             run.timeline->headers()[run.engine->isLiteRt ? 0 : run.stage].name,
             compiler && run.stage > 0 ? " of " + compiler->titleAndVersion() : "", " on ",
             run.engine->name);
}

std::string describeReference(const Diagnosis& diagnosis) {
  return diagnosis.request.expected ? diagnosis.savedPath : describe(diagnosis.request.b);
}

std::string describe(std::span<const BodyRun> place) {
  return join(place | std::views::reverse, ", in ", [](const BodyRun& run) {
    return cat(run.owner.op == "If" ? "the " + run.region : cat("iteration ", run.iteration),
               " of ", describe(run.owner));
  });
}

std::string verdictOf(const Diagnosis& diagnosis) { return Writer(diagnosis).verdict(); }

std::vector<std::string> findingsOf(const Diagnosis& diagnosis) {
  return Writer(diagnosis).findings();
}

std::vector<std::string> caveatsOf(const Diagnosis& diagnosis) {
  const Comparison& comparison = diagnosis.comparison;
  std::vector<std::string> sentences;
  if (comparison.trialCount > 1) {
    sentences.push_back(cat(comparison.trialCount, " trials were run; the figures are of the ",
                            nameOf(comparison.trial), " one."));
  }
  std::ranges::copy(comparison.asides, std::back_inserter(sentences));
  if (diagnosis.request.expected && !comparison.generatedInputs.empty() && !comparison.matches()) {
    sentences.emplace_back(
        "Inputs were generated, as none were saved or given. Give those that "
        "the saved tensors were computed from.");
  }
  if (!comparison.assumedDims.empty()) {
    sentences.push_back(
        cat("Inputs were generated with ", describeDims(comparison.assumedDims), '.'));
  }
  if (const auto beyond = firstBeyondHalf(comparison); beyond && comparison.matches()) {
    const TensorComparison& tensor = comparison.tensors[*beyond];
    sentences.push_back(cat(describe(tensor.producer()), " reaches ", tensor.referenceMagnitude,
                            ", so it would overflow in fp16."));
  }
  return sentences;
}

std::string remarksOn(const TensorComparison& tensor) {
  std::vector<std::string> remarks{tensor.fault ? "at fault" : "", tensor.note};
  if (!tensor.unjudged.empty()) remarks.push_back("not judged, as " + tensor.unjudged);
  if (!tensor.place.empty()) remarks.push_back("in " + describe(tensor.place));
  if (tensor.pairedBy == PairedBy::Structure || tensor.pairedBy == PairedBy::Position) {
    remarks.push_back(
        cat("paired by ", nameOf(tensor.pairedBy), " with '", tensor.referenceName, '\''));
  }
  if (!tensor.reading.empty()) remarks.push_back("read as " + tensor.reading);
  std::erase(remarks, "");
  return join(remarks, "; ");
}

std::string errorText(double error) {
  if (error == 0) return "0";
  std::array<char, 32> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), error, std::chars_format::scientific, 1).ptr};
}

std::string decibelText(double decibels) {
  if (std::isinf(decibels)) return decibels > 0 ? "∞" : "−∞";
  return fixed(decibels, 1);
}

std::string shareText(double share) {
  return share >= 1e-3 && share < 100 ? percent(share) : errorText(share);
}

}  // namespace irscope
