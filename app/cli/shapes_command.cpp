#include "app/cli/command.h"
#include "app/cli/json.h"
#include "app/cli/table.h"
#include "core/compiler/analysis/inference.h"
#include "core/compiler/analysis/origins.h"
#include "core/compiler/ir/lookup.h"
#include "core/session/fixes.h"
#include "core/session/sizes.h"
#include "core/support/text.h"

namespace irscope::cli {
namespace {

Json dimsOf(const Type& type) {
  if (!type.dims) return nullptr;
  Json dims = Json::array();
  for (const Dim dim : *type.dims)
    dims.push_back(dim.isStatic() ? Json(dim.value()) : Json(asArithmetic(dim)));
  return dims;
}

Json valuesOf(const Module& module) {
  // Sorted by name, as an ordered object searches its keys one by one on each insertion.
  std::map<std::string, Json> values;
  const auto add = [&](const std::string& name, const Type& type) {
    if (!name.empty() && type.kind == TypeKind::Tensor) values.try_emplace(name, dimsOf(type));
  };
  for (const Node* node : nodesFromEntryOn(module)) {
    for (const Result& result : node->results) add(result.name, result.type);
    if (node->role != Role::Terminator || module.isDump()) continue;
    const std::vector<std::string> outputs = node->attributes.texts("names");
    for (size_t i = 0; i < outputs.size(); ++i) add(outputs[i], module.type(node->operands[i]));
  }
  return Json::object_t(values.begin(), values.end());
}

Json toJson(const Module& module, const ShapeReport& report, const OpCounts& counts) {
  Json origins = Json::array();
  for (const ShapeOrigin& origin : report.origins) {
    const Node& node = module.node(origin.node);
    origins.push_back(
        {{"node", node.name},
         {"op", node.op},
         {"line", node.location.line > 0 ? Json(node.location.line) : Json()},
         {"cause", nameOf(origin.cause)},
         {"affects", origin.affectedOps},
         {"explanation",
          origin.remedy.empty() ? origin.explanation : origin.explanation + ' ' + origin.remedy}});
    origins.back().update(authorshipOf(node.authorship));
  }
  Json faults = Json::array();
  for (const auto* list : {&module.info().invalidNodes, &module.info().staleTypes})
    for (const Diagnostic& fault : *list)
      faults.push_back({{"node", module.node(fault.node).name}, {"message", fault.message}});
  return {{"dynamic_ops", counts.dynamic},
          {"origins", origins},
          {"faults", faults},
          {"values", valuesOf(module)}};
}

void addSizes(Json& json, const SizeReport& sizes) {
  const auto identifiers = identifiersOf(sizes);
  const auto entryFor = [&](NodeId id, const std::string& explanation) {
    const Node& node = sizes.module->node(id);
    Json entry{{"node", node.name}, {"op", node.op}, {"explanation", explanation}};
    entry.update(authorshipOf(node.authorship));
    return entry;
  };
  for (const char* key : {"constraints", "hazards", "unchecked"}) json[key] = Json::array();
  for (const Constraint& constraint : sizes.constraints) {
    Json entry = entryFor(constraint.node, explain(constraint));
    entry["condition"] = constraint.condition.toString(
        [&](const std::string& symbol) { return identifiers.at(symbol); });
    json["constraints"].push_back(std::move(entry));
  }
  for (const Diagnostic& hazard : sizes.hazards)
    json["hazards"].push_back(entryFor(hazard.node, hazard.message));
  for (const Diagnostic& gap : sizes.unchecked)
    json["unchecked"].push_back(entryFor(gap.node, gap.message));
  json["constraints_exact"] = sizes.module && sizes.unchecked.empty();
  json["symbols"] = Json::object();
  for (const auto& [symbol, identifier] : identifiers) json["symbols"][identifier] = symbol;
}

void printSizes(const SizeReport& sizes, const Timeline& timeline) {
  constexpr size_t kMostGaps = 3;
  if (!sizes.constraints.empty()) std::cout << "\nIt runs only if:\n";
  for (const Requirement& requirement : requirementsOf(sizes)) {
    std::cout << "  " << oneLine(requirement.summary.toString()) << '\n';
    for (std::set<std::string> said; const Constraint* part : requirement.parts)
      if (said.insert(part->reason).second) std::cout << "      " << oneLine(part->reason) << ".\n";
  }
  for (const Diagnostic& hazard : sizes.hazards)
    std::cout << '\n' << oneLine(hazard.message) << '\n';
  if (!sizes.unchecked.empty()) std::cout << "\nIts sizes may have to meet further conditions:\n";
  for (size_t i = 0; i < std::min(sizes.unchecked.size(), kMostGaps); ++i)
    std::cout << "  " << oneLine(sizes.unchecked[i].message) << '\n';
  if (sizes.unchecked.size() > kMostGaps)
    std::cout << "  --json lists " << sizes.unchecked.size() - kMostGaps << " more.\n";
  for (const Fix& fix : proposeSizeFixes(timeline))
    std::cout << "\n--fix " << fix.id << ": " << fix.title << ". " << fix.description << '\n';
}

bool showsTypes(const Module& module) {
  return std::ranges::any_of(module.allNodes(), [](const Node* node) {
    return node->isOp() && std::ranges::any_of(node->results, &Type::isTyped, &Result::type);
  });
}

void printReport(const Module& module, const ShapeReport& report, const OpCounts& counts) {
  if (module.isDump() && counts.ops > 0 && !showsTypes(module))
    std::cout << "No op of this dump shows its type, so any of them may be dynamic.\n";
  else
    std::cout << counts.dynamic << " of " << counted(counts.ops, "op")
              << (counts.dynamic == 1 ? " is" : " are") << " dynamic; " << counts.unknown
              << (counts.unknown == 1 ? " has" : " have") << " a `?`.\n";
  for (const auto* list : {&module.info().invalidNodes, &module.info().staleTypes})
    for (const Diagnostic& fault : *list) std::cout << "Fault: " << fault.message << '\n';
  if (report.origins.empty()) return;

  Table table({"origin", "op", "line", "cause", ">affects"});
  std::vector<const ShapeOrigin*> explained;
  for (const ShapeOrigin& origin : report.origins) {
    const Node& node = module.node(origin.node);
    const SourceLine* source = node.authorship ? node.authorship->source() : nullptr;
    const std::string line = node.location.line > 0 ? cat(node.location.line) : "-";
    table.add({labelOf(node), node.op, source ? source->place() : line,
               std::string(nameOf(origin.cause)), cat(origin.affectedOps)});
    const auto isAlike = [&](const ShapeOrigin* other) {
      return other->cause == origin.cause && module.node(other->node).op == node.op;
    };
    if (std::ranges::none_of(explained, isAlike)) explained.push_back(&origin);
  }
  std::cout << '\n';
  table.print();
  for (const ShapeOrigin* origin : explained)
    std::cout << '\n'
              << origin->explanation << (origin->remedy.empty() ? "" : "\n") << origin->remedy
              << '\n';
}

class ShapesCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("--fix", fixIds_, "Apply a fix by its id first");
    flags.add("--max-dynamic", maxDynamic_, 0, "Exit with 1 if more ops than this are dynamic");
  }

  Exit run(const Request& request) override {
    const TimelinePtr timeline = request.open(fixIds_);
    const size_t stage = std::min(request.stageIn(*timeline), timeline->lastGraphStage());
    const ModulePtr module = withTypes(requireStage(*timeline, stage)->module);
    const ShapeReport report = findOrigins(*module);
    const OpCounts counts = countOps(*module);
    const SizeReport sizes = reportSizes(*timeline);
    if (request.json) {
      Json json = toJson(*module, report, counts);
      addSizes(json, sizes);
      json["fixes"] = Json::array();
      for (const Fix& fix : proposeSizeFixes(*timeline))
        json["fixes"].push_back(
            {{"id", fix.id}, {"title", fix.title}, {"description", fix.description}});
      json["toolchain"] = toolchainOf(*timeline);
      printJson(json);
    }
    if (request.text) {
      printReport(*module, report, counts);
      printSizes(sizes, *timeline);
      if (const OutsideCompiler* compiler = timeline->outsideCompiler())
        std::cout << cat("\nAt ", timeline->headers()[stage].name, " of ",
                         compiler->titleAndVersion(), ".\n");
    }
    if (maxDynamic_ && module->isDump() && !showsTypes(*module)) {
      std::cerr << "irscope: --max-dynamic cannot be checked: no op of this dump shows its type\n";
      return Exit::Finding;
    }
    return passesGate("--max-dynamic", maxDynamic_, counts.dynamic) ? Exit::Fine : Exit::Finding;
  }

 private:
  std::vector<std::string> fixIds_;
  std::optional<int64_t> maxDynamic_;
};

const Registration<ShapesCommand> kShapesCommand{
    "shapes", "Say at which sizes a model runs, and where each dynamic shape comes from"};

}  // namespace
}  // namespace irscope::cli
