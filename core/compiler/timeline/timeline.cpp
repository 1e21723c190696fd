#include "core/compiler/timeline/timeline.h"

#include <algorithm>
#include <charconv>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/analysis/structural_diff.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/error.h"

namespace irscope {

bool Query::matchesOp(std::string_view op) const {
  const std::string_view name = dumps::withoutPrefix(text, "torch.ops.");
  return op == name || (op.starts_with("aten.") && op.substr(0, op.rfind('.')) == name);
}

std::optional<size_t> Timeline::stageBefore(size_t index) const {
  if (const auto& dump = headers()[index].dump) return dump->previous;
  return index == 0 ? std::nullopt : std::optional(index - 1);
}

StageSummary Timeline::summary(size_t index, const Progress& progress) const {
  const StagePtr whole = stage(index, progress);
  return {.counts = whole->counts,
          .kinds = countKinds(*whole->module),
          .isTyped = hasTypes(*whole->module),
          .changed = whole->changed,
          .truncated = whole->truncated,
          .failed = whole->failed,
          .halted = whole->halted,
          .needsPins = whole->needsPins,
          .error = whole->error,
          .milliseconds = whole->milliseconds,
          .rewrites = whole->history.rewrites.size()};
}

uint64_t Timeline::fingerprint(size_t index, const Progress& progress) const {
  return fingerprintOf(*stage(index, progress)->module);
}

void Timeline::count(const Query& query, const CountListener& tell,
                     const Progress& progress) const {
  for (size_t index = 0; index <= lastGraphStage(); ++index) {
    const StagePtr whole = stage(index, progress);
    if (whole->halted) return;
    int64_t found = 0;
    if (query.isOp) {
      found = std::ranges::count_if(whole->module->allNodes(),
                                    [&](const Node* node) { return query.matches(*node); });
    } else {
      found = occurrencesOf(query.text, listing(index, progress)->text());
    }
    tell(index, found);
  }
}

size_t Timeline::lastGraphStage() const {
  return std::ranges::count(headers(), Level::Graph, &StageHeader::level) - 1;
}

ModulePtr Timeline::afterRewrites(size_t index, size_t /*count*/, const Progress& progress) const {
  return stage(index, progress)->module;
}

size_t Timeline::findStage(const std::string& indexOrName) const {
  const std::vector<StageHeader>& stages = headers();
  const auto named = std::ranges::find(stages, indexOrName, &StageHeader::name);
  if (named != stages.end()) return named - stages.begin();

  size_t index = 0;
  const char* end = indexOrName.data() + indexOrName.size();
  const auto parsed = std::from_chars(indexOrName.data(), end, index);
  if (parsed.ec == std::errc() && parsed.ptr == end && index < stages.size()) return index;

  for (const StageHeader& header : stages)
    if (std::ranges::count(header.rules, indexOrName) > 0)
      fail("there is no stage '", indexOrName, "'; that is a rule within the stage ", header.name);

  constexpr size_t kMaxListed = 30;
  const std::span listed = std::span(stages).first(std::min(stages.size(), kMaxListed));
  fail("there is no stage '", indexOrName, "'; give an index from 0 to ", stages.size() - 1,
       " or one of: ", join(listed, ", ", [](const StageHeader& header) { return header.name; }),
       listed.size() < stages.size() ? ", …" : "");
}

std::optional<size_t> Timeline::firstStageOf(Phase phase) const {
  const auto found = std::ranges::find(headers(), phase, &StageHeader::phase);
  if (found == headers().end()) return std::nullopt;
  return found - headers().begin();
}

std::optional<Partitioning> Timeline::placement(size_t index, const Progress& progress) const {
  return prediction(index, progress);
}

std::optional<Partitioning> Timeline::prediction(size_t index, const Progress& progress) const {
  if (!options().target) return std::nullopt;
  return predictPartitions(*withTypes(stage(index, progress)->module), *options().target);
}

}  // namespace irscope
