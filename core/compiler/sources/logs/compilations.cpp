#include "core/compiler/sources/logs/compilations.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "core/compiler/syntax/scanning.h"
#include "core/platform/files.h"
#include "core/support/text.h"

namespace irscope::dumps {
namespace {

constexpr std::string_view kBefore = "before ";
constexpr std::string_view kInnerCompilation = "inner compilation";

/// XLA's files are called like "module_0006.jit_f.0011.simplification.after_algsimp.before_dce".
struct XlaName {
  std::string module;
  std::string pipeline;
  std::string pass;
  std::string rest;
};

std::optional<XlaName> xlaNameOf(const std::string& path) {
  const std::string stem = stemOf(path);
  const std::string_view rest = after(stem, ".");
  if (!stem.starts_with("module_") || !contains(rest, ".")) return std::nullopt;
  const std::string_view numbered = after(after(rest, "."), ".");
  const std::string_view pass = before(after(numbered, ".after_"), ".before_");
  return XlaName{std::string(before(rest, ".")),
                 std::string(pass.empty() ? "" : before(numbered, ".after_")), std::string(pass),
                 std::string(after(rest, "."))};
}

void relateXlaFiles(std::vector<Dump>& dumps) {
  std::map<std::string, size_t> lastOf;
  const auto moduleOf = [](const Dump& dump) {
    return std::string(before(stemOf(dump.file->path()), "."));
  };
  const bool hasSeveral = moduleOf(dumps.front()) != moduleOf(dumps.back());
  for (size_t index = 0; index < dumps.size(); ++index) {
    Dump& dump = dumps[index];
    const auto name = xlaNameOf(dump.file->path());
    if (!name || !dump.isWhole || dump.entry.isPassDump) continue;
    const bool isHlo = dump.entry.format == Format::Hlo;
    const auto [last, isFirst] = lastOf.try_emplace(
        cat(moduleOf(dump), ' ', isHlo ? "" : before(name->rest, ".ir-")), index);
    dump.facts.previous =
        isFirst ? std::nullopt : std::optional(std::exchange(last->second, index));
    dump.facts.scope.clear();
    dump.facts.isInner = !isHlo;
    if (hasSeveral) dump.facts.scope.push_back(name->module);
    if (!isHlo || !name->pipeline.empty())
      dump.facts.scope.push_back(isHlo ? name->pipeline : "kernels");
    dump.facts.pass = name->pass.empty() ? name->rest : name->pass;
  }
}

/// Each compilation has Dynamo's graph, then AOTAutograd's forward and backward graphs, and for
/// each of those Inductor's graph, fusions and code.
void relateTorchRecords(std::vector<Dump>& dumps) {
  std::map<std::pair<std::string, std::string>, std::vector<size_t>> seen;
  std::set<std::string> compilations;
  for (const Dump& dump : dumps) compilations.insert(dump.entry.compilation);
  for (size_t index = 0; index < dumps.size(); ++index) {
    const std::string& name = dumps[index].entry.name;
    const std::string& compilation = dumps[index].entry.compilation;
    if (!dumps[index].entry.isTorchRecord) continue;
    DumpFacts& facts = dumps[index].facts;
    const size_t nth = seen[{compilation, name}].size();
    facts.previous.reset();
    // The output code names its sources as Dynamo does.
    for (const char* source : {"graph_code", "aot_graphs"})
      if (const auto& earlier = seen[{compilation, source}];
          nth < earlier.size() && name != "fusion" && !(name == "output_code" && facts.previous))
        facts.previous = earlier[nth];
    seen[{compilation, name}].push_back(index);
    facts.isInner = name == "fusion" || name == "output_code";
    facts.scope.clear();
    if (compilations.size() > 1) facts.scope.push_back("graph " + compilation);
  }
}

std::set<std::string_view> marksOf(const Dump& dump) {
  std::set<std::string_view> marks(dump.entry.marks.begin(), dump.entry.marks.end());
  for (const Section* piece : dump.entered)
    if (piece->isDefinition()) marks.insert(piece->symbol);
  marks.erase("");
  return marks;
}

/// To fold a constant, TVM and IREE compile a small module in the middle of the large one. It shows
/// as a module of other functions, after which the former comes back.
void findInnerCompilations(std::vector<Dump>& dumps) {
  constexpr size_t kMostOpen = 16;
  struct Open {
    std::set<std::string_view> marks;
    size_t first = 0;
    uint64_t firstSize = 0;
    uint64_t size = 0;
  };
  std::vector<Open> open;
  for (size_t index = 0; index < dumps.size(); ++index) {
    const Dump& dump = dumps[index];
    if (!dump.isWhole || dump.isAside || !dump.facts.scope.empty()) continue;
    const uint64_t size = dump.entry.text.end - dump.entry.text.begin;
    Open now{marksOf(dump), index, size, size};
    const auto isResumed = [&](size_t at) {
      return std::ranges::any_of(now.marks,
                                 [&](auto mark) { return open[at].marks.contains(mark); }) &&
             (at + 1 == open.size() || open[at + 1].firstSize <= open[at].size);
    };
    size_t count = open.size();
    while (count > 0 && !isResumed(count - 1)) --count;
    if (count == 0) {
      if (open.size() == kMostOpen) open.erase(open.begin() + 1);
      if (!now.marks.empty() || !open.empty()) open.push_back(std::move(now));
      continue;
    }
    if (count < open.size()) {
      const size_t first = open[count].first;
      dumps[index].facts.previous = dumps[first].facts.previous;
      for (size_t inner = count; inner < open.size(); ++inner)
        if (inner == count || dumps[open[inner].first].entry.format == Format::Relay)
          dumps[open[inner].first].facts.previous.reset();
      for (size_t inner = first; inner < index; ++inner) {
        DumpFacts& facts = dumps[inner].facts;
        if (!std::exchange(facts.isInner, true))
          facts.scope.emplace(facts.scope.begin(), kInnerCompilation);
      }
      open.resize(count);
    }
    open.back().marks = std::move(now.marks);
    open.back().size = size;
  }
}

/// For a GPU, TVM filters one module twice, and goes on with the host's half and the device's.
void separateHostAndDevice(std::vector<Dump>& dumps) {
  const auto isFilter = [](const Dump& dump) { return dump.entry.name.ends_with(".Filter"); };
  for (size_t first = 0; first + 1 < dumps.size(); ++first) {
    if (!isFilter(dumps[first]) || !isFilter(dumps[first + 1]) || marksOf(dumps[first + 1]).empty())
      continue;
    const DumpFacts whole = dumps[first].facts;
    const std::array marks{marksOf(dumps[first]), marksOf(dumps[first + 1])};
    std::array last{whole.previous, whole.previous};
    for (size_t index = first; index < dumps.size() && dumps[index].isWhole; first = index++) {
      const std::set<std::string_view> own = marksOf(dumps[index]);
      const auto isOf = [&](size_t half) {
        return std::ranges::any_of(own, [&](auto mark) { return marks.at(half).contains(mark); });
      };
      if (isOf(0) == isOf(1)) break;
      DumpFacts& facts = dumps[index].facts;
      facts.previous = std::exchange(last.at(isOf(1) ? 1 : 0), index);
      facts.scope = {isOf(1) ? "device" : "host"};
      facts.isInner = whole.isInner;
    }
  }
}

/// A dump from before a pass shows what the latest pass on that IR, or on IR around or within it,
/// has left.
void creditPasses(std::vector<Dump>& dumps) {
  using Scope = std::vector<std::string>;
  std::map<Scope, size_t> lastOn;
  std::map<Scope, size_t> lastWithin;
  for (size_t index = 0; index < dumps.size(); ++index) {
    DumpFacts& facts = dumps[index].facts;
    const std::string& name = dumps[index].entry.name;
    std::optional<size_t> last;
    const auto consider = [&](const std::map<Scope, size_t>& table, const Scope& scope) {
      if (const auto found = table.find(scope); found != table.end())
        last = std::max(last.value_or(0), found->second);
    };
    // With --mlir-print-ir-module-scope, each dump is of all.
    const Scope own = dumps[index].isWhole && !facts.isInner ? Scope() : facts.scope;
    consider(lastWithin, own);
    for (Scope around = own;; around.pop_back()) {
      consider(lastOn, around);
      lastWithin[around] = index;
      if (around.empty()) break;
    }
    lastOn[own] = index;
    if (dumps[index].isWhole && !facts.isInner) last = facts.previous;
    if (name.starts_with(kBefore))
      facts.pass = last && dumps[*last].entry.name.starts_with(kBefore)
                       ? dumps[*last].entry.name.substr(kBefore.size())
                       : "";
  }
}

bool isError(const Remark& remark) { return remark.level == Remark::Level::Error; }

}  // namespace

void relateDumps(std::vector<Dump>& dumps) {
  findInnerCompilations(dumps);
  separateHostAndDevice(dumps);
  bool hasDumpsFromBefore = false;
  for (Dump& dump : dumps) {
    dump.facts.pass = dump.entry.name;
    hasDumpsFromBefore |= dump.entry.name.starts_with(kBefore);
    const std::string& function = dump.entry.function;
    if (!dump.facts.function.empty() || function.empty() || dump.isAside || function == "module")
      continue;
    dump.facts.function = function;
    dump.facts.scope.push_back(function);
  }
  relateXlaFiles(dumps);
  if (std::ranges::any_of(dumps, [](const Dump& dump) { return dump.entry.isTorchRecord; }))
    relateTorchRecords(dumps);
  if (hasDumpsFromBefore) creditPasses(dumps);
}

void assignTimes(std::span<Dump> dumps, const std::vector<PassTime>& times) {
  if (times.empty()) return;
  std::vector<Dump*> timed;
  std::map<std::string_view, std::pair<double, size_t>> byPass;
  for (const PassTime& time : times) byPass[time.pass].first += time.milliseconds;
  for (Dump& dump : dumps) {
    const auto total = byPass.find(dump.facts.pass);
    if (total == byPass.end()) continue;
    ++total->second.second;
    timed.push_back(&dump);
  }
  // The report adds up a pass's runs on all functions, and merges nested pipelines as it likes.
  const bool isOneToOne = std::ranges::equal(
      timed, times,
      [](const Dump* dump, const PassTime& time) { return dump->facts.pass == time.pass; });
  for (size_t index = 0; index < timed.size(); ++index) {
    DumpFacts& facts = timed[index]->facts;
    std::tie(facts.milliseconds, facts.timedStages) =
        isOneToOne ? std::pair(times[index].milliseconds, size_t{1}) : byPass[facts.pass];
  }
}

std::optional<LogFailure> findFailure(std::vector<Dump>& dumps) {
  const auto failed =
      std::ranges::find_if(dumps, [](const Dump& dump) { return dump.entry.failed; });
  if (failed == dumps.end()) {
    const DumpEntry& last = dumps.back().entry;
    const auto error = std::ranges::find_if(last.remarks, [&](const Remark& remark) {
      return isError(remark) && remark.line > last.text.firstLine;
    });
    if (error == last.remarks.end()) return std::nullopt;
    return LogFailure{dumps.size() - 1, false, *error};
  }
  // With threads, the error is held back until after the pass's dump.
  for (auto dump = failed; dump != dumps.end(); ++dump) {
    std::vector<Remark>& remarks = dump->entry.remarks;
    const auto error = std::ranges::find_if(remarks, isError);
    if (error == remarks.end()) continue;
    LogFailure failure{static_cast<size_t>(failed - dumps.begin()), true, *error};
    if (dump == failed) return failure;
    remarks.erase(error);
    failed->entry.remarks.push_back(failure.error);
    return failure;
  }
  return LogFailure{static_cast<size_t>(failed - dumps.begin()), true, {Remark::Level::Error}};
}

std::string nameOfFile(const std::string& path) {
  const auto xla = xlaNameOf(path);
  return xla ? cat(xla->module, ": ", xla->pass.empty() ? xla->rest : xla->pass) : stemOf(path);
}

}  // namespace irscope::dumps
