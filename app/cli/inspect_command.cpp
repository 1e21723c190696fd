#include "app/cli/command.h"
#include "app/cli/json.h"
#include "core/compiler/ir/lookup.h"
#include "core/session/source_code.h"
#include "core/support/error.h"

namespace irscope::cli {
namespace {

constexpr uint32_t kLinesAround = 3;

std::string_view nameOfEvidence(Authorship::Evidence evidence) {
  if (evidence == Authorship::Evidence::Metadata) return "metadata";
  return evidence == Authorship::Evidence::NodeName ? "name" : "weights";
}

Json inspectionOf(const Module& module, const Node& node) {
  Json json{{"node", node.name},         {"op", node.op},     {"module", nullptr},
            {"class", nullptr},          {"source", nullptr}, {"calls", Json::array()},
            {"metadata", Json::object()}};
  json.update(authorshipOf(node.authorship));
  if (const auto& written = node.authorship; written && written->module) {
    if (!written->module->className.empty()) json["class"] = written->module->className;
    json["module_from"] = nameOfEvidence(written->evidence);
  }
  if (const SourceLine* source = node.authorship ? node.authorship->source() : nullptr) {
    if (const CodeExcerpt code = codeAround(*source, 0);
        source->code.empty() && !code.lines.empty())
      json["source"]["code"] = code.lines.front();
    for (const SourceLine& call : *node.authorship->calls)
      json["calls"].push_back(
          {{"file", call.file}, {"line", call.line}, {"function", call.function}});
  }
  if (node.notes)
    for (const auto& [key, value] : node.notes->metadata) json["metadata"][key] = value;
  json["attributes"] = Json::object();
  for (const auto& [name, value] : node.attributes) json["attributes"][name] = toString(value);
  const auto tensorOf = [&](Value value) {
    if (!value || value.index >= module.producer(value).results.size()) return Json();
    return Json{{"name", module.name(value)}, {"type", module.type(value).toString()}};
  };
  json["operands"] = json["results"] = Json::array();
  for (const Value operand : node.operands) json["operands"].push_back(tensorOf(operand));
  for (uint32_t index = 0; index < node.results.size(); ++index)
    json["results"].push_back(tensorOf(node.result(index)));
  return json;
}

void printSource(const Authorship& authorship) {
  const SourceLine& source = *authorship.source();
  std::cout << cat('\n', oneLine(source.file), ':', source.line, '\n');
  const CodeExcerpt code = codeAround(source, kLinesAround);
  for (uint32_t line = code.firstLine; const std::string& text : code.lines) {
    std::cout << cat(line == source.line ? "> " : "  ", line, "  ", oneLine(text), '\n');
    ++line;
  }
  if (code.lines.empty() && !source.code.empty())
    std::cout << cat("> ", source.line, "  ", oneLine(source.code), '\n');
  if (source.code.empty() && !code.lines.empty())
    std::cout << "As the file is now: the model records only the line.\n";
  if (code.hasChanged) std::cout << "That file has changed since the model was exported.\n";
  for (const SourceLine& call : std::span(*authorship.calls).subspan(1))
    std::cout << "called from " << oneLine(call.place()) << '\n';
}

void printInspection(const Json& json, const Node& node) {
  const auto line = [](std::string_view key, const std::string& value) {
    std::cout << cat("  ", key, std::string(11 - key.size(), ' '), oneLine(value), '\n');
  };
  std::cout << oneLine(cat(node.op, " '", node.name, '\'')) << '\n';
  const std::string evidence = json.value("module_from", "");
  const std::string path = json["module"].is_null() ? "not recorded" : json["module"];
  line("module", cat(path.empty() ? "the model itself" : path,
                     evidence == "weights" ? ", by the name of its weights"
                     : evidence == "name"  ? ", by its name"
                                           : ""));
  if (!json["class"].is_null()) line("class", json["class"]);
  for (const auto& [key, title] : {std::pair("operands", "operand"), {"results", "result"}})
    for (const Json& tensor : json[key])
      line(title, tensor.is_null() ? "left out"
                                   : cat(tensor.value("name", ""), ' ', tensor.value("type", "")));
  for (const auto& [name, value] : node.attributes)
    line("attribute", cat(name, '=', toString(value)));
  if (node.authorship && node.authorship->calls) printSource(*node.authorship);
}

void failIfModule(const Module& module, const std::string& name) {
  std::vector<std::string> ops;
  for (const Node* node : module.allNodes())
    for (const auto* around = node->authorship ? node->authorship->module.get() : nullptr; around;
         around = around->caller.get())
      if (around->path == name || around->shortPath == name) ops.push_back(node->name);
  if (!ops.empty())
    fail("--node '", name, "': that is a module; name one of its ops: ", oneLine(listed(ops, 6)));
}

class InspectCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("--node", name_, "A node, by its name, its tensor's, or its module's");
  }

  Exit run(const Request& request) override {
    const std::string name =
        name_.empty() && request.workspace ? request.workspace->request.position.node : name_;
    if (name.empty()) fail("say which node: --node NAME");
    const TimelinePtr timeline = request.open();
    const size_t stage = request.shownStageIn(*timeline);
    const ModulePtr module = requireStage(*timeline, stage)->module;
    const Node* node = module->find(findNode(*module, name));
    if (!node) failIfModule(*module, name);
    if (!node)
      fail(request.title(), ": the stage ", timeline->headers()[stage].name, " has no node '", name,
           "'; --stage chooses another");
    const Json json = inspectionOf(*module, *node);
    if (request.json) printJson(json);
    if (request.text) printInspection(json, *node);
    return Exit::Fine;
  }

 private:
  std::string name_;
};

const Registration<InspectCommand> kInspectCommand{
    "inspect", "Show a node with its module, and the line of code that made it"};

}  // namespace
}  // namespace irscope::cli
