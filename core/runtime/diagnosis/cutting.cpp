#include "core/runtime/diagnosis/cutting.h"

#include <algorithm>
#include <ranges>

#include "core/runtime/comparison/difference.h"
#include "core/runtime/comparison/tensor_stream.h"
#include "core/runtime/comparison/verdict.h"
#include "core/runtime/diagnosis/sentences.h"

namespace irscope {
namespace {

class Cutter {
 public:
  Cutter(const ComparisonRequest& request, const Progress& progress)
      : request_(request), progress_(progress), tested_(request.a, request.threads, progress) {
    if (!request.expected) reference_.emplace(request.b, request.threads, progress);
  }

  Comparison run() && {
    result_.trial = request_.trials.at(0);
    withSizesThatRun(request_.sizeGuess, [&](SizeGuess guess) {
      const ModelInputs inputs =
          completeInputs(tested_.module(), request_.inputs, request_.seed, result_.trial, guess);
      inputs_ = inputs.tensors;
      result_.sizeGuess = guess;
      result_.assumedDims = inputs.assumedDims;
      result_.generatedInputs = inputs.generated;
      try {
        if (reference_) reference_->start(inputs_, {});
        if (reference_) reference_->finish(progress_);
      } catch (const Error& error) {
        failWithAssumptions(error, inputs);
      }
    });
    compareOutputs();
    if (const std::optional<size_t> output = leadingOutput(result_.tensors))
      search(result_.tensors[*output].name);
    decide();
    return std::move(result_);
  }

 private:
  const Module& module() const { return tested_.module(); }

  bool isComparable(const std::string& name) const {
    return reference_ ? reference_->has(name) : request_.expected->contains(name);
  }

  /// Empty if it is no tensor that can be read like `ours`.
  Tensor referenceFor(const std::string& name, const Tensor& ours) {
    if (!reference_) {
      const SavedReading reading =
          readLike(request_.expected->at(name), ours, request_.savedFormat, {});
      return reading.fault.empty() ? reading.tensor : Tensor();
    }
    reference_->start(inputs_, {name});
    return reference_->take(name, progress_);
  }

  Tolerance toleranceOf(const std::string& name) const {
    if (request_.tolerance) return relativeTolerance(*request_.tolerance);
    const Precision own = tested_.precision(name);
    return toleranceFor(
        own == Precision::Exact ? own : std::max(own, precisionOf(tested_.engine().arithmetic())));
  }

  TensorComparison measure(const std::string& name, Tensor ours) {
    const Tensor expected = referenceFor(name, ours);
    // RKNN gives some tensors more axes.
    if (expected && ours.size() == expected.size()) ours = ours.reshaped(expected.shape());
    TensorComparison tensor = expected ? compareTensors(ours, expected, toleranceOf(name))
                                       : incomparable(ours, "the reference's cannot be read");
    const Node& node = tested_.producerOf(name);
    tensor.dtype = ours.dtype();
    tensor.name = tensor.referenceName = name;
    tensor.node = node.id;
    tensor.nodeName = node.name;
    tensor.authorship = node.authorship;
    tensor.op = node.op;
    tensor.layer = NodeName::of(node);
    tensor.ok = tensor.isWithinTolerance;
    return tensor;
  }

  void compareOutputs() {
    std::set<std::string> names;
    for (const NamedValue& output : tested_.schedule().outputs) names.insert(output.name);
    tested_.start(inputs_, names);
    for (const NamedValue& output : tested_.schedule().outputs) {
      if (names.erase(output.name) == 0) continue;
      if (!isComparable(output.name)) {
        result_.unpairedOutputs.push_back(
            {output.name, NodeName::of(tested_.producerOf(output.name))});
        continue;
      }
      TensorComparison tensor = measure(output.name, tested_.take(output.name, progress_));
      tensor.isOutput = true;
      tensor.outputIndex = result_.tensors.size();
      result_.tensors.push_back(std::move(tensor));
    }
    if (result_.tensors.empty())
      fail("the reference has none of the model's outputs under its name");
  }

  TensorComparison cutAfter(const std::string& name, const NamedTensors& given) {
    ++search_.compilations;
    tested_.start(given, {name});
    return measure(name, tested_.take(name, progress_));
  }

  bool isGood(const std::string& name) {
    if (std::ranges::count(result_.tensors, name, &TensorComparison::name) == 0)
      result_.tensors.push_back(cutAfter(name, inputs_));
    return std::ranges::find(result_.tensors, name, &TensorComparison::name)->isWithinTolerance;
  }

  /// The tensors that depend on the inputs and that `name` is computed from, in order. With
  /// `areNearest`, only the last comparable one on each path.
  std::vector<std::string> ancestorsOf(const std::string& name, bool areNearest) const {
    std::set<Value> live;
    for (const NamedValue& input : tested_.schedule().inputs) live.insert(input.value);
    const std::vector<Step>& steps = tested_.schedule().steps;
    for (const Step& step : steps)
      if (std::ranges::any_of(step.inputs, [&](Value input) { return live.contains(input); }))
        live.insert(step.results.begin(), step.results.end());

    std::set<Value> wanted{tested_.valueOf(name)};
    std::vector<std::string> found;
    for (const Step& step : std::views::reverse(steps)) {
      for (const Value result : step.results) {
        if (!wanted.contains(result) || !live.contains(result)) continue;
        const Type& type = tested_.typedModule()->type(result);
        // What inference knows the values of, such as a shape, is folded by any compiler.
        const bool isCut = result != tested_.valueOf(name) && type.kind == TypeKind::Tensor &&
                           !type.contents && isComparable(module().name(result));
        if (isCut) found.push_back(module().name(result));
        if (!type.contents && (!isCut || !areNearest))
          wanted.insert(step.inputs.begin(), step.inputs.end());
      }
    }
    std::ranges::reverse(found);
    return found;
  }

  void search(std::string bad) {
    std::set<std::string> cleared;
    try {
      while (true) {
        std::vector<std::string> open = ancestorsOf(bad, false);
        std::erase_if(open, [&](const std::string& name) { return cleared.contains(name); });
        if (!open.empty()) {
          const std::string& middle = open[open.size() / 2];
          if (!isGood(middle)) {
            bad = middle;
            continue;
          }
          cleared.insert(middle);
          for (const std::string& earlier : ancestorsOf(middle, false)) cleared.insert(earlier);
          continue;
        }
        // A tensor before a good one need not be good, so the operands themselves are tried.
        const std::vector<std::string> operands = ancestorsOf(bad, true);
        const auto worse = std::ranges::find_if_not(
            operands, [&](const std::string& name) { return isGood(name); });
        if (worse == operands.end()) break;
        bad = *worse;
        for (const std::string& earlier : ancestorsOf(bad, false)) cleared.erase(earlier);
      }
      runAlone(bad);
    } catch (const Timeout&) {
      throw;
    } catch (const Error& error) {
      search_.obstacle = error.what();
    }
    firstBad_ = std::move(bad);
  }

  void runAlone(const std::string& name) {
    if (!reference_) return;
    NamedTensors given = inputs_;
    for (const std::string& operand : ancestorsOf(name, true))
      given[operand] = referenceFor(operand, {});
    search_.alone = cutAfter(name, given);
    const Module& typed = *tested_.typedModule();
    const auto holdsIntegers = [&](Value value) {
      return !value || isInteger(typed.type(value).dtype) || typed.type(value).dtype == DType::Bool;
    };
    search_.isOfIntegers = holdsIntegers(tested_.valueOf(name)) &&
                           std::ranges::all_of(tested_.producerOf(name).operands, holdsIntegers);
  }

  void decide() {
    std::vector<TensorComparison>& tensors = result_.tensors;
    const std::vector<std::string>& order = tested_.names();
    std::ranges::sort(tensors, {}, [&](const TensorComparison& tensor) {
      return std::ranges::find(order, tensor.name);
    });
    search_.output = leadingOutput(tensors);
    search_.engineVersion = tested_.engine().version();
    search_.arithmetic = tested_.engine().arithmetic();
    result_.grounds = Grounds::Cuts;
    const bool showsNothing =
        std::ranges::any_of(tensors, isMostlyNan) || !result_.unpairedOutputs.empty();
    result_.verdict = showsNothing ? Verdict::Inconclusive : Verdict::Match;
    if (search_.output) {
      result_.firstDivergence =
          std::ranges::find(tensors, firstBad_, &TensorComparison::name) - tensors.begin();
      TensorComparison& first = tensors[*result_.firstDivergence];
      if (search_.alone) first.local = *search_.alone;
      if (!search_.obstacle.empty()) first.unjudged = "the search stopped there";
      if (search_.arithmetic == DType::F16 && isFloat(first.dtype) &&
          first.referenceMagnitude > kLargestHalf && search_.obstacle.empty())
        first.overflow = first.producer();
      // Rounding creeps past the tolerance. A leap may as well be a miscompile.
      const bool creeps = first.severity() <= toleranceOf(firstBad_).element;
      const bool isRounding =
          first.overflow || (creeps && search_.alone && search_.alone->isWithinTolerance);
      const bool isWrong = tensors[*search_.output].clashes > 0 ||
                           (search_.isOfIntegers && !search_.alone->isWithinTolerance);
      result_.verdict = isWrong      ? Verdict::Mismatch
                        : isRounding ? Verdict::Imprecise
                                     : Verdict::Inconclusive;
    }
    result_.cuts = std::move(search_);
    result_.unchecked.emplace_back(request_.a.engine->caveat);
    result_.unchecked.push_back(
        cat("Exposing tensors can change a vendor's answer, so none was exposed, and ",
            result_.cuts->output ? "only the outputs and the cuts were compared."
                                 : "only the outputs were compared."));
    if (request_.trials.size() > 1 && !result_.generatedInputs.empty())
      result_.unchecked.push_back(cat("Each run needs a compilation, so only the ",
                                      nameOf(result_.trial), " trial was run."));
    if (!result_.assumedDims.empty())
      result_.unchecked.emplace_back(
          "The model was compiled for these sizes, and not with them left open.");
  }

  const ComparisonRequest& request_;
  const Progress& progress_;
  TensorStream tested_;
  std::optional<TensorStream> reference_;
  NamedTensors inputs_;
  Comparison result_;
  CutSearch search_;
  std::string firstBad_;
};

std::string howFarOff(const TensorComparison& tensor) {
  if (!std::isfinite(tensor.severity())) return "differs: " + tensor.note;
  return cat("is off by ", shareText(tensor.relativeError));
}

}  // namespace

Comparison compareByCutting(const ComparisonRequest& request, const Progress& progress) {
  return Cutter(request, progress).run();
}

std::string verdictOfCuts(const Diagnosis& diagnosis) {
  const Comparison& comparison = diagnosis.comparison;
  const CutSearch& cuts = comparison.cuts.value();
  const std::string engine = cat(diagnosis.request.a.engine->title, " (", cuts.engineVersion, ')');
  const std::string bound = diagnosis.request.tolerance
                                ? "the tolerance"
                                : cat("the tolerance for ", nameOf(cuts.arithmetic));
  if (comparison.matches())
    return cat("Match: on ", engine, ", every output is within ", bound, '.');
  if (!cuts.output)
    return comparison.unpairedOutputs.empty() ? "Inconclusive: an output is NaN on both sides."
                                              : cat("Inconclusive: the reference has no output '",
                                                    comparison.unpairedOutputs[0].name, "'.");
  const TensorComparison& output = comparison.tensors[*cuts.output];
  std::string word(nameOf(comparison.verdict));
  word[0] = static_cast<char>(std::toupper(word[0]));
  return cat(word, ": on ", engine, ", the output '", output.name, "' ",
             isFloat(output.dtype) ? cat("is beyond ", bound, "; it ") : "", howFarOff(output),
             '.');
}

std::vector<std::string> findingsOfCuts(const Diagnosis& diagnosis) {
  const Comparison& comparison = diagnosis.comparison;
  const CutSearch& cuts = comparison.cuts.value();
  if (!comparison.firstDivergence) return {};
  const TensorComparison& first = comparison.tensors[*comparison.firstDivergence];
  const std::string cut = cat("With the model cut after ", describe(first.producer()),
                              ", its result ", howFarOff(first));
  if (!cuts.obstacle.empty()) return {cut + '.', "The search stopped there: " + cuts.obstacle};
  std::vector<std::string> sentences{
      cat(cut, "; cut before it, all that could be compared is within tolerance. That took ",
          counted(cuts.compilations, "compilation"), '.')};
  if (first.overflow)
    sentences.push_back(cat("In the reference it reaches ", first.referenceMagnitude,
                            " in size, and fp16 ends at ", kLargestHalf, '.'));
  else if (cuts.alone && cuts.alone->isWithinTolerance)
    sentences.push_back(cat("By itself, on the reference's operands, it is within tolerance (",
                            shareText(cuts.alone->relativeError),
                            "), so the error comes from its operands, or from compiling it "
                            "together with the ops before it."));
  else if (cuts.isOfIntegers)
    sentences.push_back(
        cat("By itself, on the reference's operands, its result ", howFarOff(*cuts.alone),
            ". It reads and writes only integers, for which ONNX allows no error."));
  else if (cuts.alone)
    sentences.push_back(cat("By itself, on the reference's operands, its result ",
                            howFarOff(*cuts.alone), ". Whether that is the rounding of ",
                            nameOf(cuts.arithmetic), " or a fault is not known."));
  return sentences;
}

}  // namespace irscope
