#pragma once

#include <string>
#include <vector>

#include "core/compiler/sources/logs/text/log_line.h"

namespace irscope::dumps {

/// Whole lines of a log: bytes [begin, end).
struct Stretch {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint32_t firstLine = 1;
};

/// Where a function lies in a log, or something that holds functions, or a whole dump.
struct Section {
  /// The last component of its op ("func", "module"), and its name. A whole dump has neither.
  std::string op;
  std::string symbol;
  /// With the aliases around it, if it is all that a pass printed.
  Stretch text;
  /// The line that opens it, and that after its last.
  uint32_t headLine = 1;
  uint32_t endLine = 1;
  uint32_t indent = 0;
  bool isCutOff = false;
  std::vector<Section> children;

  // Set once the dumps of the log are fitted together.
  size_t dump = 0;
  /// Among all sections of the log.
  size_t number = 0;
  Section* holder = nullptr;
  /// What a later dump puts in its place.
  const Section* successor = nullptr;

  /// A function with a body.
  bool isDefinition() const { return op == "func" && endLine > headLine + 1; }
  bool isNamesakeOf(const Section& other) const { return op == other.op && symbol == other.symbol; }
  /// The lines ahead of each child, and those after the last.
  std::vector<Stretch> ownText() const;
};

/// Finds the sections of one dump of MLIR or LLVM IR, line by line.
class Outliner {
 public:
  /// A pass prints one op of MLIR, and what follows that is other output.
  explicit Outliner(bool isOfPass) : isOfPass_(isOfPass) {}

  /// `code` is the line without its log prefix.
  void addMlir(const LogLine& line, std::string_view code);
  void addLlvm(const LogLine& line, std::string_view code);
  /// Whether it is within a function, where only the braces matter.
  bool isInFunction() const { return !open_.empty() && !open_.back().holdsSections; }

  std::vector<Section> finish();
  /// Where the aliases of a pass's dump are defined.
  const std::vector<Stretch>& aliases() const { return aliases_; }

 private:
  struct OpenSection {
    Section section;
    bool holdsSections = false;
    int64_t depth = 1;
  };

  void addOutside(const LogLine& line, std::string_view code);
  bool opensSection(const LogLine& line, std::string_view code);
  void open(const LogLine& line, std::string_view code, std::string_view op,
            std::string_view symbol);
  void close();

  bool isOfPass_;
  std::vector<OpenSection> open_;
  std::vector<Section> closed_;
  std::vector<Stretch> aliases_;
  /// Of braces that belong to no section.
  int64_t looseDepth_ = 0;
  LogLine last_;
};

}  // namespace irscope::dumps
