#pragma once

#include <functional>
#include <string>
#include <vector>

class QWidget;

namespace irscope {

struct Pins;
struct Snapshot;

/// The symbolic dimensions of a model's inputs, those that are pinned included.
std::vector<std::string> pinnableSymbols(const Snapshot& snapshot);

/// Asks for a size for each of them, and returns at once.
void askForPins(QWidget* parent, const Snapshot& snapshot,
                const std::function<void(const Pins&)>& onAccepted);

}  // namespace irscope
