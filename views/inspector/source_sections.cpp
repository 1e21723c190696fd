#include "views/inspector/source_sections.h"

#include <span>

#include "core/compiler/syntax/scanning.h"
#include "core/session/source_code.h"
#include "core/support/text.h"

namespace irscope {
namespace {

constexpr uint32_t kLinesAround = 2;

std::string placeOf(const SourceLine& call) {
  return call.function.empty() ? call.place() : cat(call.place(), ", in ", call.function);
}

}  // namespace

void writeModule(Page& page, const Node& node) {
  const AuthoredModule* module = node.authorship ? node.authorship->module.get() : nullptr;
  if (!module) return;
  Html line = module->path.empty() ? "the model itself" : module->path;
  if (!module->className.empty())
    line += Html::toned(Tone::Muted, cat(" (", module->shortClassName(), ')'));
  if (node.authorship->evidence == Authorship::Evidence::WeightName)
    line += Html::toned(Tone::Muted, ", by the name of its weights");
  page.paragraph(Html::toned(Tone::Muted, "in ") + line);
}

void writeSource(Page& page, const Node& node, const std::vector<std::string>& files) {
  page.section("Source");
  const SourceLine* source = node.authorship ? node.authorship->source() : nullptr;
  if (!node.location.source.empty() && !(source && node.location.source.starts_with(source->file)))
    page.paragraph(node.location.source);
  if (!source) return;
  const CodeExcerpt code =
      codeAround(besideLog(*source, files), source->file.ends_with(".py") ? kLinesAround : 0);
  page.paragraph(code.lines.empty() || node.id == NodeId::None
                     ? Html(placeOf(*source))
                     : Html::link(placeOf(*source), {.node = node.id, .opensSource = true}));
  for (uint32_t line = code.firstLine; const std::string& text : code.lines) {
    page.codeLine(line, text, line == source->line);
    ++line;
  }
  if (code.lines.empty() && !source->code.empty()) page.codeLine(source->line, source->code, true);
  if (source->code.empty() && !code.lines.empty())
    page.paragraph(
        Html::toned(Tone::Muted, "As the file is now: only the line's number is on record."));
  if (code.hasChanged)
    page.paragraph(Html::toned(Tone::Warning, "That file has changed since the export."));
  const auto callers = std::span(*node.authorship->calls).subspan(1);
  page.list(callers.size(), [&](size_t index) {
    page.paragraph(Html::toned(Tone::Muted, "called from " + callers[index].place()));
  });
}

void writeMetadata(Page& page, const Node& node) {
  page.section("Metadata");
  const SourceLine* source = node.authorship ? node.authorship->source() : nullptr;
  if (source) page.paragraph(Html::toned(Tone::Muted, "file ") + source->file);
  if (!node.notes) return;
  if (!source && !node.notes->doc.empty()) page.paragraph(node.notes->doc);
  const auto& metadata = node.notes->metadata;
  page.list(metadata.size(), [&](size_t index) {
    const auto& [key, value] = metadata[index];
    const bool isSaid =
        node.authorship &&
        dumps::endsWithAny(key, {"namespace", ".class_hierarchy", ".name_scopes", ".stack_trace"});
    if (!isSaid) page.paragraph(Html::toned(Tone::Muted, key + ' ') + value);
  });
}

}  // namespace irscope
