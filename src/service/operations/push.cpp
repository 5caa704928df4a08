#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "service/operation.h"
#include "service/workspace.h"

namespace weir::service {
namespace {

constexpr size_t kLongestIdempotencyKey = 255;

// Any other type says nothing, as when curl calls every body a form. Then the reader goes by content.
std::string ExtensionOfContentType(std::string_view content_type) {
  const std::string type = ToLower(Trim(content_type.substr(0, content_type.find(';'))));
  if (type.ends_with("ndjson") || type.ends_with("jsonl") || type.ends_with("jsonlines")) return ".jsonl";
  if (type.ends_with("json")) return ".json";
  if (type == "text/tab-separated-values") return ".tsv";
  return type.ends_with("/csv") ? ".csv" : "";
}

Json PushRecords(const Call& call) {
  const std::string& feed = call.workspace.options().Feed(call.Text("feed")).name;
  const std::string& key = call.Text("idempotency_key");
  if (key.size() > kLongestIdempotencyKey || Printable(key) != key) {
    Fail(ErrorCode::kInvalid, "an Idempotency-Key has up to {} printable characters", kLongestIdempotencyKey);
  }
  std::string bytes = ReadAll(*call.body);
  if (Trim(bytes).empty()) Fail(ErrorCode::kInvalid, "the request has no body; send JSON Lines, JSON or CSV");
  const std::string sha256 = key.empty() ? "" : Sha256Hex(bytes);
  const std::unique_ptr<ByteSource> source = StringSource(std::move(bytes));

  const ingest::Arrival arrival{.feed = feed,
                                .extension = ExtensionOfContentType(call.Text("content_type")),
                                .bytes = source.get(),
                                .stream = true,
                                .idempotency_key = key};
  if (const auto& topic = call.workspace.options().Feed(feed).topic) {
    const sources::Produced produced = call.workspace.topic_producer().Send(arrival);
    return Json::Object({{"feed", feed},
                         {"topic", topic->topic},
                         {"batch", nullptr},
                         {"sequence", nullptr},
                         {"repeated", produced.repeated},
                         {"sha256", produced.sha256}});
  }
  const ingest::Landed landed = call.workspace.pushes().Land(arrival);
  const control::Batch& batch = landed.batch;
  if (landed.repeated && sha256 != batch.sha256 && sha256 != batch.landed_sha256) {
    Fail(ErrorCode::kRefused,
         "this Idempotency-Key landed other bytes, as {}, so these did not land. Use a new key for new "
         "records",
         batch.name);
  }
  call.workspace.wakeups().landed.Send();
  return Json::Object({{"feed", feed},
                       {"batch", batch.name},
                       {"sequence", batch.sequence.value},
                       {"repeated", landed.repeated},
                       {"sha256", batch.sha256}});
}

const OperationRegistration kPushOperations{
    {.name = "push",
     .summary = "Land a piece of a stream. It is durable when the reply comes, and is inspected after",
     .role = Role::kIngest,
     .route = "POST /v1/feeds/{feed}/records",
     .parameters = {{"feed", "The feed", Parameter::Type::kText, true},
                    {"idempotency_key", "A request with a key that the feed has seen lands nothing"},
                    {"content_type", "The body's format; without it, the content decides"}},
     .run = PushRecords,
     .takes_body = true},
};

}  // namespace
}  // namespace weir::service
