#include "views/graph/layout/graphviz.h"

#include <algorithm>
#include <numeric>

#include "core/platform/installation.h"
#include "core/platform/process.h"
#include "core/support/error.h"
#include "views/common/strings.h"

namespace irscope {
namespace {

constexpr size_t kMaxEdges = 4000;
constexpr qsizetype kCacheBytes = 64 << 20;
/// After so many pieces have failed, the rest of a graph is not worth the wait.
constexpr int kMaxFailures = 2;

/// For each edge, whether it is the last of the longest way to its target. Keeping those straight
/// keeps the main chain from drifting sideways with every weight and shortcut that joins it.
std::vector<bool> spineOf(const Piece& piece) {
  const std::vector<int> ranks = rankNodes(piece.nodes.size(), piece.edges);
  std::vector<uint32_t> order(piece.edges.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](uint32_t edge) { return ranks[piece.edges[edge].from]; });

  std::vector<size_t> depths;
  depths.reserve(piece.nodes.size());
  for (const Piece::Node& node : piece.nodes)
    depths.push_back(node.pin == Piece::Pin::Top ? piece.nodes.size() : 0);
  std::vector<std::vector<uint32_t>> deepest(piece.nodes.size());
  for (const uint32_t edge : order) {
    const auto [from, to] = piece.edges[edge];
    if (ranks[from] >= ranks[to] || depths[from] + 1 < depths[to]) continue;
    if (std::exchange(depths[to], depths[from] + 1) <= depths[from]) deepest[to].clear();
    deepest[to].push_back(edge);
  }
  // Branches that are equally long stay level.
  std::vector<bool> isSpine(piece.edges.size());
  for (const std::vector<uint32_t>& edges : deepest)
    for (const uint32_t edge : edges) isSpine[edge] = true;
  return isSpine;
}

/// The protocol is described in worker/main.cpp.
QByteArray requestFor(const Piece& piece) {
  std::string text = cat(piece.nodes.size(), ' ', piece.edges.size(), '\n');
  for (const Piece::Node& node : piece.nodes)
    text += cat(node.size.width(), ' ', node.size.height(), ' ', static_cast<int>(node.pin), '\n');
  const std::vector<bool> isSpine = spineOf(piece);
  for (size_t edge = 0; edge < piece.edges.size(); ++edge)
    text += cat(piece.edges[edge].from, ' ', piece.edges[edge].to, isSpine[edge] ? " 6\n" : " 1\n");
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
class LayoutWorker {
 public:
  LayoutWorker(const QString& program, std::chrono::milliseconds patience)
      : program_(program.toStdString()), patience_(patience) {}

  /// Empty if it died or hung, or if the deadline came.
  QByteArray ask(const QByteArray& request, const Progress& progress, QDeadlineTimer deadline) {
    if (deadline.hasExpired()) return {};
    try {
      if (!process_) process_.emplace(std::vector{program_}, Process::Output::Socket);
    } catch (const Error&) {
      return {};
    }
    const auto limit = std::min(deadline, QDeadlineTimer(patience_)).remainingTimeAsDuration();
    const std::string line = process_->askForLine(std::string_view(request.data(), request.size()),
                                                  Process::Clock::now() + limit, progress);
    if (line.empty()) process_.reset();
    return QByteArray::fromStdString(line);
  }

 private:
  std::string program_;
  std::chrono::milliseconds patience_;
  std::optional<Process> process_;
};

}  // namespace

Graphviz::Graphviz() : Graphviz(qstr(workerPath("irscope-layout")), std::chrono::seconds(5)) {}

Graphviz::Graphviz(QString program, std::chrono::milliseconds patience)
    : program_(std::move(program)), patience_(patience), replies_(kCacheBytes) {}

std::vector<Graphviz::Answer> Graphviz::arrange(const std::vector<Piece>& pieces,
                                                const Progress& progress, QDeadlineTimer deadline) {
  std::vector<Answer> answers;
  LayoutWorker worker(program_, patience_);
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
