#pragma once

#include <string>
#include <vector>

#include "core/compiler/ir/ids.h"

namespace irscope {

/// Something that a compiler says in its log, beside the IR.
struct Remark {
  enum class Level : uint8_t { Error, Warning, Note };

  Level level = Level::Note;
  std::string message;
  /// In the compiler's input, "model.mlir:3:8"; empty if it names none.
  std::string location;
  std::vector<std::string> notes;
  /// Of the log.
  uint32_t line = 0;
  /// The op that it is about, as far as it says: the op's text, or the names of several.
  std::string operation;
  std::vector<std::string> names;

  /// Set by `Timeline::remarks`. There may be an `op` although no node can be told to be it.
  std::string op;
  std::vector<NodeId> nodes;
};

/// Why a compilation ended early.
struct LogFailure {
  /// The innermost pass that failed. If the log does not name one, the last dump ahead of the
  /// error.
  size_t stage = 0;
  bool namesPass = false;
  /// Its message is empty if the log gives none.
  Remark error;
};

}  // namespace irscope
