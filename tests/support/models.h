#pragma once

#include <QString>

#include <functional>

#include "core/compiler/timeline/timeline.h"

namespace irscope::test {

/// A whole model in ONNX's text syntax, with its header.
ModulePtr importOnnxText(const std::string& text);

/// A graph in ONNX's text syntax, such as "(float[2] x) => (y) { y = Relu(x) }".
TimelinePtr modelOfText(const std::string& graph, int opset = 21);

/// An empty name is the default stage.
StagePtr stageNamed(const TimelinePtr& timeline, const std::string& name = {});

/// The message of the `Error` that it throws; empty if it throws none.
QString errorOf(const std::function<void()>& action);

}  // namespace irscope::test
