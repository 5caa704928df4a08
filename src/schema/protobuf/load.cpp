// The only file that includes libprotobuf: it parses and checks, and the result is copied out.
#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/reflection.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "schema/protobuf/content.h"

namespace weir::schema {
namespace {

namespace pb = google::protobuf;

constexpr int kMaxProtoNesting = 100;  // libprotobuf's parser recurses without a limit.
constexpr size_t kMaxImportDepth = 100;
constexpr const char* kMainFile = "<schema>";

class FirstError final : public pb::io::ErrorCollector, public pb::DescriptorPool::ErrorCollector {
 public:
  void AddError(int line, pb::io::ColumnNumber /*column*/, const std::string& message) override {
    if (text.empty()) text = fmt::format("line {}: {}", line + 1, message);
  }
  void AddError(const std::string& /*file*/, const std::string& element, const pb::Message* /*descriptor*/,
                ErrorLocation /*location*/, const std::string& message) override {
    if (text.empty()) text = fmt::format("{}: {}", element, message);
  }

  std::string text;
};

[[noreturn]] void RefuseProto(const std::string& file, std::string_view problem) {
  if (file == kMainFile) Fail(ErrorCode::kInvalid, "{}", problem);
  Fail(ErrorCode::kInvalid, "import {}: {}", file, problem);
}

void CheckNesting(std::string_view text, const std::string& name) {
  FirstError ignored;
  pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  pb::io::Tokenizer tokenizer(&stream, &ignored);
  for (int depth = 0; tokenizer.Next();) {
    const std::string& token = tokenizer.current().text;
    if (token == "{" || token == "<") ++depth;
    if (token == "}" || token == ">") depth = std::max(0, depth - 1);
    if (depth > kMaxProtoNesting) RefuseProto(name, fmt::format("it nests deeper than {}", kMaxProtoNesting));
  }
}

// They say nothing of the bytes, and Kafka Connect writes some without importing their definitions.
void DropCustomOptions(pb::Message& message) {
  const pb::Reflection& reflection = *message.GetReflection();
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    if (field->message_type() == pb::UninterpretedOption::descriptor()) {
      std::vector<pb::UninterpretedOption> kept;
      for (const auto& option : reflection.GetRepeatedFieldRef<pb::UninterpretedOption>(message, field)) {
        if (option.name_size() > 0 && !option.name(0).is_extension()) kept.push_back(option);
      }
      reflection.GetMutableRepeatedFieldRef<pb::UninterpretedOption>(&message, field).CopyFrom(kept);
    } else if (field->message_type() != nullptr && field->is_repeated()) {
      for (int i = 0; i < reflection.FieldSize(message, field); ++i)
        DropCustomOptions(*reflection.MutableRepeatedMessage(&message, field, i));
    } else if (field->message_type() != nullptr) {
      DropCustomOptions(*reflection.MutableMessage(&message, field));
    }
  }
}

// The parser marks the entries that it makes for `map<>` fields. In one that the text declares, the mark is
// still an option to interpret.
void AddImpliedEntries(const pb::RepeatedPtrField<pb::DescriptorProto>& messages, const std::string& scope,
                       std::set<std::string>& names) {
  for (const pb::DescriptorProto& message : messages) {
    const std::string name = scope.empty() ? message.name() : scope + "." + message.name();
    if (message.options().map_entry()) names.insert(name);
    AddImpliedEntries(message.nested_type(), name, names);
  }
}

// Some registries serve a schema as a serializer sent it: a descriptor in Base64. No .proto text lacks a `;`
// or a `{`.
bool IsEncodedDescriptor(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '+' || c == '/' || c == '=';
  });
}

pb::FileDescriptorProto DecodeDescriptor(std::string_view text, const std::string& name) {
  pb::FileDescriptorProto file;
  if (text.size() % 4 != 0 || !file.ParseFromString(FromBase64(text)))
    RefuseProto(name, "it is neither .proto text nor a descriptor in Base64");
  file.set_name(name);
  return file;
}

pb::FileDescriptorProto ParseProtoText(std::string_view text, const std::string& name) {
  const pb::LogSilencer silence;
  if (IsEncodedDescriptor(text)) return DecodeDescriptor(text, name);
  CheckNesting(text, name);
  FirstError error;
  pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  pb::io::Tokenizer tokenizer(&stream, &error);
  pb::compiler::Parser parser;
  parser.RecordErrorsTo(&error);
  pb::FileDescriptorProto file;
  if (!parser.Parse(&tokenizer, &file) || !error.text.empty()) {
    if (text.find("edition = \"") != std::string_view::npos) {
      RefuseProto(name, "Protobuf editions are not supported, only proto2 and proto3");
    }
    RefuseProto(name, error.text);
  }
  file.set_name(name);
  DropCustomOptions(file);
  return file;
}

bool ParseDescriptorSet(std::string_view bytes, pb::FileDescriptorSet& set) {
  const pb::LogSilencer silence;
  // A descriptor holds tags that no text does.
  const bool binary = std::ranges::any_of(bytes, [](char c) { return c > 0x0d && c < 0x20; });
  return binary && set.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) && set.file_size() > 0;
}

// Builds a file after those that it imports.
class ProtoLinker {
 public:
  explicit ProtoLinker(const std::vector<Reference>& references) : references_(references) {}

  const pb::FileDescriptor& Link(std::string_view text) {
    if (ParseDescriptorSet(text, set_)) return Build(set_.file(set_.file_size() - 1));
    set_.Clear();
    const pb::FileDescriptor& file = Build(ParseProtoText(text, kMainFile));
    if (IsEncodedDescriptor(text)) implied_entries_.clear();  // A descriptor spells out every one.
    return file;
  }

  const std::set<std::string>& implied_entries() const { return implied_entries_; }

 private:
  pb::FileDescriptorProto Find(const std::string& path) const {
    for (const auto& file : set_.file()) {
      if (file.name() == path) return file;
    }
    for (const Reference& reference : references_) {
      if (reference.name == path) return ParseProtoText(reference.text, path);
    }
    if (const std::string text = BuiltInProto(path); !text.empty()) return ParseProtoText(text, path);
    const pb::FileDescriptor* well_known = pb::DescriptorPool::generated_pool()->FindFileByName(path);
    if (well_known == nullptr) Fail(ErrorCode::kInvalid, "the import \"{}\" was not found", path);
    pb::FileDescriptorProto file;
    well_known->CopyTo(&file);
    return file;
  }

  const pb::FileDescriptor& Build(const pb::FileDescriptorProto& file) {
    if (!building_.insert(file.name()).second) RefuseProto(file.name(), "it imports itself");
    if (building_.size() > kMaxImportDepth) RefuseProto(file.name(), "the chain of imports is too long");
    for (const std::string& path : file.dependency()) {
      if (pool_.FindFileByName(path) == nullptr) Build(Find(path));
    }
    building_.erase(file.name());
    AddImpliedEntries(file.message_type(), file.package(), implied_entries_);
    FirstError error;
    const pb::FileDescriptor* built = pool_.BuildFileCollectingErrors(file, &error);
    if (built == nullptr) RefuseProto(file.name(), error.text);
    return *built;
  }

  const std::vector<Reference>& references_;
  pb::FileDescriptorSet set_;
  pb::DescriptorPool pool_;
  std::set<std::string> building_;
  std::set<std::string> implied_entries_;
};

// Copies every message that the main file declares or uses.
class ProtoCopier {
 public:
  ProtoCopier(ProtoSchema::Content& content, const std::set<std::string>& implied_entries)
      : content_(content), implied_entries_(implied_entries) {}

  void Copy(const pb::FileDescriptor& file) {
    if (file.message_type_count() == 0 && file.public_dependency_count() == 1)
      return Copy(*file.public_dependency(0));  // A wrapper, as registries serve them.
    content_.package = file.package();
    for (int i = 0; i < file.message_type_count(); ++i)
      content_.top_level.push_back(Want(*file.message_type(i)));
    while (!wanted_.empty()) {
      const pb::Descriptor* next = wanted_.back();
      wanted_.pop_back();
      Fill(*next, content_.messages[next->full_name()]);
    }
  }

 private:
  const ProtoMessage* Want(const pb::Descriptor& descriptor) {
    const auto [entry, added] = content_.messages.try_emplace(descriptor.full_name());
    if (added) wanted_.push_back(&descriptor);
    return &entry->second;
  }

  const ProtoEnum* CopyEnum(const pb::EnumDescriptor& descriptor) {
    const auto [entry, added] = content_.enums.try_emplace(descriptor.full_name());
    ProtoEnum& copy = entry->second;
    if (!added) return &copy;
    copy.name = descriptor.full_name();
    copy.closed = descriptor.file()->syntax() != pb::FileDescriptor::SYNTAX_PROTO3;
    for (int i = 0; i < descriptor.value_count(); ++i) {
      copy.values.push_back({descriptor.value(i)->name(), descriptor.value(i)->number()});
    }
    return &copy;
  }

  ProtoField CopyField(const pb::FieldDescriptor& field) {
    pb::FieldDescriptorProto written;
    field.CopyTo(&written);
    const pb::OneofDescriptor* oneof = field.real_containing_oneof();
    return {.name = field.name(),
            .number = field.number(),
            .type = static_cast<ProtoField::Type>(field.type()),
            .message = field.message_type() != nullptr ? Want(*field.message_type()) : nullptr,
            .enumeration = field.enum_type() != nullptr ? CopyEnum(*field.enum_type()) : nullptr,
            .repeated = field.is_repeated(),
            .packed = field.is_packed(),
            .required = field.is_required(),
            .has_presence = field.has_presence(),
            .deprecated = field.options().deprecated(),
            .oneof = oneof != nullptr ? oneof->name() : "",
            .default_text = written.default_value()};
  }

  void Fill(const pb::Descriptor& descriptor, ProtoMessage& message) {
    message.name = descriptor.full_name();
    message.map_entry = descriptor.options().map_entry();
    for (int i = 0; i < descriptor.field_count(); ++i)
      message.fields.push_back(CopyField(*descriptor.field(i)));
    if (message.map_entry && message.fields.size() != 2) {
      Fail(ErrorCode::kInvalid, "{}: a map entry needs a key and a value", message.name);
    }
    for (int i = 0; i < descriptor.nested_type_count(); ++i) {
      const pb::Descriptor& nested = *descriptor.nested_type(i);
      // Confluent's message indexes count the messages that the text has.
      if (!implied_entries_.contains(nested.full_name())) message.nested.push_back(Want(nested));
    }
  }

  ProtoSchema::Content& content_;
  const std::set<std::string>& implied_entries_;
  std::vector<const pb::Descriptor*> wanted_;
};

}  // namespace

ProtoSchema ProtoSchema::Parse(std::string_view text, const std::vector<Reference>& references) {
  ProtoLinker linker(references);
  auto content = std::make_shared<Content>();
  ProtoCopier(*content, linker.implied_entries()).Copy(linker.Link(text));
  return ProtoSchema(std::move(content));
}

std::vector<std::string> ProtoImports(std::string_view text) {
  try {
    const pb::FileDescriptorProto file = ParseProtoText(text, kMainFile);
    return {file.dependency().begin(), file.dependency().end()};
  } catch (const Error&) {
    return {};  // ProtoSchema::Parse reports it.
  }
}

}  // namespace weir::schema
