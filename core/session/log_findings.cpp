#include "core/session/log_findings.h"

#include <algorithm>

#include "core/support/text.h"

namespace irscope {
namespace {

/// Each has to be read to find the ops that its remarks mean.
constexpr size_t kMostOtherStages = 8;

std::string subjectOf(const Remark& remark, const Module& module) {
  std::vector<std::string> facts{remark.op, remark.location};
  std::erase(facts, "");
  if (remark.nodes.size() != 1) return join(facts, ", ");
  return cat(module.node(remark.nodes[0]).name, " (", join(facts, ", "), ')');
}

Finding findingOf(const Remark& remark, size_t stage, const std::string& where) {
  std::vector<std::string> lines = remark.notes;
  lines.push_back(cat(remark.location.empty() ? "" : cat("At ", remark.location, ". "), where,
                      "Line ", remark.line, " of the log."));
  return {.severity = remark.level == Remark::Level::Error     ? Severity::Problem
                      : remark.level == Remark::Level::Warning ? Severity::Warning
                                                               : Severity::Note,
          .headline = remark.message,
          .detail = join(lines, "\n"),
          .stage = stage,
          .nodes = remark.nodes};
}

}  // namespace

std::string headlineOf(const LogFailure& failure, const Timeline& timeline,
                       const Progress& progress) {
  std::string_view pass = timeline.headers()[failure.stage].name;
  const bool isFromBefore = timeline.headers()[failure.stage].isFromBeforePass();
  if (isFromBefore) pass.remove_prefix(pass.find(' ') + 1);
  const std::string subject =
      subjectOf(failure.error, *timeline.stage(failure.stage, progress)->module);
  return cat(failure.namesPass ? cat("The pass ", pass, " failed")
                               : cat("The log ends with an error, after ",
                                     isFromBefore ? "the start of " : "", pass),
             subject.empty()     ? ""
             : failure.namesPass ? " on "
                                 : ", on ",
             subject, '.');
}

std::string wordsOf(const Remark& remark) {
  if (remark.message.empty()) return "The log gives no reason.";
  return cat(remark.message, remark.notes.empty() ? "" : "\n", join(remark.notes, "\n"));
}

std::vector<Finding> findingsOfLog(const Timeline& timeline, size_t stage,
                                   const Progress& progress) {
  std::vector<Finding> findings;
  const std::optional<LogFailure> failure = timeline.failure(progress);
  if (failure)
    findings.push_back({Severity::Problem, headlineOf(*failure, timeline, progress),
                        wordsOf(failure->error), failure->stage, failure->error.nodes});
  size_t others = 0;
  for (size_t index = 0; index < timeline.size(); ++index) {
    const StageHeader& header = timeline.headers()[index];
    const auto gravest = header.dump.value().gravest;
    if (index != stage &&
        (!gravest || gravest == Remark::Level::Note || ++others > kMostOtherStages))
      continue;
    for (const Remark& remark : timeline.remarks(index, progress))
      if ((index == stage || remark.level != Remark::Level::Note) &&
          !(failure && remark.line == failure->error.line))
        findings.push_back(
            findingOf(remark, index, index == stage ? "" : cat("Stage ", index, ". ")));
  }
  if (others > kMostOtherStages)
    findings.push_back(
        {.severity = Severity::Warning,
         .headline =
             cat("The compiler warns in ",
                 counted(static_cast<int64_t>(others - kMostOtherStages), "more stage"), '.'),
         .detail = "The pass list marks them.",
         .stage = stage});
  return findings;
}

}  // namespace irscope
