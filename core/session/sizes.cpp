#include "core/session/sizes.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/sizes/input_sizes.h"
#include "core/compiler/sizes/simplify.h"
#include "core/compiler/sizes/size_set.h"

namespace irscope {
namespace {

using Constraints = std::vector<const Constraint*>;

bool isReserved(std::string_view word) {
  constexpr std::string_view kWords =
      " False None True and as assert async await break class continue def del elif else except "
      "finally for from global if import in is lambda max min nonlocal not or pass raise return "
      "try while with yield ";
  return kWords.find(cat(' ', word, ' ')) != std::string_view::npos;
}

bool takesFewSizes(const SizeCondition& condition) {
  if (condition.kind == SizeCondition::Kind::Any)
    return std::ranges::all_of(condition.parts, takesFewSizes);
  return condition.isPlain(SizeCondition::Kind::Equal) && condition.right.isStatic();
}

bool tiesTwoSymbols(const SizeCondition& condition) {
  return std::ranges::any_of(condition.parts, tiesTwoSymbols) ||
         (condition.kind == SizeCondition::Kind::Equal && symbolOf(condition.left) &&
          symbolOf(condition.right));
}

/// The modulus of a choice among remainders, if all its multiples are allowed; else 0.
int64_t safeStepOf(const SizeCondition& condition) {
  const std::function<int64_t(const SizeCondition&)> modulusIn = [&](const SizeCondition& part) {
    int64_t modulus = part.modulus.isStatic() ? part.modulus.value() : 0;
    for (const SizeCondition& inner : part.parts) modulus = std::max(modulus, modulusIn(inner));
    return modulus;
  };
  const int64_t step = condition.kind == SizeCondition::Kind::Any ? modulusIn(condition) : 0;
  if (step == 0) return 0;
  const Dim symbol = Dim::symbol(condition.symbols().at(0));
  const auto multiples = SizeSet::of(allOf({atLeast(symbol, step), multipleOf(symbol, step)}));
  const auto allowed = SizeSet::of(condition);
  return multiples && allowed && multiples->isWithin(*allowed) ? step : 0;
}

Finding findingFor(const Constraints& group, Severity severity, const std::string& summary,
                   size_t stage) {
  constexpr size_t kMostReasons = 2;
  Finding finding{severity, cat("The model runs only if ", summary, '.'), {}, stage};
  // The later nodes are the stricter ones.
  for (const Constraint* constraint : std::views::reverse(group)) {
    if (std::ranges::count(finding.nodes, constraint->node) > 0) continue;
    if (finding.nodes.size() < kMostReasons)
      finding.detail += cat(finding.nodes.empty() ? "" : " ", constraint->reason, '.');
    finding.nodes.push_back(constraint->node);
  }
  return finding;
}

std::string conditionsOf(const Constraints& group) {
  return listed(group, 3,
                [](const Constraint* constraint) { return constraint->condition.toString(); });
}

/// A hazard reads "WHAT: it WHY". Those with the same reason make one finding.
std::vector<Finding> hazardFindingsOf(const SizeReport& report) {
  std::vector<Finding> findings;
  for (const Diagnostic& hazard : report.hazards) {
    const size_t colon = hazard.message.rfind(": it");
    const std::string why = 'I' + hazard.message.substr(colon + 3);
    if (const auto alike = std::ranges::find(findings, why, &Finding::detail);
        alike != findings.end())
      alike->nodes.push_back(hazard.node);
    else
      findings.push_back({Severity::Warning,
                          hazard.message.substr(0, colon) + '.',
                          why,
                          report.stage,
                          {hazard.node},
                          "free-size"});
  }
  for (Finding& finding : findings)
    if (const int64_t more = std::ssize(finding.nodes) - 1; more > 0)
      finding.detail += cat(" The like is true of ", counted(more, "more op"), '.');
  return findings;
}

}  // namespace

SizeReport reportSizes(const Timeline& timeline, const Progress& progress) {
  if (!timeline.can(Can::Run)) return {};
  size_t stage = timeline.convertedStage();
  for (const std::string& id : timeline.options().fixes)
    if (const FixPass& fix = fixPassNamed(id); fix.changesSizes)
      stage = std::max(stage, timeline.findStage(fix.pass.name));
  const ModulePtr module = timeline.stage(stage, progress)->module;
  return {findConstraints(*module), stage, module};
}

SizeReport reportUnpinnedSizes(const Timeline& timeline, const Progress& progress) {
  PipelineOptions options = timeline.options();
  options.pins.dims.clear();
  return reportSizes(*timeline.withOptions(options, progress), progress);
}

std::vector<Requirement> requirementsOf(const ConstraintReport& report) {
  std::vector<Requirement> requirements;
  std::map<std::string, size_t> bySymbol;
  for (const Constraint& constraint : report.constraints) {
    const std::vector<std::string> symbols = constraint.condition.symbols();
    const size_t next = requirements.size();
    const size_t index =
        symbols.size() == 1 ? bySymbol.emplace(symbols[0], next).first->second : next;
    if (index == next) requirements.push_back({constraint.condition});
    requirements[index].parts.push_back(&constraint);
  }
  for (const auto& [symbol, index] : bySymbol) {
    std::vector<SizeCondition> conditions;
    for (const Constraint* part : requirements[index].parts) conditions.push_back(part->condition);
    requirements[index].summary = summaryOf(conditions);
  }
  std::ranges::stable_partition(requirements, std::not_fn(concernsOnlyEmptyAxes),
                                &Requirement::summary);
  return requirements;
}

std::vector<Finding> findingsOf(const SizeReport& report) {
  std::vector<Finding> findings;
  Constraints agreements;
  Constraints others;
  for (const auto& [summary, parts] : requirementsOf(report)) {
    const std::vector<std::string> symbols = parts[0]->condition.symbols();
    // Few would feed a model nothing, but a decoder's first step does.
    const bool isOfPast =
        symbols.size() == 1 && lowercase(symbols[0]).find("past") != std::string::npos;
    if (concernsOnlyEmptyAxes(summary) && !isOfPast) continue;
    if (summary.isFalse()) {
      findings.push_back({Severity::Problem,
                          "The model cannot run at these sizes.",
                          parts[0]->reason + '.',
                          report.stage,
                          {parts[0]->node}});
    } else if (symbols.size() == 1) {
      const bool isBaked = takesFewSizes(summary);
      findings.push_back(findingFor(parts, isBaked ? Severity::Problem : Severity::Warning,
                                    summary.toString(), report.stage));
      if (isBaked) findings.back().fix = "free-size";
      if (const int64_t step = safeStepOf(summary); step > 0)
        findings.back().detail.insert(0, cat("Any multiple of ", step, " will do. "));
    } else {
      (tiesTwoSymbols(summary) ? agreements : others).push_back(parts[0]);
    }
  }
  for (const Constraints* group : {&others, &agreements}) {
    if (group->empty()) continue;
    const bool isBaked = std::ranges::any_of(*group, takesFewSizes, &Constraint::condition);
    findings.push_back(findingFor(*group, isBaked ? Severity::Problem : Severity::Warning,
                                  conditionsOf(*group), report.stage));
    findings.back().fix = group == &agreements ? "equate-sizes" : "free-size";
  }
  std::ranges::move(hazardFindingsOf(report), std::back_inserter(findings));
  return findings;
}

std::string objectionTo(const SymbolSizes& pins, const SizeReport& unpinned) {
  const Constraint* broken = unpinned.brokenBy(pins);
  return broken != nullptr ? explain(*broken) : std::string();
}

std::map<std::string, std::string> identifiersOf(const SizeReport& report) {
  std::map<std::string, std::string> identifiers;
  std::vector<std::string> symbols =
      report.module ? inputSymbols(*report.module) : std::vector<std::string>{};
  const auto spelled = [](std::string name) {
    std::ranges::replace_if(
        name, [](unsigned char c) { return c > 127 || std::isalnum(c) == 0; }, '_');
    if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0) name.insert(0, "_");
    return isReserved(name) ? name + '_' : name;
  };
  std::ranges::stable_partition(symbols,
                                [&](const std::string& name) { return spelled(name) == name; });
  std::set<std::string> taken;
  for (const std::string& symbol : symbols) {
    std::string name = spelled(symbol);
    while (!taken.insert(name).second) name += '_';
    identifiers[symbol] = name;
  }
  return identifiers;
}

}  // namespace irscope
