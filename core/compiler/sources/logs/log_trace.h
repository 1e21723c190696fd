#pragma once

#include "core/compiler/sources/logs/dump_log.h"

namespace irscope::dumps {

/// Follows an op from dump to dump. It parses only the functions that hold the op, and those only
/// where their text has changed.
class LogTrace final : public OpTrace {
 public:
  /// `module` is the IR of `stage`.
  LogTrace(DumpLog& log, size_t stage, const Module& module, NodeId op);

  NodeId nodeIn(size_t stage, const Module& module, const Progress& progress) override;
  std::optional<HistoryStep> stepAt(size_t stage, const Progress& progress) override;
  /// `None` unless the trace has got that far.
  NodeId knownNodeIn(size_t stage, const Module& module);

 private:
  /// An op, told so that it is found again in a later printing of the same function.
  struct Mark {
    /// From the head of its piece.
    uint32_t line = 0;
    /// Among the ops of that line.
    uint32_t nth = 0;
    TracedOp op;
  };
  struct Holding {
    const Section* piece = nullptr;
    std::shared_ptr<const std::vector<Mark>> marks;
  };
  struct State {
    /// The first mark of the first is the most telling.
    std::vector<Holding> holdings;
    /// Once the trail has ended: the function in which it did.
    std::string lastFunction;
  };
  struct Move {
    State state;
    std::optional<HistoryStep::Effect> effect;
    KnownBy knownBy = KnownBy::Structure;
  };
  struct Parsed;
  class Step;

  void reach(size_t stage, const Progress& progress);
  void goBack(const Progress& progress);
  std::shared_ptr<const Parsed> parse(const Pieces& pieces, const Progress& progress);

  DumpLog& log_;
  Sought sought_;
  std::mutex mutex_;
  /// By stage. A move is from the stage that it was made from.
  std::vector<std::optional<Move>> moves_;
  /// The earliest stage that the op is known in, and whether it is known to be the first.
  size_t earliest_;
  bool hasBeginning_ = false;
  /// The latest first.
  std::list<std::shared_ptr<const Parsed>> parsed_;
};

}  // namespace irscope::dumps
