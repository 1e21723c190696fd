#include "app/document.h"

#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/onnx/export.h"
#include "core/compiler/support/error.h"
#include "core/compiler/support/files.h"
#include "core/compiler/timeline/open.h"
#include "views/common/selection.h"
#include "views/common/strings.h"

namespace irscope {
namespace {

constexpr auto kSuggestedTarget = "vitis-pyxir";
/// A compiler writes its log in bursts.
constexpr std::chrono::milliseconds kReloadDelay{300};

TimelinePtr openRequested(const OpenRequest& request, const Progress& progress) {
  TimelinePtr timeline = request.paths.empty()
                             ? openText(request.text, request.options, progress)
                             : openTimeline(request.paths, request.options, progress);
  const bool isGraph = timeline->isModel() || timeline->format() == Format::Relay;
  if (!request.suggestTarget || request.options.target || !isGraph) return timeline;
  PipelineOptions options = request.options;
  options.target = loadTarget(kSuggestedTarget);
  return timeline->withOptions(std::move(options));
}

/// The stage of `to` that has the same name: a fix or a reload may have moved it.
size_t sameStage(const Timeline& from, size_t stage, const Timeline& to) {
  const auto& headers = to.headers();
  const std::string& name = from.headers()[stage].name;
  if (stage < to.size() && headers[stage].name == name) return stage;
  const auto found = std::ranges::find(headers, name, &StageHeader::name);
  return found == headers.end() ? to.defaultStage() : found - headers.begin();
}

ReportPtr reportOn(Place place, const Progress& progress) {
  const Timeline& timeline = *place.timeline;
  place.module = timeline.stage(place.stage, progress)->module;
  Report report{place, collectFindings(timeline, place.stage, progress)};
  if (const TargetPtr& target = timeline.options().target)
    report.prediction = predictPartitions(*withTypes(place.module), *target);
  return std::make_shared<const Report>(std::move(report));
}

}  // namespace

class Document::OptionsChange : public QUndoCommand {
 public:
  OptionsChange(Document& document, PipelineOptions options, const QString& description)
      : QUndoCommand(description), document_(document), other_(std::move(options)) {}

  void redo() override {
    try {
      TimelinePtr changed = document_.timeline_->withOptions(other_);
      other_ = document_.timeline_->options();
      document_.replaceTimeline(std::move(changed));
    } catch (const Error& error) {
      setObsolete(true);
      emit document_.failed(qstr(error.what()));
    }
  }

  void undo() override { redo(); }

 private:
  Document& document_;
  /// The options that are not in force.
  PipelineOptions other_;
};

Document::Document(Selection& selection, Jobs& jobs)
    : selection_(selection),
      opening_(jobs, "Opening"),
      loading_(jobs, "Computing the stage",
               [this](const QString& message) {
                 const SnapshotPtr& shown = selection_.snapshot();
                 if (shown && shown->place.timeline == timeline_)
                   emit stageRequested(stage_ = shown->place.stage);
                 emit failed(message);
               }),
      reporting_(jobs, "Looking for problems",
                 [this](const QString& message) {
                   const Finding finding{.severity = Severity::Problem,
                                         .headline = message.toStdString(),
                                         .stage = reported_.stage};
                   emit reportChanged(std::make_shared<const Report>(
                       Report{std::exchange(reported_, {}), {finding}}));
                   emit offersChanged({.excuse = message});
                 }),
      offering_(jobs, "Trying fixes",
                [this](const QString& message) { emit offersChanged({.excuse = message}); }),
      exporting_(jobs, "Exporting") {
  connect(&jobs, &Jobs::failed, this, &Document::failed);
  connect(&selection_, &Selection::placeRequested, this, &Document::goTo);
  connect(&selection_, &Selection::selected, this, [this] {
    anchor_ = selection_.snapshot()->place.at(selection_.node());
    if (loading_.isRunning()) loadStage(false);
  });

  reloadDelay_.setSingleShot(true);
  reloadDelay_.setInterval(kReloadDelay);
  connect(&reloadDelay_, &QTimer::timeout, this, [this] {
    if (opening_.isRunning()) return reloadDelay_.start();
    reload();
  });
  for (const auto signal :
       {&QFileSystemWatcher::fileChanged, &QFileSystemWatcher::directoryChanged})
    connect(&watcher_, signal, &reloadDelay_, qOverload<>(&QTimer::start));
}

void Document::open(OpenRequest request) {
  opening_.start(
      [request = std::move(request)](const Progress& progress) {
        TimelinePtr timeline = openRequested(request, progress);
        const size_t stage =
            request.stage.empty() ? timeline->defaultStage() : timeline->findStage(request.stage);
        return Place{std::move(timeline), stage};
      },
      [this](const Place& start) {
        timeline_ = start.timeline;
        stage_ = start.stage;
        base_ = {};
        anchor_ = {};
        history_.clear();
        reloadDelay_.stop();
        watchFiles();
        emit opened();
        announceTimeline();
      });
}

void Document::reload() {
  if (!timeline_ || timeline_->paths().empty()) return;
  watchFiles();
  opening_.start([paths = timeline_->paths(), options = timeline_->options()](
                     const Progress& progress) { return openTimeline(paths, options, progress); },
                 [this](const TimelinePtr& timeline) {
                   replaceTimeline(timeline);
                   emit succeeded("Reloaded.");
                 });
}

/// Again after each change: a file that was replaced is no longer watched.
void Document::watchFiles() {
  const QStringList watched = watcher_.files() + watcher_.directories();
  if (!watched.isEmpty()) watcher_.removePaths(watched);
  for (const std::string& path : timeline_->paths()) watcher_.addPath(qstr(path));
}

void Document::replaceTimeline(TimelinePtr timeline) {
  stage_ = sameStage(*timeline_, stage_, *timeline);
  if (base_.stage) base_.stage = sameStage(*timeline_, *base_.stage, *timeline);
  timeline_ = std::move(timeline);
  announceTimeline();
}

void Document::announceTimeline() {
  reporting_.cancel();
  offering_.cancel();
  emit timelineChanged();
  emit reportChanged(nullptr);
  emit offersChanged({.excuse = "Trying fixes…"});
  loadStage(false);
}

void Document::showStage(size_t stage) {
  stage_ = stage;
  loadStage(false);
}

void Document::setDiffBase(const DiffBase& base) {
  base_ = base;
  loadStage(false);
}

void Document::goTo(const Place& place) {
  const SnapshotPtr& shown = selection_.snapshot();
  if (!loading_.isRunning() && shown && shown->place.timeline == place.timeline &&
      shown->place.stage == place.stage)
    return selection_.select(shown->module().find(place.node) ? place.node : NodeId::None);
  anchor_ = place;
  stage_ = sameStage(*place.timeline, place.stage, *timeline_);
  loadStage(true);
}

void Document::loadStage(bool reveal) {
  emit stageRequested(stage_);
  loading_.start(
      [timeline = timeline_, stage = stage_, base = base_,
       anchor = anchor_](const Progress& progress) {
        SnapshotPtr snapshot = takeSnapshot(timeline, stage, base, progress);
        const NodeId node = follow(anchor, snapshot->place, progress);
        return std::pair(std::move(snapshot), node);
      },
      [this, reveal](const auto& result) {
        const auto& [snapshot, node] = result;
        // A log's nodes are matched by structure, which is surest between neighbouring stages.
        if (node != NodeId::None && (!timeline_->isModel() || anchor_.timeline != timeline_))
          anchor_ = snapshot->place.at(node);
        selection_.show(snapshot, node);
        if (reveal) selection_.select(node);
        makeReport();
      });
}

void Document::makeReport() {
  const size_t stage = timeline_->isModel() ? timeline_->defaultStage() : stage_;
  if (reported_.timeline == timeline_ && reported_.stage == stage) return;
  reported_ = {timeline_, stage};
  reporting_.start(
      [place = reported_](const Progress& progress) { return reportOn(place, progress); },
      [this](const ReportPtr& report) {
        emit reportChanged(report);
        makeOffers(report);
      });
}

void Document::makeOffers(const ReportPtr& report) {
  offering_.start([report](const Progress& progress) { return collectOffers(*report, progress); },
                  [this](const Offers& offers) { emit offersChanged(offers); });
}

void Document::changeOptions(const PipelineOptions& options, const QString& description) {
  if (options != timeline_->options())
    history_.push(new OptionsChange(*this, options, description));
}

void Document::togglePass(size_t stage) {
  const StageHeader& header = timeline_->headers()[stage];
  PipelineOptions options = timeline_->options();
  if (options.skipped.erase(header.name) == 0) options.skipped.insert(header.name);
  changeOptions(options, qcat("Switch ", header.name, header.skipped ? " on" : " off"));
}

void Document::setTarget(const TargetPtr& target) {
  PipelineOptions options = timeline_->options();
  options.target = target;
  changeOptions(options, target ? qcat("Target ", target->name) : "Remove the target");
}

void Document::applyFix(const Fix& fix) { changeOptions(fix.options, qstr(fix.title)); }

void Document::exportOnnx(const std::string& path) {
  exporting_.start(
      [timeline = timeline_, index = stage_, path](const Progress& progress) {
        for (const std::string& source : timeline->paths())
          if (isSameFile(source, path)) fail(path, ": this is the open model; choose another name");
        const StagePtr stage = timeline->stage(index, progress);
        const std::string& name = timeline->headers()[index].name;
        if (stage->failed) fail("cannot export ", name, ", which failed: ", stage->error);
        const std::string bytes = irscope::exportOnnx(stage->module);
        progress.throwIfCancelled();
        writeFileAtomically(path, bytes);
        return qcat("Exported ", name, " to ", path);
      },
      [this](const QString& message) { emit succeeded(message); });
}

}  // namespace irscope
