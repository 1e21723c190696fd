#include "views/graph/layout/graphviz.h"

#include <QDeadlineTimer>
#include <QProcess>

#include "core/compiler/support/files.h"
#include "views/common/strings.h"

namespace irscope {
namespace {

constexpr size_t kMaxEdges = 4000;
constexpr qsizetype kCacheBytes = 64 << 20;
/// After so many, the rest of a graph is not worth the wait.
constexpr int kMaxFailures = 2;

/// The protocol is described in worker/main.cpp.
QByteArray requestFor(const Piece& piece) {
  std::string text = cat(piece.nodes.size(), ' ', piece.edges.size(), '\n');
  for (const Piece::Node& node : piece.nodes)
    text += cat(node.size.width(), ' ', node.size.height(), ' ', static_cast<int>(node.pin), '\n');
  for (const Edge edge : piece.edges) text += cat(edge.from, ' ', edge.to, '\n');
  return QByteArray::fromStdString(text);
}

std::optional<PieceGeometry> parseReply(const QByteArray& reply, const Piece& piece) {
  const QList<QByteArray> words = reply.trimmed().split(' ');
  qsizetype next = 0;
  bool valid = true;
  const auto number = [&] { return valid ? words.value(next++).toDouble(&valid) : 0.0; };
  const auto point = [&] { return QPointF{number(), number()}; };

  PieceGeometry geometry{.centres = std::vector<QPointF>(piece.nodes.size())};
  for (QPointF& centre : geometry.centres) centre = point();
  for (const Edge edge : piece.edges) {
    QPolygonF curve;
    for (const double count = number(); valid && static_cast<double>(curve.size()) < count;)
      curve << point();
    // Graphviz sometimes finds no route for an edge.
    const bool routed = curve.size() >= 4 && curve.size() % 3 == 1;
    geometry.curves.push_back(routed ? curve : directCurve(piece, geometry, edge));
  }
  if (!valid) return std::nullopt;
  return geometry;
}

/// A process that starts when it is first needed, and again after a failure.
class Worker {
 public:
  Worker(const QString& program, std::chrono::milliseconds patience) : patience_(patience) {
    process_.setProgram(program);
    process_.setStandardErrorFile(QProcess::nullDevice());
  }
  ~Worker() { stop(); }

  /// Empty if it died or hung.
  QByteArray ask(const QByteArray& request, const Progress& progress) {
    if (process_.state() == QProcess::NotRunning) process_.start();
    if (!process_.waitForStarted()) return {};
    process_.write(request);
    const QDeadlineTimer deadline(patience_);
    while (!process_.canReadLine()) {
      progress.throwIfCancelled();
      if (process_.state() == QProcess::NotRunning || deadline.hasExpired()) {
        stop();
        return {};
      }
      process_.waitForReadyRead(20);
    }
    return process_.readLine();
  }

 private:
  void stop() {
    process_.kill();
    process_.waitForFinished();
  }

  QProcess process_;
  std::chrono::milliseconds patience_;
};

}  // namespace

Graphviz::Graphviz() : Graphviz(qstr(workerPath("irscope-layout")), std::chrono::seconds(6)) {}

Graphviz::Graphviz(QString program, std::chrono::milliseconds patience)
    : program_(std::move(program)), patience_(patience), replies_(kCacheBytes) {}

std::vector<std::optional<PieceGeometry>> Graphviz::arrange(const std::vector<Piece>& pieces,
                                                            const Progress& progress) {
  std::vector<std::optional<PieceGeometry>> geometries;
  Worker worker(program_, patience_);
  int failures = 0;
  for (const Piece& piece : pieces) {
    progress.report(static_cast<double>(geometries.size()) / static_cast<double>(pieces.size()),
                    "");
    const QByteArray request = requestFor(piece);
    std::optional<QByteArray> reply = recall(request);
    if (!reply && failures < kMaxFailures && piece.edges.size() <= kMaxEdges) {
      reply = worker.ask(request, progress);
      if (reply->isEmpty()) ++failures;
      // A failure too, or every step would wait for the same piece again.
      remember(request, *reply);
    }
    geometries.push_back(reply ? parseReply(*reply, piece) : std::nullopt);
  }
  return geometries;
}

std::optional<QByteArray> Graphviz::recall(const QByteArray& request) {
  const std::lock_guard lock(mutex_);
  const QByteArray* reply = replies_.object(request);
  return reply ? std::optional(*reply) : std::nullopt;
}

void Graphviz::remember(const QByteArray& request, const QByteArray& reply) {
  const std::lock_guard lock(mutex_);
  replies_.insert(request, new QByteArray(reply), request.size() + reply.size());
}

}  // namespace irscope
