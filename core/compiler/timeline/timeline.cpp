#include "core/compiler/timeline/timeline.h"

#include <algorithm>
#include <charconv>

#include "core/compiler/analysis/inference.h"
#include "core/support/error.h"

namespace irscope {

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
