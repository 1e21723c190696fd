#pragma once

#include <QString>
#include <QStringList>

#include "core/session/open.h"
#include "core/support/text.h"

namespace irscope::test {

/// A file of samples/dumps, and of tests/fixtures/dumps.
std::string sampleDump(const std::string& name);
std::string fixtureDump(const std::string& name);
/// The text of all of both, and of PyTorch's small dumps.
std::vector<std::pair<QString, std::string>> ownDumps();

/// One stage, with its nodes at hand by name. Where several share a name, the first counts.
struct Probe {
  Probe(const TimelinePtr& timeline, size_t index);
  /// The last stage of a text.
  explicit Probe(const std::string& text, int64_t index = -1);

  const Module& module() const { return *stage->module; }
  /// Throws if there is none.
  const Node& node(std::string_view name) const;
  const Node& firstOp(std::string_view op) const;
  int64_t count(const std::string& op) const;

  /// The names of the results that a node uses, with spaces between.
  QString operands(const Node& user) const;
  QString operands(std::string_view name) const { return operands(node(name)); }
  QString type(std::string_view name, size_t result = 0) const;
  /// "cause@line" for each origin.
  QStringList origins() const;
  QStringList diagnostics() const;

  StagePtr stage;
  ListingPtr listing;
};

QString qt(std::string_view text);
QStringList stageNames(const Timeline& timeline);

/// The first thing that is wrong with a stage's structure, which holds however bad its text: an
/// operand that does not exist, a region without a block, a span beyond the text. Else empty.
QString flawIn(const Probe& probe);

}  // namespace irscope::test
