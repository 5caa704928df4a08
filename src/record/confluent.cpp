#include "record/confluent.h"

#include "base/error.h"
#include "base/hash.h"
#include "record/read_limits.h"
#include "schema/registry.h"

namespace weir::record {
namespace {

// Junk has a different id in every message, and each would cost the registry a request.
constexpr size_t kMaxUnusableIds = 100;

std::vector<int64_t> ReadMessageIndexes(BinaryCursor& in) {
  const int64_t count = in.ZigZag();
  if (count < 0 || count > kMaxDepth) throw BadData(fmt::format("it declares {} message indexes", count));
  std::vector<int64_t> indexes(count);
  for (int64_t& index : indexes) index = in.ZigZag();
  if (indexes.empty()) indexes.push_back(0);
  return indexes;
}

void AppendMessageIndexes(std::vector<int64_t> indexes, std::string& out) {
  if (indexes == std::vector<int64_t>{0}) indexes.clear();
  AppendZigZag(std::ssize(indexes), out);
  for (const int64_t index : indexes) AppendZigZag(index, out);
}

}  // namespace

ConfluentSchemas::ConfluentSchemas(std::shared_ptr<schema::Registry> registry)
    : registry_(std::move(registry)) {
  if (!registry_) {
    Fail(ErrorCode::kInvalid,
         "messages in the Confluent format need their schemas; add `registry: URL` to weir.yaml");
  }
}

const ConfluentSchemas::Schema& ConfluentSchemas::TakePrefix(BinaryCursor& message) {
  const std::string_view whole = message.rest();
  if (whole.empty()) throw BadData("it is empty");
  const auto magic = static_cast<uint8_t>(whole[0]);
  if (magic > 1) {
    throw BadData(
        fmt::format("its magic byte is 0x{:02x}, where the Confluent wire format has 0 or 1", magic));
  }
  const Schema& schema = ById(message.Take(magic == 0 ? 5 : 17));
  if (!schema->proto) return schema;

  const std::vector<int64_t> indexes = ReadMessageIndexes(message);
  std::string prefix = schema->prefix;
  AppendMessageIndexes(indexes, prefix);
  if (const auto found = messages_.find(prefix); found != messages_.end()) return found->second;
  auto chosen = std::make_shared<BinarySchema>(*schema);
  chosen->view.proto = chosen->proto->MessageAt(indexes);
  if (chosen->view.proto == nullptr) {
    throw BadData(fmt::format("its message indexes name no message of {}", schema->view.label));
  }
  chosen->prefix = prefix;
  return messages_[prefix] = chosen;
}

const ConfluentSchemas::Schema& ConfluentSchemas::ById(std::string_view magic_and_id) {
  auto found = ids_.find(magic_and_id);
  if (found == ids_.end()) {
    if (unusable_ == kMaxUnusableIds) {
      throw BadData(
          fmt::format("its schema id was not looked up, after {} unknown ones in this batch", unusable_));
    }
    found = ids_.emplace(magic_and_id, Fetch(magic_and_id)).first;
    unusable_ += !found->second.schema;
  }
  if (!found->second.schema) throw BadData(found->second.problem);
  return found->second.schema;
}

ConfluentSchemas::Known ConfluentSchemas::Fetch(std::string_view magic_and_id) {
  const std::string_view id_bytes = magic_and_id.substr(1);
  const bool guid = magic_and_id[0] == 1;
  const uint32_t id = guid ? 0 : BinaryCursor(id_bytes).BigEndian32();
  const std::string label = guid ? "schema GUID " + ToHex(id_bytes) : fmt::format("schema id {}", id);
  try {
    // Ids are signed in the registry, which would answer a larger one with an error page.
    std::shared_ptr<const schema::Source> source;
    if (id <= INT32_MAX) source = guid ? registry_->ByGuid(id_bytes) : registry_->ById(id);
    if (!source) return {.problem = fmt::format("the registry has no {}", label)};
    const std::shared_ptr<BinarySchema> schema = CompileSchema(*source, "");
    schema->view.label = label;
    schema->view.id = id;
    schema->prefix = magic_and_id;
    return {schema};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalid) throw;
    return {.problem = fmt::format("{} cannot be used: {}", label, error.what())};
  }
}

ConfluentSchemas::Schema ConfluentSchemas::Named(int64_t id, const std::string& message) {
  std::string prefix(1, '\0');
  AppendFixed(__builtin_bswap32(static_cast<uint32_t>(id)), prefix);
  Schema first = OfPrefix(prefix + '\0');
  if (!first->proto || message.empty()) return first;
  const schema::ProtoMessage* named = first->proto->FindMessage(message);
  const std::vector<int64_t> indexes =
      named != nullptr ? first->proto->IndexesOf(*named) : std::vector<int64_t>();
  if (indexes.empty()) Fail(ErrorCode::kInvalid, "schema id {} has no message {}", id, message);
  AppendMessageIndexes(indexes, prefix);
  return OfPrefix(prefix);
}

ConfluentSchemas::Schema ConfluentSchemas::OfPrefix(std::string_view prefix) {
  try {
    BinaryCursor in(prefix);
    return TakePrefix(in);
  } catch (const BadData& bad) {
    Fail(ErrorCode::kInvalid,
         "the schema that products expect is missing: {}; set `read: {{schema_id: ...}}`", bad.what());
  }
}

bool PayloadIsBareBytes(const BinarySchema& schema) {
  return schema.avro && schema.avro->root().kind == schema::AvroType::Kind::kBytes;
}

}  // namespace weir::record
