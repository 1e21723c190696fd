#include "tests/views/stage_rig.h"

#include <QApplication>
#include <QTest>

#include "core/compiler/ir/lookup.h"
#include "core/session/open.h"
#include "core/support/error.h"
#include "tests/support/paths.h"

namespace irscope::test {

void StageRig::open(const std::string& path, PipelineOptions options) {
  timeline = openTimeline({path.starts_with('/') ? path : sourcePath(path)}, std::move(options));
  show(cat(timeline->defaultStage()));
}

void StageRig::paste(const std::string& text) {
  timeline = openText(text, {});
  show("0");
}

void StageRig::show(const std::string& stage) {
  show(takeSnapshot(timeline, timeline->findStage(stage), {}, Progress::none()));
}

void StageRig::show(const SnapshotPtr& snapshot) {
  const SnapshotPtr& before = selection.snapshot();
  selection.show(snapshot, before ? follow(before->place.at(selection.node()), snapshot->place,
                                           Progress::none())
                                  : NodeId::None);
  settle();
}

void StageRig::select(const std::string& name) {
  selection.select(node(name));
  settle();
}

NodeId StageRig::node(const std::string& name) const {
  const NodeId found = findNode(selection.snapshot()->module(), name);
  if (found == NodeId::None) fail("no node is named ", name);
  return found;
}

std::string StageRig::selectedName() const {
  const Node* selected = selection.snapshot()->module().find(selection.node());
  return selected ? selected->name : "";
}

void StageRig::activate(QWidget& view, QSize size) {
  view.resize(size);
  view.show();
  if (!QTest::qWaitForWindowActive(&view)) fail("the view did not open");
  view.setFocus();
}

void StageRig::press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
  QTest::keyClick(QApplication::focusWidget(), key, modifiers);
  settle();
}

void StageRig::type(const QString& text) {
  QTest::keyClicks(QApplication::focusWidget(), text);
  settle();
}

void StageRig::click(QWidget* widget, QPointF point, Qt::KeyboardModifiers modifiers) {
  if (!widget->rect().contains(point.toPoint())) fail("the target is out of sight");
  QTest::mouseClick(widget, Qt::LeftButton, modifiers, point.toPoint());
  settle();
}

void StageRig::settle() {
  QCoreApplication::processEvents();
  while (!jobs.isIdle()) QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
  QCoreApplication::processEvents();
}

}  // namespace irscope::test
