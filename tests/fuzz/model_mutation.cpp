#include <onnx/onnx_pb.h>

#include <cmath>

#include "tests/fuzz/mutation.h"

namespace irscope::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

struct Field {
  Message* message;
  const FieldDescriptor* descriptor;
  /// -1 unless the field is repeated.
  int index;
};

void collectFields(Message& message, std::vector<Field>& fields) {
  constexpr int kElementsOfNumbers = 8;
  const auto* reflection = message.GetReflection();
  std::vector<const FieldDescriptor*> present;
  reflection->ListFields(message, &present);
  for (const FieldDescriptor* field : present) {
    const bool isMessage = field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE;
    if (!field->is_repeated()) {
      fields.push_back({&message, field, -1});
      if (isMessage) collectFields(*reflection->MutableMessage(&message, field), fields);
      continue;
    }
    for (int i = 0;
         i < reflection->FieldSize(message, field) && (isMessage || i < kElementsOfNumbers); ++i) {
      fields.push_back({&message, field, i});
      if (isMessage) collectFields(*reflection->MutableRepeatedMessage(&message, field, i), fields);
    }
  }
}

void remove(const Field& field) {
  const auto& [message, descriptor, index] = field;
  const auto* reflection = message->GetReflection();
  if (index < 0) return reflection->ClearField(message, descriptor);
  reflection->SwapElements(message, descriptor, index,
                           reflection->FieldSize(*message, descriptor) - 1);
  reflection->RemoveLast(message, descriptor);
}

/// Strings and messages are taken from `source`, a field of the same sort.
void overwrite(const Field& field, const Field& source, Random& random) {
  const auto& [message, descriptor, index] = field;
  const auto* r = message->GetReflection();
  const bool appends = index >= 0 && random() % 4 == 0;
  const int64_t number = awkwardInteger(random);
  if (descriptor->cpp_type() == FieldDescriptor::CPPTYPE_INT64) {
    if (appends) return r->AddInt64(message, descriptor, number);
    index < 0 ? r->SetInt64(message, descriptor, number)
              : r->SetRepeatedInt64(message, descriptor, index, number);
  } else if (descriptor->cpp_type() == FieldDescriptor::CPPTYPE_INT32 && index < 0) {
    r->SetInt32(message, descriptor, static_cast<int32_t>(random() % 28));
  } else if (descriptor->cpp_type() == FieldDescriptor::CPPTYPE_FLOAT) {
    const float real = random() % 8 == 0 ? NAN : static_cast<float>(number) / 2;
    index < 0 ? r->SetFloat(message, descriptor, real)
              : r->SetRepeatedFloat(message, descriptor, index, real);
  } else if (descriptor->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    std::string text = index < 0 ? r->GetString(*source.message, descriptor)
                                 : r->GetRepeatedString(*source.message, descriptor, source.index);
    if (random() % 6 == 0) text.clear();
    if (appends) return r->AddString(message, descriptor, text);
    index < 0 ? r->SetString(message, descriptor, text)
              : r->SetRepeatedString(message, descriptor, index, text);
  } else if (descriptor->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE && index >= 0) {
    const std::string copy =
        r->GetRepeatedMessage(*source.message, descriptor, source.index).SerializeAsString();
    std::ignore = r->AddMessage(message, descriptor)->ParseFromString(copy);
  }
}

/// Gives the passes constants to fold, and the rules values to read.
void bindInput(onnx::GraphProto& graph, Random& random) {
  constexpr int64_t kLargest = 256;
  const onnx::ValueInfoProto& input = graph.input(static_cast<int>(random() % graph.input_size()));
  onnx::TensorProto tensor;
  tensor.set_name(input.name());
  tensor.set_data_type(input.type().tensor_type().elem_type());
  int64_t count = 1;
  for (const auto& dim : input.type().tensor_type().shape().dim()) {
    if (dim.dim_value() < 0 || dim.dim_value() > kLargest / std::max<int64_t>(count, 1)) return;
    tensor.add_dims(dim.dim_value());
    count *= dim.dim_value();
  }
  for (; count > 0; --count) {
    const int64_t value =
        random() % 4 == 0 ? awkwardInteger(random) : static_cast<int64_t>(random() % 3);
    if (tensor.data_type() == onnx::TensorProto::FLOAT)
      tensor.add_float_data(static_cast<float>(value));
    else if (tensor.data_type() == onnx::TensorProto::INT64)
      tensor.add_int64_data(value);
    else
      tensor.add_int32_data(static_cast<int32_t>(value));
  }
  *graph.add_initializer() = tensor;
}

}  // namespace

bool mutateModel(std::string& bytes, const std::string& donor, Random& random) {
  onnx::ModelProto model;
  if (!bytes.starts_with('\x08') || !model.ParseFromString(bytes) || !model.has_graph())
    return false;
  std::vector<Field> fields;
  collectFields(model, fields);
  const Field field = fields[random() % fields.size()];
  onnx::ModelProto other;
  if (random() % 2 == 0 && other.ParseFromString(donor)) collectFields(other, fields);
  std::erase_if(fields,
                [&](const Field& candidate) { return candidate.descriptor != field.descriptor; });

  if (random() % 5 == 0 && model.graph().input_size() > 0)
    bindInput(*model.mutable_graph(), random);
  else if (random() % 5 == 0)
    remove(field);
  else
    overwrite(field, fields[random() % fields.size()], random);
  bytes = model.SerializeAsString();
  return true;
}

}  // namespace irscope::fuzz
