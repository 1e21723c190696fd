#include "core/session/accuracy.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/compiler/ir/weights.h"
#include "core/platform/cut_files.h"
#include "core/platform/files.h"
#include "core/runtime/comparison/ends.h"
#include "core/runtime/comparison/layer_matching.h"
#include "core/session/accuracy_sentences.h"
#include "core/session/export.h"
#include "core/session/open.h"

namespace irscope {
namespace {

/// A ranking and a search keep their samples in memory.
constexpr size_t kMostStudied = 32;
constexpr size_t kMostDecoded = 4;

ModulePtr asWritten(const Timeline& timeline, const Progress& progress) {
  const auto stage = stageWith(timeline, "infer-shapes");
  if (!stage || !timeline.can(Can::Edit, *stage))
    fail("accuracy is measured with irscope's own toolchain, and needs its pass infer-shapes");
  return withRealEnds(requireStage(timeline, *stage, progress)->module);
}

std::vector<NamedTensor> outputsThatCount(const Engine& reference, const AccuracyRequest& request) {
  std::vector<NamedTensor> outputs = reference.outputs();
  for (const std::string& name : request.outputs)
    if (std::ranges::count(outputs, name, &NamedTensor::name) == 0)
      fail(request.reference, " has no output '", name, "'; it has ",
           listed(outputs, 8, [](const NamedTensor& its) { return its.name; }));
  std::erase_if(outputs, [&](const NamedTensor& output) {
    return !request.outputs.empty() && std::ranges::count(request.outputs, output.name) == 0;
  });
  return outputs;
}

std::vector<size_t> spreadOver(const std::vector<size_t>& all) {
  const size_t count = std::min(all.size(), kMostStudied);
  std::vector<size_t> some(count);
  for (size_t i = 0; i < count; ++i) some[i] = all[i * all.size() / count];
  return some;
}

class AccuracyStudy {
 public:
  AccuracyStudy(const AccuracyRequest& request, const Progress& progress)
      : request_(request), progress_(progress), quiet_(progress, {}), report_{.request = request} {}

  AccuracyReport run() {
    open();
    measure();
    noteHalves();
    decode();
    if (!request_.ranks && !request_.budget) return std::move(report_);
    findTheParts();
    if (request_.ranks && !report_.parts.empty()) rank();
    if (request_.budget) search(*request_.budget);
    return std::move(report_);
  }

 private:
  void open() {
    progress_.report(-1, "reading the models");
    unfolded_ = withQuantisersApart(asWritten(*request_.model, quiet_), quiet_);
    report_.model = folded(unfolded_, quiet_);
    reference_ = openReference(request_.reference, *request_.model,
                               {.pins = request_.model->options().pins}, quiet_);
    const ModulePtr written = likeTheModel(asWritten(*reference_, quiet_));
    report_.referenceBytes = weightBytesOf(*written);
    report_.reference = folded(written, quiet_);
    report_.dataset =
        std::make_shared<const Dataset>(request_.dataset, *report_.model, request_.images);
    ours_ = quickEngineFor(report_.model, request_.threads, quiet_);
    theirs_ = quickEngineFor(report_.reference, request_.threads, quiet_);
  }

  ModulePtr likeTheModel(const ModulePtr& reference) const {
    return crossFormats(*unfolded_, *reference) ? withEndsLike(reference, *unfolded_) : reference;
  }

  NamedTensors forReference(size_t index) const {
    return report_.dataset->read(index, *report_.reference);
  }

  ScoredSample scored(size_t index) {
    const std::string& name = report_.dataset->nameOf(index);
    ScoredSample sample{report_.dataset->read(index, *report_.model)};
    const NamedTensors inputs =
        blaming("for " + request_.reference, [&] { return forReference(index); });
    blaming(name, [&] { theirs_->run(inputs, quiet_); });
    sample.wanted = outputsThatCount(*theirs_, request_);
    for (const NamedTensor& output : sample.wanted)
      if (holdsNan(output.tensor)) fail(name, ": the reference gives NaN in '", output.name, '\'');
    return sample;
  }

  void measure() {
    const Dataset& dataset = *report_.dataset;
    for (size_t index = 0; index < dataset.size(); ++index) {
      progress_.report(static_cast<double>(index) / dataset.size(),
                       "running " + dataset.nameOf(index));
      try {
        const ScoredSample sample = scored(index);
        Score score;
        blaming(dataset.nameOf(index), [&] {
          ours_->run(sample.inputs, quiet_);
          score.add(ours_->outputs(), sample.wanted);
        });
        report_.score.add(score);
        report_.samples.push_back({index, std::move(score)});
        usable_.push_back(index);
      } catch (const Error& error) {
        report_.unreadable.emplace_back(error.what());
      }
    }
    if (usable_.empty()) failForEverySample(report_.unreadable);
    std::ranges::stable_sort(report_.samples, std::greater(),
                             [](const auto& sample) { return sample.score.relativeError(); });
    if (const auto delegated = delegatedOpTypes(*ours_); !delegated.empty())
      report_.caveats.push_back(cat("ONNX Runtime ran ", join(delegated, ", "), '.'));
  }

  bool computesHalves() const {
    return std::ranges::any_of(report_.model->allNodes(), [](const Node* op) {
      return op->isOp() && !op->results.empty() && op->results[0].type.dtype == DType::F16;
    });
  }

  void noteHalves() {
    if (!computesHalves()) return;
    std::string text = "Each f16 result was rounded, as on most accelerators.";
    try {
      const auto& [index, own] = report_.samples.front();
      const auto runtime = onRuntime(asWritten(*request_.model, quiet_));
      const Score theirs = scoreOn(*runtime, {index});
      text +=
          cat(" ONNX Runtime's CPU computes many of them in f32: on ",
              report_.dataset->nameOf(index), " it is off by ", finePercent(theirs.relativeError()),
              ", and not ", finePercent(own.relativeError()), '.');
    } catch (const Error& error) {
      text += cat(" ONNX Runtime did not run the model: ", error.what(), '.');
    }
    report_.caveats.push_back(std::move(text));
  }

  std::unique_ptr<Engine> onRuntime(const ModulePtr& module) const {
    return makeEngine(engineNamed("ort"), module, {.threads = request_.threads, .optimise = true});
  }

  Score scoreOn(Engine& engine, const std::vector<size_t>& indices) {
    Score score;
    for (const size_t index : indices) {
      progress_.report(-1, "checking on " + report_.dataset->nameOf(index));
      const ScoredSample sample = scored(index);
      engine.run(sample.inputs, quiet_);
      score.add(engine.outputs(), sample.wanted);
    }
    return score;
  }

  void decode() {
    if (request_.steps == 0 || !isDecoder(*report_.model) || !isDecoder(*report_.reference)) return;
    for (const size_t index : std::span(usable_).first(std::min(usable_.size(), kMostDecoded))) {
      const std::string& name = report_.dataset->nameOf(index);
      progress_.report(-1, "decoding " + name);
      try {
        const NamedTensors prompt = report_.dataset->read(index, *report_.model);
        report_.decodings.push_back(
            decodeBoth(*ours_, *theirs_, prompt, forReference(index), request_.steps, quiet_));
        report_.decodings.back().sample = name;
      } catch (const Error& error) {
        report_.caveats.push_back(cat(name, " was not decoded: ", error.what(), '.'));
      }
    }
  }

  void findTheParts() {
    progress_.report(-1, "pairing the weights");
    // The model may have been quantised with its normalisations folded, or without.
    const std::array references{
        report_.reference,
        requireStage(*reference_, stageWith(*reference_, "fold-batchnorm").value(), quiet_)
            ->module};
    QuantisedParts found = findParts(*report_.model, references, quiet_);
    report_.parts = std::move(found.parts);
    if (!found.unranked.empty() && std::ranges::none_of(report_.parts, &QuantisedPart::isWeights))
      report_.caveats.push_back(cat("No quantised weights were found to be like those of ",
                                    request_.reference,
                                    ", so it may not be this model's original."));
    if (!found.unranked.empty())
      report_.caveats.push_back(cat(
          "Not ranked, as their form is unknown or the reference has no such weights: ",
          listed(found.unranked, 4, [&](NodeId id) { return describe(report_.model->node(id)); }),
          '.'));
    else if (report_.parts.empty())
      report_.caveats.emplace_back(
          "The model has no quantised part. The quantised model comes first, and its reference "
          "second.");
  }

  /// Makes ready to treat the model and to measure it on these samples.
  Clinic admit(const std::vector<size_t>& indices) {
    studied_.clear();
    std::vector<NamedTensors> inputs;
    inputs.reserve(indices.size());
    for (const size_t index : indices)
      inputs.push_back(studied_.emplace_back(scored(index)).inputs);
    surveys_ = surveyActivations(report_.model, report_.parts, inputs, request_.threads, progress_);
    return {pharmacy_.emplace(report_.model, report_.parts, surveys_),
            report_.model,
            unfolded_,
            report_.parts,
            studied_,
            request_.threads};
  }

  void rank() {
    const Clinic clinic = admit(spreadOver(usable_));
    const VariantRuns runs(report_.model, studied_, quiet_);
    report_.rankedSamples = runs.sampleCount();
    std::vector<Treatment> restored(report_.parts.size());
    for (size_t index = 0; index < restored.size(); ++index) restored[index][index] = Remedy::Float;
    const std::vector<double> errors = errorsOf(clinic, runs, restored, progress_);
    for (size_t index = 0; index < errors.size(); ++index) {
      const QuantisedPart& part = report_.parts[index];
      report_.ranking.push_back(
          {index, report_.nameOf(part), report_.model->node(part.node).authorship,
           errors[index] == runs.error() ? 0 : runs.error() - errors[index],
           part.isWeights() ? causeOfWeights(*report_.model, part) : surveys_[index].cause()});
    }
    std::vector<std::string> overflowing;
    for (const RankedPart& ranked : report_.ranking)
      if (surveys_[ranked.part].overflows()) overflowing.push_back(ranked.node);
    if (overflowing.size() > 1)
      report_.caveats.push_back(
          cat("Several results are not finite, so restoring one alone may gain nothing: ",
              listed(overflowing, 4), '.'));
    std::ranges::stable_sort(report_.ranking, std::greater(), &RankedPart::gain);
  }

  void search(double budget) {
    Cure& cure = report_.cure.emplace(budget);
    for (size_t at = 0; at < usable_.size(); ++at)
      (at % 2 == 0 ? cure.searched : cure.heldOut).push_back(usable_[at]);
    cure.searched = spreadOver(cure.searched);
    const Clinic clinic = admit(cure.searched);
    cure.search = searchRemedies(clinic, budget, progress_);
    cure.model = clinic.pharmacy.treat(unfolded_, cure.chosen().treatment, quiet_);

    check(cure);
  }

  void check(Cure& cure) {
    const std::vector<size_t>& checked = cure.heldOut.empty() ? cure.searched : cure.heldOut;
    for (const auto& [module, score] :
         {std::pair(asWritten(*request_.model, quiet_), &cure.before), {cure.model, &cure.after}}) {
      const auto runtime = onRuntime(module);
      *score = scoreOn(*runtime, checked);
      cure.checkedBy = "ONNX Runtime " + runtime->version();
    }
    const auto ownError = [&] {
      return scoreOn(*quickEngineFor(folded(cure.model, quiet_), request_.threads, quiet_), checked)
          .relativeError();
    };
    std::vector<std::string>& caveats = report_.caveats;
    if (report_.parts.empty()) return;
    if (cure.chosen().error > cure.budget) {
      caveats.push_back(cat("With every ranked part in float, the error is ",
                            finePercent(cure.search.attempts.back().error),
                            ". So something else differs too; `irscope compare` can find it."));
    } else if (computesHalves()) {
      caveats.push_back(
          cat("With each f16 result rounded, the check gives ", finePercent(ownError()), '.'));
    } else if (!meetsBudget(cure)) {
      const double own = ownError();
      caveats.push_back(cat("On those samples irscope's own engine gives ", finePercent(own),
                            own <= cure.budget ? ", so the two runtimes differ on this model."
                                               : ", so they are harder than the others. More "
                                                 "samples, or a lower budget, may help."));
    }
  }

  const AccuracyRequest& request_;
  const Progress& progress_;
  Progress quiet_;
  AccuracyReport report_;
  TimelinePtr reference_;
  ModulePtr unfolded_;
  std::unique_ptr<Engine> ours_;
  std::unique_ptr<Engine> theirs_;
  std::vector<size_t> usable_;
  std::vector<ScoredSample> studied_;
  std::vector<Survey> surveys_;
  std::optional<Pharmacy> pharmacy_;
};

}  // namespace

AccuracyReport measureAccuracy(const AccuracyRequest& request, const Progress& progress) {
  failIfFilesAreCut();
  if (request.budget && !(*request.budget > 0 && *request.budget < 1))
    fail("the error budget must be between 0 and 1, such as 0.035 for 3.5%");
  return AccuracyStudy(request, progress).run();
}

bool meetsBudget(const Cure& cure) { return cure.after.relativeError() <= cure.budget; }

std::string saveCure(const AccuracyReport& report, const std::string& path) {
  std::vector<std::string> read = filesOf(*report.request.model);
  read.push_back(report.request.reference);
  std::ranges::copy(report.reference->info().dataFiles, std::back_inserter(read));
  if (std::ranges::any_of(read, [&](const std::string& file) { return isSameFile(path, file); }))
    fail(path, ": this measurement reads that file, so it will not write to it");
  if (!report.cure) fail("no remedies were searched for");
  const SavedModel saved =
      saveForUser(report.cure->model, path, std::nullopt, {.original = read.front()});
  return cat("Wrote ", path, saved.caveats.empty() ? "" : ": ", join(saved.caveats, "; "), '.');
}

TensorPair outputsOfSample(const AccuracyReport& report, size_t sample, const Progress& progress) {
  const std::string& name = report.score.outputs.at(0).name;
  const auto outputOf = [&](const ModulePtr& module) {
    const auto engine = quickEngineFor(module, report.request.threads, progress);
    engine->run(report.dataset->read(sample, *module), progress);
    const std::vector<NamedTensor> outputs = engine->outputs();
    const auto found = std::ranges::find(outputs, name, &NamedTensor::name);
    return (found == outputs.end() ? outputs.at(0) : *found).tensor;
  };
  return {outputOf(report.model), outputOf(report.reference)};
}

TensorPair tensorsOfPart(const AccuracyReport& report, const QuantisedPart& part,
                         const Progress& progress) {
  if (part.isWeights()) return {storedWeightsOf(*report.model, part), part.original};
  const std::string& name = report.model->name(part.reals);
  const NamedTensors inputs = report.dataset->read(report.samples.front().index, *report.model);
  Tensor reals = inputs.contains(name) ? inputs.at(name) : Tensor();
  const auto engine =
      makeEngine(engineNamed("compiled"), report.model, {.threads = report.request.threads});
  engine->start(inputs,
                {{name}, [&](const std::string&, const Tensor& tensor) { reals = tensor; }});
  while (!reals && engine->advance(progress)) {
  }
  reals = reals.castTo(DType::F32).clone();
  for (float& value : reals.mutableAs<float>())
    value = std::clamp(value, part.floor.value_or(-INFINITY), part.ceiling.value_or(INFINITY));
  const auto grid = gridOf(*report.model, part, reals);
  return grid ? TensorPair{roundedTo(*grid, reals), reals} : TensorPair{reals};
}

}  // namespace irscope
