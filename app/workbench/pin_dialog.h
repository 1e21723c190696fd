#pragma once

#include <functional>
#include <string>
#include <vector>

class QWidget;

namespace irscope {

struct Pins;
class Timeline;

/// The symbolic dimensions of a model's inputs, those that are pinned included.
std::vector<std::string> pinnableSymbols(const Timeline& timeline);

/// Asks for a size for each of them, and returns at once.
void askForPins(QWidget* parent, const Timeline& timeline,
                const std::function<void(const Pins&)>& onAccepted);

}  // namespace irscope
