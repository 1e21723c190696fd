#include "app/document/document.h"

#include <QDir>

#include <algorithm>

#include "core/compiler/timeline/op_history.h"
#include "core/platform/files.h"
#include "core/session/export.h"
#include "core/session/fix_trials.h"
#include "core/session/open.h"
#include "core/support/error.h"
#include "core/toolchains/toolchain.h"
#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/timeline/rewrite_steps.h"

namespace irscope {
namespace {

/// A compiler writes its log in bursts.
constexpr std::chrono::milliseconds kReloadDelay{300};

/// The stage of `to` that has the same name: a fix or a reload may have moved it.
size_t sameStage(const Timeline& from, size_t stage, const Timeline& to) {
  const auto& headers = to.headers();
  const std::string& name = from.headers()[stage].name;
  if (stage < to.size() && headers[stage].name == name) return stage;
  const auto found = std::ranges::find(headers, name, &StageHeader::name);
  return found == headers.end() ? to.defaultStage() : found - headers.begin();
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
      jobs_(jobs),
      advisor_(jobs),
      opening_(jobs, "Opening"),
      loading_(jobs, "Computing the stage",
               [this](const QString& message) {
                 stayWithWhatIsShown();
                 emit failed(message);
               }),
      compiling_(jobs, "Asking the toolchain"),
      searching_(jobs, "Looking for the next change"),
      fixing_(jobs, "Applying the exact fixes"),
      exporting_(jobs, "Exporting") {
  connect(&selection_, &Selection::placeRequested, this, &Document::goTo);
  connect(&selection_, &Selection::selected, this, [this] {
    anchor_ = selection_.snapshot()->place.at(selection_.node());
    if (loading_.isRunning()) return load(stage_, rewrites_, Arrival::HoldStill);
    if (anchor_.timeline == timeline_) visits_.arriveAt(anchor_);
  });

  connect(&jobs_, &Jobs::fileCut, this, [this] {
    if (!ownCutFiles().empty()) reloadDelay_.start();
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

Document::~Document() {
  // Emptying itself, the stack would tell those who are no longer there.
  history_.blockSignals(true);
}

QString Document::title() const {
  const auto& paths = timeline_->paths();
  if (paths.empty()) return "Pasted text";
  const QString first = QDir(qstr(paths.front())).dirName();
  return paths.size() == 1 ? first : first + qcat(" and ", paths.size() - 1, " more");
}

QString Document::pathBeside(const QString& ending) const {
  if (timeline_->paths().empty()) return "pasted" + ending;
  const QFileInfo file(QDir::cleanPath(qstr(timeline_->paths().front())));
  return file.absoluteDir().filePath(file.completeBaseName() + ending);
}

QString Document::folder() const { return QFileInfo(pathBeside("")).path(); }

TargetPtr Document::chosenTarget() const {
  const TargetPtr& target = timeline_->options().target;
  return target == suggestedTarget_ ? nullptr : target;
}

OpenRequest Document::requestToReopen() const {
  OpenRequest request{.paths = timeline_->paths(),
                      .text = request_->text,
                      .options = timeline_->options(),
                      .suggestTarget = false};
  if (const SnapshotPtr& shown = selection_.snapshot(); shown && shown->place.timeline == timeline_)
    request.position = positionOf(shown->place.at(selection_.node()), base_);
  return request;
}

void Document::open(const Opening& opening) {
  opening_.start(
      [opening](const Progress& progress) { return opening.finish(progress); },
      [this, shared = opening.request()](const Place& start) {
        request_ = shared;
        timeline_ = start.timeline;
        suggestedTarget_ = shared->options.target ? nullptr : timeline_->options().target;
        stage_ = start.stage;
        rewrites_ = start.rewrites;
        base_ = baseAt(*timeline_, shared->position);
        anchor_ = start;
        history_.clear();
        reloadDelay_.stop();
        watchFiles();
        emit opened();
        announceTimeline(start.node == NodeId::None ? Arrival::HoldStill : Arrival::Reveal);
      });
}

void Document::reload() {
  if (!timeline_ || timeline_->paths().empty()) return;
  reloadDelay_.stop();  // A second reload would discard a run that was started after this one.
  watchFiles();
  opening_.start(
      [paths = timeline_->paths(), options = timeline_->options()](const Progress& progress) {
        return openTimeline(paths, options, progress);
      },
      [this](const TimelinePtr& timeline) {
        // The options changed meanwhile, and must not be lost.
        if (timeline->options() != timeline_->options()) return reload();
        const std::vector<std::string> cut = ownCutFiles();
        forgetCuts(cut);
        replaceTimeline(timeline);
        watchFiles();
        if (cut.empty()) return emit succeeded("Reloaded " + title());
        emit failed(qcat(listed(cut),
                         ": it was cut short while it was open, so the model was read again."));
      });
}

void Document::allowOutsideData() {
  OpenRequest request = requestToReopen();
  request.options.allowsOutsideData = true;
  open(std::move(request));
}

/// Again after each change: a file that was replaced is no longer watched.
void Document::watchFiles() {
  const QStringList watched = watcher_.files() + watcher_.directories();
  if (!watched.isEmpty()) watcher_.removePaths(watched);
  for (const std::string& path : filesOf(*timeline_))
    if (pathExists(path)) watcher_.addPath(qstr(path));
}

std::vector<std::string> Document::ownCutFiles() const {
  std::vector<std::string> cut = timeline_ ? cutFiles() : std::vector<std::string>();
  std::erase_if(cut, [&](const std::string& path) {
    return std::ranges::none_of(filesOf(*timeline_),
                                [&](const std::string& own) { return isSameFile(own, path); });
  });
  return cut;
}

void Document::replaceTimeline(TimelinePtr timeline) {
  // Whoever looks at what the partitioner sees wants to see the effect of a fix there too.
  const bool followsDefault = timeline_->can(Can::Run) && stage_ == homeStageOf(*timeline_);
  stage_ = followsDefault ? homeStageOf(*timeline) : sameStage(*timeline_, stage_, *timeline);
  rewrites_.reset();
  // What inference changed is beside the point of a report.
  if (timeline_->options().reports.empty() != timeline->options().reports.empty())
    base_.enabled = timeline->options().reports.empty();
  if (base_.stage) base_.stage = sameStage(*timeline_, *base_.stage, *timeline);
  jobs_.dispose(std::exchange(timeline_, std::move(timeline)));
  announceTimeline(Arrival::HoldStill);
}

void Document::announceTimeline(Arrival arrival) {
  compiling_.cancel();
  searching_.cancel();
  fixing_.cancel();
  visits_ = {};
  emit timelineChanged();
  advisor_.forget();
  load(stage_, rewrites_, arrival);
}

void Document::showStage(size_t stage) { load(stage, std::nullopt, Arrival::HoldStill); }

void Document::revealInStage(size_t stage) { load(stage, std::nullopt, Arrival::Reveal); }

void Document::setDiffBase(const DiffBase& base) {
  base_ = base;
  load(stage_, rewrites_, Arrival::HoldStill);
}

void Document::showRewrites(size_t count) {
  load(stage_, count, count == 0 ? Arrival::HoldStill : Arrival::FocusOnRewrite);
}

void Document::showHit(size_t stage, const Query& query) {
  emit stageRequested(stage_ = stage);
  loading_.start(
      [timeline = timeline_, stage, query](const Progress& progress) {
        const Place place{timeline, stage, timeline->stage(stage, progress)->module};
        return place.at(firstHit(query, place, progress));
      },
      [this](const Place& hit) {
        anchor_ = hit;
        revealInStage(hit.stage);
      });
}

void Document::runToChange(int direction) {
  const Place from = selection_.snapshot()->place.at(selection_.node());
  if (from.timeline != timeline_ || from.node == NodeId::None) return;
  if (from.module->isDump())
    return searching_.start(
        [from, direction](const Progress& progress) {
          return nearestStep(from, direction, progress);
        },
        [this, from, direction](const std::optional<HistoryStep>& step) {
          if (!step)
            return emit succeeded(qcat(direction > 0 ? "No later" : "No earlier", " pass changes ",
                                       describe(from.module->node(from.node)), '.'));
          revealInStage(step->stage);
          emit succeeded(qcat("Stage ", step->stage, ": ", describe(*step), '.'));
        });
  searching_.start([from](const Progress& progress) { return nextChangeOf(from, progress); },
                   [this, from](const std::optional<Place>& change) {
                     if (change) return load(change->stage, change->rewrites, Arrival::Reveal);
                     emit succeeded(qcat("No later rewrite changes ",
                                         describe(from.module->node(from.node)), '.'));
                   });
}

void Document::retrace(int direction) {
  if (canRetrace(direction)) goTo(Place(visits_.go(direction)));
}

void Document::goTo(const Place& place) {
  const SnapshotPtr& shown = selection_.snapshot();
  if (!loading_.isRunning() && shown && shown->place.timeline == place.timeline &&
      shown->place.stage == place.stage && shown->place.rewrites == place.rewrites)
    return selection_.select(shown->module().find(place.node) ? place.node : NodeId::None);
  anchor_ = place;
  load(sameStage(*place.timeline, place.stage, *timeline_),
       place.timeline == timeline_ ? place.rewrites : std::nullopt, Arrival::Reveal);
}

void Document::load(size_t stage, std::optional<size_t> rewrites, Arrival arrival) {
  stage_ = stage;
  rewrites_ = rewrites;
  emit stageRequested(stage_);
  loading_.start(
      [timeline = timeline_, stage, rewrites, arrival, base = base_,
       anchor = anchor_](const Progress& progress) {
        const bool isWithin = rewrites && timeline->can(Can::Step, stage) &&
                              !timeline->stage(stage, progress)->history.rewrites.empty();
        SnapshotPtr snapshot = isWithin ? takeSnapshotWithin(timeline, stage, *rewrites, progress)
                                        : takeSnapshot(timeline, stage, base, progress);
        NodeId node = arrival == Arrival::FocusOnRewrite && isWithin
                          ? NodeId::None
                          : follow(anchor, snapshot->place, progress);
        if (node == NodeId::None && arrival != Arrival::HoldStill) node = focusOfRewrite(*snapshot);
        return std::pair(std::move(snapshot), node);
      },
      [this, arrival](const auto& result) { arrive(result.first, result.second, arrival); });
}

void Document::arrive(const SnapshotPtr& snapshot, NodeId node, Arrival arrival) {
  rewrites_ = snapshot->place.rewrites;
  // Matching by structure is surest between neighbouring stages. An op of a log has its trace.
  const Node* anchored = anchor_.module ? anchor_.module->find(anchor_.node) : nullptr;
  const bool isTraced = anchored && anchored->isOp() && snapshot->header().dump;
  if (node != NodeId::None &&
      (!(timeline_->can(Can::StableIds) || isTraced) || anchor_.timeline != timeline_))
    anchor_ = snapshot->place.at(node);
  visits_.arriveAt(snapshot->place.at(node));
  SnapshotPtr left = selection_.snapshot();
  selection_.show(snapshot, node);
  jobs_.dispose(std::move(left));
  if (arrival != Arrival::HoldStill && node != NodeId::None) {
    const Place anchor = anchor_;
    selection_.select(node);
    // The way back from a kernel leads to the op that the user came from, not to its first.
    if (snapshot->header().level != Level::Graph || isTraced) anchor_ = anchor;
  }
  advisor_.examine(timeline_, reportedStage(*timeline_, stage_));
}

void Document::stayWithWhatIsShown() {
  const SnapshotPtr& shown = selection_.snapshot();
  if (!shown || shown->place.timeline != timeline_) return;
  rewrites_ = shown->place.rewrites;
  emit stageRequested(stage_ = shown->place.stage);
}

void Document::changeOptions(const PipelineOptions& options, const QString& description) {
  compiling_.cancel();
  if (options == timeline_->options()) return;
  const auto apply = [this, options, description] {
    history_.push(new OptionsChange(*this, options, description));
  };
  if (toolchainNamed(options.toolchain.name).isOurs && options.reports.empty()) return apply();
  // Another's compiler takes a while, or fails. Its answer is remembered, so undoing is quick.
  compiling_.start(
      [timeline = timeline_, options](const Progress& progress) {
        return timeline->withOptions(options, progress);
      },
      [apply](const TimelinePtr&) { apply(); });
}

void Document::togglePass(size_t stage) {
  const StageHeader& header = timeline_->headers()[stage];
  if (!header.switchable) return;
  PipelineOptions options = timeline_->options();
  if (options.skipped.erase(header.name) == 0) options.skipped.insert(header.name);
  changeOptions(options, qcat("Switch ", header.name, header.skipped ? " on" : " off"));
}

void Document::setTarget(const TargetPtr& target) {
  PipelineOptions options = timeline_->options();
  options.target = target;
  changeOptions(options, target ? qcat("Target ", target->name) : "Remove the target");
}

void Document::setReports(std::vector<std::string> paths) {
  PipelineOptions options = timeline_->options();
  // A report takes the place of a toolchain that was asked, and is of the model without fixes.
  if (timeline_->observesPlacement()) options = withToolchain(options, {});
  options.fixes.clear();
  options.target = chosenTarget();
  options.reports = std::move(paths);
  changeOptions(options, options.reports.empty() ? "Remove the reports" : "Add a report");
}

void Document::applyExactFixes() {
  fixing_.start(
      [timeline = timeline_](const Progress& progress) {
        return applyFix(withoutReports(*timeline, progress), "exact", progress)->options();
      },
      [this](const PipelineOptions& options) {
        if (options == timeline_->options()) emit succeeded("No exact fix would help.");
        changeOptions(options, "Apply the exact fixes");
      });
}

void Document::exportStage(const Place& stage, const std::string& path,
                           std::optional<int64_t> opset) {
  exporting_.start(
      [stage, path, opset](const Progress& progress) {
        const ExportReport report = irscope::exportStage(
            {.timeline = stage.timeline, .stage = stage.stage, .path = path, .opset = opset},
            progress);
        if (!report.refusal.empty()) fail(path, ": ", report.refusal);
        return qcat("Exported ", stage.timeline->headers()[stage.stage].name, " to ", path,
                    report.model ? cat(", in opset ", report.model->opset) : "",
                    report.check ? "; " + describe(*report.check) : "",
                    report.caveat.empty() ? "" : "; " + report.caveat);
      },
      [this](const QString& message) { emit succeeded(message); });
}

void Document::split(const PipelineOptions& options, SplitRequest request) {
  exporting_.start(
      [open = timeline(), options, request = std::move(request)](const Progress& progress) {
        SplitRequest asked = request;
        asked.timeline = open->withOptions(options, progress);
        const SplitReport report = splitModel(asked, progress);
        if (!report.refusal.empty()) fail(asked.folder, ": ", report.refusal);
        return qcat("Wrote ", report.parts.size(), " parts to ", asked.folder,
                    report.caveats.empty() ? "" : "; ", join(report.caveats, "; "), ". ",
                    report.check);
      },
      [this](const QString& message) { emit succeeded(message); });
}

}  // namespace irscope
