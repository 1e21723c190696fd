#include "tests/core/compiler/sources/logs/dump_probe.h"

#include <QDir>

#include "core/compiler/analysis/dump_origins.h"
#include "core/support/error.h"
#include "tests/support/files.h"
#include "tests/support/paths.h"

namespace irscope::test {

std::string sampleDump(const std::string& name) {
  return contentsOf(sourcePath("samples/dumps/" + name));
}

std::string fixtureDump(const std::string& name) {
  return contentsOf(sourcePath("tests/fixtures/dumps/" + name));
}

std::vector<std::pair<QString, std::string>> ownDumps() {
  std::vector<std::pair<QString, std::string>> dumps;
  for (const char* folder : {"samples/dumps", "tests/fixtures/dumps"})
    for (const QFileInfo& file : QDir(qt(sourcePath(folder))).entryInfoList(QDir::Files))
      dumps.emplace_back(file.fileName(), contentsOf(file.filePath().toStdString()));
  for (const char* name : {"export_print.txt", "export_graph.txt"})
    dumps.emplace_back(name, contentsOf(sourcePath(cat("tests/fixtures/logs/", name))) + '\n');
  return dumps;
}

Probe::Probe(const TimelinePtr& timeline, size_t index)
    : stage(timeline->stage(index, Progress::none())),
      listing(timeline->listing(index, Progress::none())) {}

Probe::Probe(const std::string& text, int64_t index) {
  const TimelinePtr timeline = openText(text, {});
  *this = Probe(timeline, index < 0 ? timeline->defaultStage() : index);
}

const Node& Probe::node(std::string_view name) const {
  for (const Node* candidate : module().allNodes())
    if (candidate->name == name) return *candidate;
  fail("there is no node ", name);
}

const Node& Probe::firstOp(std::string_view op) const {
  for (const Node* candidate : module().allNodes())
    if (candidate->op == op) return *candidate;
  fail("there is no op ", op);
}

int64_t Probe::count(const std::string& op) const {
  const auto found = stage->counts.byOp.find(op);
  return found == stage->counts.byOp.end() ? 0 : found->second;
}

QString Probe::operands(const Node& user) const {
  return qt(join(user.operands, " ", [&](Value operand) {
    return module().name(operand).empty() ? module().producer(operand).name
                                          : module().name(operand);
  }));
}

QString Probe::type(std::string_view name, size_t result) const {
  return qt(node(name).results.at(result).type.toString());
}

QStringList Probe::origins() const {
  QStringList origins;
  for (const ShapeOrigin& origin : dumpOrigins(module()))
    origins << qt(cat(nameOf(origin.cause), '@', module().node(origin.node).location.line));
  return origins;
}

QStringList Probe::diagnostics() const {
  QStringList messages;
  for (const Diagnostic& diagnostic : module().info().diagnostics)
    messages << qt(diagnostic.message);
  return messages;
}

QString qt(std::string_view text) { return QString::fromUtf8(text); }

QStringList stageNames(const Timeline& timeline) {
  QStringList names;
  for (const StageHeader& header : timeline.headers()) names << qt(header.name);
  return names;
}

QString flawIn(const Probe& probe) {
  const Module& module = probe.module();
  for (const Node* node : module.allNodes()) {
    for (const Value operand : node->operands)
      if (!module.find(operand.node) || operand.index >= module.producer(operand).results.size())
        return qt(cat(describe(*node), " has an operand that does not exist"));
    const bool needsRegion = node->role == Role::Function || node->role == Role::Group;
    if (needsRegion && node->regions.empty()) return qt(cat(describe(*node), " has no region"));
    for (const Region& region : node->regions)
      if (region.blocks.empty()) return qt(cat(describe(*node), " has no block"));
  }
  for (const Span& span : probe.listing->spans())
    if (span.end > probe.listing->text().size() ||
        (span.kind != SpanKind::Unreadable && !module.find(span.node)))
      return qt(cat("the span at ", span.begin, " points nowhere"));
  return {};
}

}  // namespace irscope::test
