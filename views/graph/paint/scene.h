#pragma once

#include "views/graph/paint/legend.h"
#include "views/graph/paint/overview.h"

namespace irscope {

/// A diagram that is ready to paint. Making it takes a look at every box, so a job does that.
struct Scene {
  Scene(DiagramPtr shown, const Interest& interest, const Theme& colours, const Progress& progress)
      : diagram(std::move(shown)),
        theme(colours),
        emphasis(emphasize(*diagram, interest, progress)),
        overview(picture()),
        legend(picture()) {}

  Picture picture() const { return {*diagram, emphasis, theme, emphasis.interest.selected}; }

  DiagramPtr diagram;
  const Theme& theme;
  Emphasis emphasis;
  Overview overview;
  Legend legend;
};

using ScenePtr = std::shared_ptr<const Scene>;

}  // namespace irscope
