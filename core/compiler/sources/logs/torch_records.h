#pragma once

#include <map>

#include "core/compiler/sources/logs/log_index.h"
#include "core/compiler/sources/logs/text/landmarks.h"

namespace irscope::dumps {

/// Splits the output of `TORCH_LOGS`. A graph, a round of fusion and a file of output code are each
/// a dump. Graph breaks, guards and reasons for not fusing are remarks on them.
class TorchRecords {
 public:
  /// False for a line that is no such record.
  bool takes(const LogLine& line);
  std::vector<DumpEntry> finish();

 private:
  struct Pending {
    std::string compilation;
    Remark remark;
  };

  void addToDump(const LogLine& line, const TorchRecord& record);
  void addFusion(const LogLine& line, std::string_view text);
  void addBreak(const LogLine& line, const TorchRecord& record);
  void addGuard(const LogLine& line, const TorchRecord& record);
  Remark& begin(const LogLine& line, const TorchRecord& record, Remark::Level level,
                std::string message);

  std::vector<DumpEntry> entries_;
  /// Those that are for the first graph of a compilation, which may be yet to come.
  std::vector<Pending> pending_;
  /// Of the latest round of fusion: the ops of the graph that each of the scheduler's stands for.
  std::map<std::string, std::vector<std::string>, std::less<>> origins_;
  /// Whether the latest dump, and the latest pending remark, may go on.
  bool isInDump_ = false;
  bool awaitsReason_ = false;
};

}  // namespace irscope::dumps
