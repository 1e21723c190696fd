#include "core/compiler/sources/conversion/conversion.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/ops/channels_last.h"
#include "core/compiler/sources/conversion/dialect.h"
#include "core/compiler/sources/conversion/regions.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/error.h"

namespace irscope {
namespace {

constexpr std::string_view kStaysOpaque = " stays opaque: ";

/// PyTorch's exporter writes 20. Quantisers of 16 and 4 bits, and blocks, came in 21.
int64_t opsetFor(const Rewriter& ir) {
  for (size_t index = 1; index < ir.idLimit(); ++index) {
    const Node* node = ir.find(static_cast<NodeId>(index));
    if (!node || !hasTrait(*node, Trait::Quantiser)) continue;
    const DType stored =
        ir.type(node->is("QuantizeLinear") ? node->result() : node->operand(0)).dtype;
    if ((bitWidth(stored) != 8 && stored != DType::I32) || node->attributes.has("block_size"))
      return 21;
  }
  return 20;
}

class Converter {
 public:
  explicit Converter(Rewriter& ir) : ir_(ir), dialect_(*findDialect(ir.info().dialect)) {}

  void run(const Progress& progress) {
    for (const NodeId function : ir_.base()->root().body().nodes)
      if (function != ir_.info().entry)
        ir_.transact("erase-signature", {function}, [&] { ir_.erase(function); });
    dialect_.facts().prepare(ir_);
    for (const NodeId id : opsInsideOut(ir_)) {
      progress.throwIfCancelled();
      if (const Node* node = ir_.find(id); node && isFileOp(ir_, *node)) convert(*node);
    }
    ir_.transact("end-conversion", {}, [&] { conclude(); });
  }

  /// Of each result of the file, as far as its own operands tell.
  std::map<Value, Type> localTypes;

 private:
  void convert(const Node& node) try {
    const OpConversion* conversion = dialect_.conversionOf(node);
    if (!conversion) decline("irscope has no conversion for this op");
    if (!conversion->convert) decline("irscope cannot follow it here");
    Draft draft(ir_, node, conversion->mainKind);
    conversion->convert(draft);
    for (uint32_t i = 0; Type& type : draft.commit())
      localTypes[node.result(i++)] = std::move(type);
  } catch (const Unsupported& unsupported) {
    leave(node, unsupported.what());
  } catch (const Error& error) {
    // A type rule names the op that was drafted.
    const std::string_view cause = dumps::after(error.what(), cat('\'', node.name, "': "));
    leave(node, cat("it is invalid: ", cause.empty() ? error.what() : cause));
  }

  void leave(const Node& node, const std::string& reason) {
    ir_.decline(node.op, node.id, reason);
    left_.push_back({.node = node.id, .message = cat(describe(node), kStaysOpaque, reason, '.')});
  }

  void conclude() {
    ModuleInfo& info = ir_.mutableInfo();
    for (const Diagnostic& diagnostic : left_) {
      if (!ir_.find(diagnostic.node)) continue;
      if (std::ranges::count(info.diagnostics, diagnostic) == 0)
        info.diagnostics.push_back(diagnostic);
      info.opsets[info.dialect] = 1;
      ir_.update(diagnostic.node, [&](Node& node) {
        const std::string_view reason = dumps::after(diagnostic.message, kStaysOpaque);
        node.attributes.set(kWhyOpaque, std::string(reason.substr(0, reason.size() - 1)));
        node.def = nullptr;
      });
    }
    info.awaitsConversion = false;
    info.opsets[""] = opsetFor(ir_);
  }

  Rewriter& ir_;
  const Dialect& dialect_;
  std::vector<Diagnostic> left_;
};

/// Carries types back from a converted model.
class TypeCarrier {
 public:
  TypeCarrier(const Module& ours, std::map<Value, Type> localTypes)
      : ours_(ours), localTypes_(std::move(localTypes)) {
    for (const Node* node : ours.allNodes()) {
      for (const Result& result : node->results) {
        byName_[result.name] = result.type;
        if (const auto twin = ours.info().twins.find(result.name); twin != ours.info().twins.end())
          byName_.try_emplace(twin->second.original, transposed(result.type, kToNhwc));
      }
    }
  }

  Type typeOf(const Node& node, uint32_t index) const {
    const Result& result = node.results[index];
    const Type declared = result.declared ? *result.declared : Type::unranked(DType::Unknown);
    const auto named = byName_.find(result.name);
    const auto local = localTypes_.find(node.result(index));
    Type type = named != byName_.end() && named->second.isTyped()       ? named->second
                : local != localTypes_.end() && local->second.isTyped() ? local->second
                                                                        : declared;
    if (declared.dtype == DType::C64 && type.dtype != DType::C64 && type.dims) {
      type = Type::tensor(DType::C64, {type.dims->begin(), type.dims->end() - 1});
    }
    for (size_t axis = 0; type.dims && axis < type.dims->size(); ++axis)
      (*type.dims)[axis] = inFileTerms((*type.dims)[axis]);
    if (type.rankOrigin) type.rankOrigin = std::make_shared<Origin>(inFileTerms(*type.rankOrigin));
    return type;
  }

 private:
  Origin inFileTerms(Origin origin) const {
    if (const Node* born = ours_.find(origin.node); born && !born->sources.empty())
      origin.node = born->sources.front();
    return origin;
  }

  Dim inFileTerms(Dim dim) const {
    if (dim.origins().empty()) return dim;
    const Origin& origin = *dim.origins().front();
    const auto numbered = ours_.info().unknownNumbers.lower_bound({origin.node, 0});
    const auto own = dumps::parseInteger(dumps::after(dim.toString(), "?"));
    if (numbered == ours_.info().unknownNumbers.end() || numbered->first.first != origin.node)
      return Dim::unknown();
    const Dim renamed = Dim::unknown(own.value_or(numbered->second), inFileTerms(origin));
    return dim.withUnknownsAs(renamed);
  }

  const Module& ours_;
  std::map<Value, Type> localTypes_;
  std::unordered_map<std::string, Type> byName_;
};

}  // namespace

Pass conversionPass(const Module& model) {
  return {"convert-ops",
          cat("Says each of ", findDialect(model.info().dialect)->facts().title,
              "'s ops in ONNX's, which the later stages use."),
          [](Rewriter& ir, const Progress& progress) { Converter(ir).run(progress); }, Phase::Read};
}

ModulePtr converted(const ModulePtr& model) {
  return model->info().awaitsConversion ? runPass(conversionPass(*model), model).module : model;
}

ModulePtr withConvertedTypes(const ModulePtr& model) {
  Rewriter converting(model);
  Converter converter(converting);
  converter.run(Progress::none());
  const ModulePtr ours = withTypes(converting.finish().module);
  const TypeCarrier carrier(*ours, std::move(converter.localTypes));

  Rewriter ir(model);
  ir.transact("carry-types", {}, [&] {
    for (const Node* node : model->descendants(*model->entry())) {
      if (!node->isOp() && model->parent(node->id) == model->info().entry) continue;
      ir.update(node->id, [&](Node& typed) {
        for (uint32_t i = 0; !typed.data && i < typed.results.size(); ++i)
          typed.results[i].type = carrier.typeOf(*node, i);
      });
    }
    ir.mutableInfo().inferred = true;
    ir.mutableInfo().diagnostics = ours->info().diagnostics;
  });
  return ir.finish().module;
}

void requireConverted(const Module& model) {
  if (model.info().dialect.empty()) return;
  std::map<std::string, const Node*> byOp;
  int64_t count = 0;
  for (const Node* node : model.descendants(*model.entry())) {
    if (!isFileOp(model, *node)) continue;
    byOp.try_emplace(node->op, node);
    ++count;
  }
  if (count == 0) return;
  const auto withReason = [&](const auto& entry) {
    for (const Diagnostic& diagnostic : model.info().diagnostics)
      if (const auto reason = dumps::after(diagnostic.message, kStaysOpaque);
          diagnostic.node == entry.second->id && !reason.empty())
        return cat(describe(*entry.second), " (", reason.substr(0, reason.size() - 1), ')');
    return describe(*entry.second);
  };
  fail("the model cannot run, as ", counted(count, "op"), count == 1 ? " is" : " are",
       " opaque: ", listed(byOp, 8, withReason),
       std::cmp_less(byOp.size(), count) ? ", and others like them" : "");
}

}  // namespace irscope
