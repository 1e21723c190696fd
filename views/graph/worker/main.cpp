// irscope-layout: asks Graphviz's `dot` for the geometry of the graphs on its standard input.
//
//   request:  NODES EDGES, then for each node WIDTH HEIGHT PIN, then for each edge FROM TO WEIGHT
//   reply:    one line: for each node X Y, then for each edge COUNT and as many X Y
//
// PIN is 0, or 1 for the top row, or 2 for the bottom row. Units are points, and y grows downwards.

#include <graphviz/gvc.h>

#include <array>
#include <iostream>
#include <string>
#include <vector>

// NOLINTNEXTLINE(readability-identifier-naming): Graphviz's name
extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library;

namespace {

constexpr double kPointsPerInch = 72;

void set(void* object, const char* name, const std::string& value) {
  agsafeset(object, const_cast<char*>(name), value.c_str(), "");
}

std::string inches(double points) { return std::to_string(points / kPointsPerInch); }

Agraph_t* pinnedRow(Agraph_t* graph, int pin) {
  std::string name = pin == 1 ? "source" : "sink";
  Agraph_t* row = agsubg(graph, name.data(), 1);
  set(row, "rank", name);
  return row;
}

Agnode_t* readNode(Agraph_t* graph) {
  double width = 0;
  double height = 0;
  int pin = 0;
  std::cin >> width >> height >> pin;
  Agnode_t* node = agnode(graph, std::to_string(agnnodes(graph)).data(), 1);
  set(node, "shape", "box");
  set(node, "label", "");
  set(node, "fixedsize", "true");
  set(node, "width", inches(width));
  set(node, "height", inches(height));
  if (pin != 0) agsubnode(pinnedRow(graph, pin), node, 1);
  return node;
}

Agedge_t* readEdge(Agraph_t* graph, const std::vector<Agnode_t*>& nodes) {
  size_t from = 0;
  size_t to = 0;
  std::string weight;
  std::cin >> from >> to >> weight;
  Agedge_t* edge = agedge(graph, nodes.at(from), nodes.at(to), nullptr, 1);
  set(edge, "weight", weight);
  set(edge, "dir", "none");
  set(edge, "tailport", "s");
  return edge;
}

void write(pointf point) { std::cout << point.x << ' ' << -point.y << ' '; }

void write(Agedge_t* edge) {
  const splines* curves = ED_spl(edge);
  const size_t count = curves && curves->size > 0 ? curves->list[0].size : 0;
  std::cout << count << ' ';
  for (size_t index = 0; index < count; ++index) write(curves->list[0].list[index]);
}

bool serve(GVC_t* context, size_t nodeCount, size_t edgeCount) {
  Agraph_t* graph = agopen(nullptr, Agdirected, nullptr);
  set(graph, "nodesep", inches(20));
  set(graph, "ranksep", inches(42));
  // Unbounded, these two steps take seconds on a tangled piece, for little gain.
  set(graph, "nslimit", "8");
  set(graph, "mclimit", "0.5");

  std::vector<Agnode_t*> nodes(nodeCount);
  for (Agnode_t*& node : nodes) node = readNode(graph);
  std::vector<Agedge_t*> edges(edgeCount);
  for (Agedge_t*& edge : edges) edge = readEdge(graph, nodes);
  if (!std::cin || gvLayout(context, graph, "dot") != 0) return false;

  for (Agnode_t* node : nodes) write(ND_coord(node));
  for (Agedge_t* edge : edges) write(edge);
  std::cout << '\n' << std::flush;
  gvFreeLayout(context, graph);
  agclose(graph);
  return true;
}

}  // namespace

int main() {
  // Linked in, so that no plugin is looked for in the folder where Graphviz was installed.
  const std::array<lt_symlist_t, 2> plugins{
      {{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library}, {}}};
  GVC_t* context = gvContextPlugins(plugins.data(), 0);
  size_t nodes = 0;
  size_t edges = 0;
  while (std::cin >> nodes >> edges)
    if (!serve(context, nodes, edges)) return 1;
  return 0;
}
