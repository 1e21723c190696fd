#pragma once

#include "views/graph/paint/drawing.h"

namespace irscope {

/// The bytes of a file with that name: .svg, .png, .dot or .html. Throws an `Error` for any other.
/// It needs a `QGuiApplication` for its fonts, but any thread may call.
std::string exportGraph(const DrawingOrder& order, Graphviz& graphviz, const std::string& path,
                        const Progress& progress);

/// With `linksToText`, each box is a link to the element "nID" of its node.
QByteArray svgOf(const Scene& scene, bool linksToText);
/// Twice the natural size, or as large as an image may be.
QByteArray pngOf(const Scene& scene);
/// Of a diagram that is not arranged, which has its names whole and its long links uncut.
QByteArray dotOf(const Diagram& diagram);
/// One page with no scripts and no outside files: the findings, the graph and the text.
QByteArray pageOf(const Scene& scene, const Progress& progress);

/// Safe as the text or an attribute of XML and HTML.
QString escapedMarkup(const QString& text);

}  // namespace irscope
