#include "views/graph/layout/graphviz.h"

#include <QProcess>

#include "core/compiler/support/files.h"
#include "views/common/strings.h"

namespace irscope {
namespace {

constexpr size_t kMaxEdges = 4000;
constexpr qsizetype kCacheBytes = 64 << 20;
/// After so many pieces have failed, the rest of a graph is not worth the wait.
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

  /// Empty if it died or hung, or if the deadline came.
  QByteArray ask(const QByteArray& request, const Progress& progress, QDeadlineTimer deadline) {
    if (deadline.hasExpired()) return {};
    if (process_.state() == QProcess::NotRunning) process_.start();
    if (!process_.waitForStarted()) return {};
    process_.write(request);
    deadline = std::min(deadline, QDeadlineTimer(patience_));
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

Graphviz::Graphviz() : Graphviz(qstr(workerPath("irscope-layout")), std::chrono::seconds(5)) {}

Graphviz::Graphviz(QString program, std::chrono::milliseconds patience)
    : program_(std::move(program)), patience_(patience), replies_(kCacheBytes) {}

std::vector<Graphviz::Answer> Graphviz::arrange(const std::vector<Piece>& pieces,
                                                const Progress& progress, QDeadlineTimer deadline) {
  std::vector<Answer> answers;
  Worker worker(program_, patience_);
  int failures = 0;
  for (const Piece& piece : pieces) {
    progress.report(static_cast<double>(answers.size()) / static_cast<double>(pieces.size()), "");
    Answer& answer = answers.emplace_back();
    const QByteArray request = requestFor(piece);
    std::optional<QByteArray> reply = recall(request);
    if (!reply && failures < kMaxFailures && piece.edges.size() <= kMaxEdges) {
      reply = worker.ask(request, progress, deadline);
      // The piece may not be to blame, so the worker's replacement gets it once more.
      if (reply->isEmpty()) reply = worker.ask(request, progress, deadline);
      answer.isLate = reply->isEmpty() && deadline.hasExpired();
      if (answer.isLate) continue;
      if (reply->isEmpty()) ++failures;
      // A failure too, or every step would wait for the same piece again.
      remember(request, *reply);
    }
    if (reply) answer.geometry = parseReply(*reply, piece);
  }
  return answers;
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
