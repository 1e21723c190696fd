#pragma once

#include <QByteArray>
#include <QCache>
#include <QDeadlineTimer>
#include <QString>

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>

#include "core/support/progress.h"
#include "views/graph/layout/piece.h"

namespace irscope {

/// Gets the geometry of pieces from Graphviz, in a worker process, and remembers it. Any thread may
/// call.
class Graphviz {
 public:
  /// With the installed worker.
  Graphviz();
  /// A worker that takes longer than `patience` over one piece is killed, and replaced.
  Graphviz(QString program, std::chrono::milliseconds patience);

  struct Answer {
    /// Empty for a piece that is too big, or over which two workers died or hung.
    std::optional<PieceGeometry> geometry;
    /// Or else the deadline came first.
    bool isLate = false;
  };

  std::vector<Answer> arrange(const std::vector<Piece>& pieces, const Progress& progress,
                              QDeadlineTimer deadline);

 private:
  std::optional<QByteArray> recall(const QByteArray& request);
  void remember(const QByteArray& request, const QByteArray& reply);

  QString program_;
  std::chrono::milliseconds patience_;
  std::mutex mutex_;
  QCache<QByteArray, QByteArray> replies_;
};

}  // namespace irscope
