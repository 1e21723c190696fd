#include "app/cli/check/baseline.h"

#include <algorithm>

#include "core/platform/files.h"
#include "core/support/encodings.h"
#include "core/support/error.h"

namespace irscope::cli {
namespace {

constexpr int64_t kBaselineFormat = 1;

Outcome::Status statusNamed(const std::string& name) {
  using enum Outcome::Status;
  for (const Outcome::Status status : {Passed, Failed, Error})
    if (nameOf(status) == name) return status;
  fail("there is no status '", name, '\'');
}

void compareMeasures(const Json& before, Outcome& now) {
  for (const Measure& measure : allMeasures()) {
    const std::string key(measure.key);
    if (!before.contains(key) || !before.at(key).is_number() || !now.measures.contains(key))
      continue;
    const auto was = before.at(key).get<double>();
    const auto value = now.measures.at(key).get<double>();
    // Fewer partitions are no better when there is none, nor is a first one worse.
    if (key == "partition_count" && (was == 0 || value == 0)) continue;
    const std::string change =
        cat(measure.title, ": ", measure.format(was), " → ", measure.format(value));
    if (measure.isWorse(value, was)) now.worse.push_back(change);
    if (measure.isWorse(was, value)) now.better.push_back(change);
  }
}

}  // namespace

Baseline::Baseline(const std::string& path) {
  const std::string text = decodeText(std::string(MappedFile::open(path)->bytes()));
  try {
    Json saved = Json::parse(text);
    const auto format = saved.at("format").get<int64_t>();
    if (format > kBaselineFormat)
      fail("format ", format, " needs a newer irscope; this one reads format ", kBaselineFormat);
    for (Json& result : saved.at("results").get_ref<Json::array_t&>())
      results_[{result.at("model").get<std::string>(), result.at("gate").get<std::string>()}] = {
          statusNamed(result.at("status").get<std::string>()), std::move(result.at("measures"))};
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    fail(path,
         ": not a baseline, as --save-baseline writes it: ", cause.substr(cause.find(' ') + 1));
  } catch (const Error& error) {
    fail(path, ": ", error.what());
  }
}

void Baseline::compare(Outcome& outcome) const {
  const auto found = results_.find({outcome.model, outcome.gate->name});
  outcome.isNew = found == results_.end();
  if (outcome.isNew) return;
  const Result& before = found->second;
  if (outcome.status != before.status)
    (outcome.status > before.status ? outcome.worse : outcome.better)
        .push_back(cat(nameOf(before.status), " → ", nameOf(outcome.status)));
  compareMeasures(before.measures, outcome);
  const bool wasImprecise =
      before.measures.contains("verdict") && before.measures.at("verdict") == "imprecise";
  if (wasImprecise && outcome.measures.value("verdict", "") == "mismatch")
    outcome.worse.emplace_back("verdict: imprecise → mismatch");
}

std::vector<std::string> Baseline::missingFrom(const std::vector<Outcome>& outcomes) const {
  std::set<std::pair<std::string, std::string>> present;
  for (const Outcome& outcome : outcomes) present.emplace(outcome.model, outcome.gate->name);
  std::vector<std::string> missing;
  for (const auto& [key, result] : results_)
    if (!present.contains(key)) missing.push_back(oneLine(cat(key.first, " (", key.second, ')')));
  return missing;
}

std::string Baseline::textOf(const std::vector<Outcome>& outcomes) {
  Json results = Json::array();
  for (const Outcome& outcome : outcomes)
    results.push_back({{"model", outcome.model},
                       {"gate", outcome.gate->name},
                       {"status", nameOf(outcome.status)},
                       {"measures", outcome.measures}});
  return indentedText({{"format", kBaselineFormat}, {"results", results}});
}

}  // namespace irscope::cli
