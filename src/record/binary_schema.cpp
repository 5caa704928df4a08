#include "record/binary_schema.h"

#include "base/error.h"
#include "base/text.h"

namespace weir::record {

std::shared_ptr<BinarySchema> CompileSchema(const schema::Source& source, const std::string& message) {
  auto compiled = std::make_shared<BinarySchema>();
  compiled->view.label = source.name;
  if (source.language == schema::Language::kAvro) {
    compiled->avro = schema::AvroSchema::Parse(source.text, source.references);
    compiled->view.avro = &compiled->avro->root();
    compiled->avro_text = source.references.empty() ? source.text : compiled->avro->ToJson().Dump();
  } else if (source.language == schema::Language::kProtobuf) {
    compiled->proto = schema::ProtoSchema::Parse(source.text, source.references);
    const auto& messages = compiled->proto->messages();
    if (messages.empty()) Fail(ErrorCode::kInvalid, "{} defines no message", source.name);
    compiled->view.proto = message.empty() ? messages.front() : compiled->proto->FindMessage(message);
    if (compiled->view.proto == nullptr) {
      std::vector<std::string> names;
      names.reserve(messages.size());
      for (const schema::ProtoMessage* known : messages) names.push_back(known->name);
      Fail(ErrorCode::kInvalid, "{} has no message {}{}", source.name, message,
           Nearest(message, names).empty() ? "; it has " + ListInWords(names)
                                           : DidYouMean(message, names, ""));
    }
  }
  return compiled;
}

}  // namespace weir::record
