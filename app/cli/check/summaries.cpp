#include "app/cli/check/summaries.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <iostream>

#include "app/cli/table.h"

namespace irscope::cli {
namespace {

using Status = Outcome::Status;

int64_t countOf(const CheckReport& report, Status status) {
  return std::ranges::count(report.outcomes, status, &Outcome::status);
}

int64_t countWorse(const CheckReport& report) {
  return std::ranges::count_if(report.outcomes,
                               [](const Outcome& outcome) { return !outcome.worse.empty(); });
}

std::string tallyOf(const CheckReport& report) {
  std::set<std::string> models;
  for (const Outcome& outcome : report.outcomes) models.insert(outcome.model);
  std::string tally =
      cat(counted(std::ssize(report.outcomes), "check"), " of ",
          counted(std::ssize(models), "model"), ": ", countOf(report, Status::Passed), " passed, ",
          countOf(report, Status::Failed), " failed");
  if (const int64_t errors = countOf(report, Status::Error); errors > 0)
    tally += cat(", ", errors, " could not be made");
  if (!report.hasBaseline) return tally + '.';
  const int64_t worse = countWorse(report);
  return cat(tally, ". ", worse == 0 ? "None" : cat(worse), " got worse than the baseline.");
}

std::string resultOf(const Outcome& outcome) {
  if (outcome.isFine()) return "passed";
  return absl::AsciiStrToUpper(outcome.status == Status::Passed ? "worse" : nameOf(outcome.status));
}

std::string changeOf(const Outcome& outcome) {
  if (outcome.isNew) return "new";
  std::vector<std::string> parts;
  if (!outcome.worse.empty()) parts.push_back("worse: " + join(outcome.worse, ", "));
  if (!outcome.better.empty()) parts.push_back("better: " + join(outcome.better, ", "));
  return join(parts, "; ");
}

/// Valid UTF-8, with only the characters that XML allows.
std::string printable(const std::string& text) {
  std::string valid = asValidText(text);
  std::erase_if(valid, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; });
  return absl::StrReplaceAll(valid, {{"\uFFFE", ""}, {"\uFFFF", ""}});
}

std::string asXml(const std::string& text) { return asMarkup(printable(text)); }

/// One line, in which no name from a file can start a link, a tag or a cell.
std::string asMarkdown(const std::string& text) {
  std::string escaped;
  for (const char c : printable(oneLine(text))) {
    if (std::string_view("\\`*_[]<>|&~$@#").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

/// The start of a long report: a CI's page takes only so much.
std::string excerptOf(const std::string& report) {
  constexpr size_t kLongest = 6000;
  if (report.size() <= kLongest) return report;
  return report.substr(0, characterStart(report, kLongest)) + "\n…\n";
}

std::string testCaseOf(const Outcome& outcome) {
  std::string xml = cat("    <testcase classname=\"", asXml(outcome.gate->name), "\" name=\"",
                        asXml(outcome.file), "\" time=\"", fixed(outcome.seconds, 3), "\">\n");
  if (outcome.isFine())
    return cat(xml, "      <system-out>", asXml(outcome.summary),
               "</system-out>\n    </testcase>\n");
  const std::string_view tag = outcome.status == Status::Error ? "error" : "failure";
  const std::string message =
      cat(outcome.summary, outcome.worse.empty() ? "" : cat(" (", changeOf(outcome), ')'));
  return cat(xml, "      <", tag, " message=\"", asXml(message), "\">", asXml(outcome.report), "</",
             tag, ">\n    </testcase>\n");
}

}  // namespace

bool CheckReport::isFine() const { return std::ranges::all_of(outcomes, &Outcome::isFine); }

void printCheck(const CheckReport& report) {
  Table table({"result", "model", "gate", "found"});
  for (const Outcome& outcome : report.outcomes) {
    table.add({resultOf(outcome), outcome.file, outcome.gate->name, outcome.summary});
    if (const std::string change = changeOf(outcome); !change.empty())
      table.add({"", "", "", change});
  }
  table.print();
  std::cout << '\n' << tallyOf(report) << '\n';
  for (const std::string& note : report.notes) std::cout << oneLine(note) << '\n';
}

Json checkAsJson(const CheckReport& report) {
  Json results = Json::array();
  for (const Outcome& outcome : report.outcomes)
    results.push_back({{"model", outcome.file},
                       {"gate", outcome.gate->name},
                       {"status", nameOf(outcome.status)},
                       {"summary", outcome.summary},
                       {"measures", outcome.measures},
                       {"worse", outcome.worse},
                       {"better", outcome.better},
                       {"new", outcome.isNew},
                       {"seconds", outcome.seconds},
                       {"report", outcome.report}});
  return {{"ok", report.isFine()},
          {"passed", countOf(report, Status::Passed)},
          {"failed", countOf(report, Status::Failed)},
          {"errors", countOf(report, Status::Error)},
          {"worse", countWorse(report)},
          {"results", results},
          {"notes", report.notes}};
}

std::string checkAsMarkdown(const CheckReport& report) {
  std::vector<Outcome> sorted = report.outcomes;
  std::ranges::stable_sort(sorted, {}, [](const Outcome& outcome) {
    return std::pair(outcome.isFine(), outcome.worse.empty());
  });
  std::string page =
      cat("## irscope check: ", report.isFine() ? "passed" : "failed", "\n\n", tallyOf(report),
          "\n\n| Result | Model | Gate | Found |",
          report.hasBaseline ? " Against the baseline |\n|---" : "\n", "|---|---|---|---|\n");
  for (const Outcome& outcome : sorted)
    page += cat("| ", outcome.isFine() ? resultOf(outcome) : cat("**", resultOf(outcome), "**"),
                " | ", asMarkdown(outcome.file), " | ", asMarkdown(outcome.gate->name), " | ",
                asMarkdown(outcome.summary), " |",
                report.hasBaseline ? cat(' ', asMarkdown(changeOf(outcome)), " |") : "", '\n');
  for (const std::string& note : report.notes) page += cat('\n', asMarkdown(note), '\n');
  for (const Outcome& outcome : sorted)
    if (!outcome.isFine() && outcome.status != Status::Error)
      page +=
          cat("\n<details><summary>", asXml(oneLine(cat(outcome.file, ": ", outcome.gate->name))),
              "</summary>\n\n<pre>\n", asXml(excerptOf(outcome.report)), "</pre>\n\n</details>\n");
  return page;
}

std::string checkAsJUnit(const CheckReport& report) {
  const int64_t errors = countOf(report, Status::Error);
  const int64_t fine = std::ranges::count_if(report.outcomes, &Outcome::isFine);
  double seconds = 0;
  for (const Outcome& outcome : report.outcomes) seconds += outcome.seconds;
  const std::string counts = cat(" tests=\"", report.outcomes.size(), "\" failures=\"",
                                 std::ssize(report.outcomes) - fine - errors, "\" errors=\"",
                                 errors, "\" time=\"", fixed(seconds, 3), '"');
  return cat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites", counts,
             ">\n  <testsuite name=\"irscope check\"", counts, ">\n",
             join(report.outcomes, "", testCaseOf), "  </testsuite>\n</testsuites>\n");
}

}  // namespace irscope::cli
