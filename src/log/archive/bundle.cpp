#include "log/archive/bundle.h"

#include <deque>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "log/kafka/messages.h"
#include "record/compression.h"
#include "record/input.h"

namespace weir::log {
namespace {

bool IsWholeUtf8(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t length = static_cast<unsigned char>(bytes[0]) < 0x80 ? 1 : Utf8Length(bytes);
    if (length == 0) return false;
    bytes.remove_prefix(length);
  }
  return true;
}

// As `name` if it is text or null, and otherwise as `name_base64`.
void AppendBundleField(std::string_view name, std::optional<std::string_view> bytes, std::string& line) {
  const bool text = !bytes || IsWholeUtf8(*bytes);
  line.append(line.ends_with('{') ? "\"" : ",\"").append(name).append(text ? "\":" : "_base64\":");
  if (!bytes) {
    line += "null";
  } else if (text) {
    AppendJsonString(*bytes, line);
  } else {
    AppendJsonString(ToBase64(*bytes), line);
  }
}

// The result points into `object` or `decoded`.
std::optional<std::string_view> BundleField(const Json& object, const std::string& name,
                                            std::deque<std::string>& decoded) {
  if (const Json* text = object.Find(name))
    return text->is_null() ? std::nullopt : std::optional<std::string_view>(text->AsString());
  return decoded.emplace_back(FromBase64(object[name + "_base64"].AsString()));
}

void AppendMessageLine(const control::Batch& batch, const net::KafkaMessage& message, std::string& lines) {
  lines += fmt::format(R"({{"batch":{},"partition":{},"offset":{},"timestamp":{})", batch.sequence.value,
                       batch.offsets->partition, message.offset, message.timestamp);
  AppendBundleField("key", message.key, lines);
  AppendBundleField("value", message.value, lines);
  lines += R"(,"headers":[)";
  for (const net::KafkaHeader& header : message.headers) {
    lines += lines.ends_with('[') ? "{" : ",{";
    AppendBundleField("name", header.name, lines);
    AppendBundleField("value", header.value, lines);
    lines += '}';
  }
  lines += "]}\n";
}

void ReadBundleLine(const Json& line, std::string& piece) {
  std::deque<std::string> decoded;
  if (line.Find("offset") == nullptr) {
    piece = BundleField(line, "body", decoded).value_or("");
    return;
  }
  net::KafkaMessage message{.partition = static_cast<int32_t>(line["partition"].AsInt()),
                            .offset = line["offset"].AsInt(),
                            .timestamp = line["timestamp"].AsInt(),
                            .key = BundleField(line, "key", decoded),
                            .value = BundleField(line, "value", decoded)};
  for (const Json& header : line["headers"].items()) {
    message.headers.push_back(
        {BundleField(header, "name", decoded).value_or(""), BundleField(header, "value", decoded)});
  }
  AppendMessage(message, piece);
}

}  // namespace

std::string BundleLines(const control::Batch& batch, const std::string& bytes) {
  std::string lines;
  if (batch.offsets) {
    MessageReader reader(StringSource(bytes));
    for (net::KafkaMessage message; reader.Next(message);) AppendMessageLine(batch, message, lines);
  } else {
    lines = fmt::format(R"({{"batch":{},"arrived":"{}")", batch.sequence.value, FormatTime(batch.arrived));
    AppendBundleField("name", batch.name, lines);
    AppendBundleField("body", bytes, lines);
    lines += "}\n";
  }
  // These lines may become the only copy.
  if (ReadBundle(lines)[batch.sequence] != bytes)
    Fail(ErrorCode::kCorrupt, "batch {} of {} would not read back from the archive", batch.name, batch.feed);
  return lines;
}

BundlePieces ReadBundle(std::string_view lines) {
  BundlePieces pieces;
  while (!lines.empty()) {
    const size_t end = std::min(lines.find('\n'), lines.size() - 1) + 1;
    const Json line = Json::Parse(lines.substr(0, end));
    ReadBundleLine(line, pieces[{line["batch"].AsInt()}]);
    lines.remove_prefix(end);
  }
  return pieces;
}

std::string Gzip(std::string_view bytes) {
  StringSink packed;
  const auto packer = record::Compress(packed, record::Compression::kGzip);
  packer->Write(bytes);
  packer->Finish();
  return std::move(packed.text);
}

std::string Gunzip(std::unique_ptr<ByteSource> bytes) {
  try {
    return ReadAll(*record::Decompress(std::move(bytes), record::Compression::kGzip));
  } catch (const record::BadData& error) {
    throw Error(ErrorCode::kInvalid, error.what());
  }
}

}  // namespace weir::log
