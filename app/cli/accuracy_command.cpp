#include <algorithm>

#include "app/cli/json.h"
#include "app/cli/progress_line.h"
#include "app/cli/run_options.h"
#include "app/cli/table.h"
#include "core/platform/files.h"
#include "core/session/accuracy_sentences.h"

namespace irscope::cli {
namespace {

Json toJson(const Score& score) {
  return {{"relative_error", score.relativeError()},
          {"top1_agreement", orNull(score.top1Agreement())},
          {"kl", orNull(score.kl())}};
}

Json toJson(const Cure& cure, const AccuracyReport& report) {
  Json json{{"max_error", cure.budget},
            {"met", meetsBudget(cure)},
            {"searched_samples", cure.searched.size()},
            {"held_out_samples", cure.heldOut.size()},
            {"before", toJson(cure.before)},
            {"after", toJson(cure.after)},
            {"checked_by", cure.checkedBy},
            {"weight_bytes", cure.chosen().weightBytes},
            {"reference_weight_bytes", report.referenceBytes},
            {"remedies", Json::array()}};
  for (const auto& [part, remedy] : cure.chosen().treatment)
    json["remedies"].push_back({{"node", report.nameOf(report.parts[part])},
                                {"part", sortOf(report.parts[part])},
                                {"remedy", nameOf(remedy)}});
  for (const Attempt& attempt : cure.search.attempts)
    json["attempts"].push_back({{"title", attempt.title},
                                {"relative_error", attempt.error},
                                {"weight_bytes", attempt.weightBytes},
                                {"chosen", &attempt == &cure.chosen()}});
  return json;
}

Json toJson(const AccuracyReport& report) {
  Json json{{"samples", report.samples.size()}};
  json.update(toJson(report.score));
  for (const char* list : {"outputs", "by_sample", "layers", "decoding"})
    json[list] = Json::array();
  for (const Score::Output& output : report.score.outputs)
    json["outputs"].push_back({{"name", output.name}, {"relative_error", output.relativeError()}});
  for (const auto& [index, score] : report.samples) {
    json["by_sample"].push_back({{"name", report.dataset->nameOf(index)}});
    json["by_sample"].back().update(toJson(score));
  }
  for (const RankedPart& ranked : report.ranking) {
    json["layers"].push_back({{"node", ranked.node},
                              {"module", nullptr},
                              {"part", sortOf(report.parts[ranked.part])},
                              {"gain", ranked.gain},
                              {"cause", ranked.cause}});
    json["layers"].back().update(authorshipOf(ranked.authorship));
  }
  for (const Decoding& decoding : report.decodings)
    json["decoding"].push_back(
        {{"sample", decoding.sample},
         {"first_different_step", decoding.part() ? Json(decoding.tokens.size() - 1) : Json()},
         {"tokens", decoding.tokens},
         {"reference_tokens", decoding.referenceTokens},
         {"relative_errors", decoding.errors}});
  json["ranked_samples"] = report.rankedSamples;
  json["unreadable"] = report.unreadable;
  json["caveats"] = report.caveats;
  json["search"] = report.cure ? toJson(*report.cure, report) : Json();
  return json;
}

void printRanking(const AccuracyReport& report) {
  constexpr size_t kListed = 10;
  if (report.ranking.empty()) return;
  std::cout << cat("\nWhat the error falls by when one of the ",
                   counted(std::ssize(report.ranking), "part"), " is float again, on ",
                   counted(static_cast<int64_t>(report.rankedSamples), "sample"), ":\n");
  Table table({"node", "part", ">gain", "why"});
  for (const RankedPart& ranked :
       std::span(report.ranking).first(std::min(report.ranking.size(), kListed)))
    table.add({labelOf(ranked.node, ranked.authorship),
               std::string(sortOf(report.parts[ranked.part])), finePercent(ranked.gain),
               ranked.cause});
  table.print();
}

void printCure(const Cure& cure, const AccuracyReport& report) {
  std::cout << cat("\nRemedies, tried on ", counted(std::ssize(cure.searched), "sample"), ":\n");
  Table table({"", ">error", ">weights", ""});
  for (const Attempt& attempt : cure.search.attempts)
    table.add({attempt.title, finePercent(attempt.error), byteSize(attempt.weightBytes),
               &attempt == &cure.chosen() ? "chosen" : ""});
  table.print();
  std::cout << '\n' << remediesOf(cure, report) << '\n' << headlineOf(cure, report) << '\n';
}

void print(const AccuracyReport& report) {
  constexpr size_t kListed = 3;
  std::cout << headlineOf(report) << '\n';
  if (report.score.outputs.size() > 1)
    std::cout << oneLine(cat("By output: ",
                             listed(report.score.outputs, kListed,
                                    [](const Score::Output& output) {
                                      return cat(output.name, ' ',
                                                 finePercent(output.relativeError()));
                                    }),
                             ". --measure chooses which count."))
              << '\n';
  if (report.samples.size() > 1)
    std::cout << oneLine(cat(
                     "The worst: ",
                     join(std::span(report.samples).first(std::min(report.samples.size(), kListed)),
                          ", ",
                          [&](const auto& sample) {
                            return cat(report.dataset->nameOf(sample.index), ' ',
                                       finePercent(sample.score.relativeError()));
                          }),
                     '.'))
              << '\n';
  for (const std::string& problem : report.unreadable)
    std::cout << "Left out: " << oneLine(problem) << '\n';
  for (const Decoding& decoding : report.decodings)
    std::cout << oneLine(describe(decoding)) << '\n';
  printRanking(report);
  if (report.cure) printCure(*report.cure, report);
  for (const std::string& caveat : report.caveats) std::cout << oneLine(caveat) << '\n';
}

class AccuracyCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("--dataset", asked_.dataset,
              "A folder with an image, .npy or .npz for each sample, or one array of samples");
    flags.add("--measure", asked_.outputs, "An output that counts (default: all); repeatable");
    flags.add("--max-error", asked_.budget,
              "Search for remedies that bring the relative error to this, such as 0.035");
    flags.add("-o,--output", output_, "With --max-error: write the remedied model");
    flags.add("--steps", steps_, 0, "How many tokens a decoder is to write (default 8)");
    flags.add("--no-ranking", skipsRanking_, "Do not rank the parts");
    options_.declareImages(flags);
    options_.declareThreads(flags);
  }

  Exit run(const Request& request) override {
    if (request.files.size() != 2)
      fail("accuracy takes two models: the quantised one, then its float reference");
    if (asked_.dataset.empty()) fail("say which samples: --dataset PATH");
    if (!request.stage.empty())
      fail("accuracy takes both models as they are written, so it has no --stage");
    if (!output_.empty() && !asked_.budget)
      fail("-o writes a remedied model, so it needs --max-error");
    const RunSettings settings = options_.settings(request);
    asked_.model = openModel(request.files[0], request.options);
    asked_.reference = request.files[1];
    asked_.images = settings.images;
    asked_.threads = settings.threads;
    asked_.ranks = !skipsRanking_;
    asked_.steps = steps_.value_or(asked_.steps);
    for (const std::string& file : request.files)
      if (isSameFile(output_, file))
        fail(output_, ": this measurement reads that file, so it will not write to it");
    const AccuracyReport report = measureAccuracy(asked_, ProgressLine().progress());
    const std::string written = output_.empty() ? "" : saveCure(report, output_) + '\n';
    if (request.json) printJson(toJson(report));
    if (request.text) print(report);
    (request.text ? std::cout : std::cerr) << written;
    return !report.cure || meetsBudget(*report.cure) ? Exit::Fine : Exit::Finding;
  }

 private:
  AccuracyRequest asked_;
  RunOptions options_;
  std::string output_;
  std::optional<int64_t> steps_;
  bool skipsRanking_ = false;
};

const Registration<AccuracyCommand> kAccuracyCommand{
    "accuracy",
    "Measure what quantisation costs on your own samples, rank its parts, and win it back"};

}  // namespace
}  // namespace irscope::cli
