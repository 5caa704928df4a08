#include <utility>

#include "base/error.h"
#include "deliver/record_stream.h"
#include "net/endpoint.h"
#include "net/url.h"

namespace weir::sinks {
namespace {

class WebhookSink final : public deliver::Sink {
 public:
  explicit WebhookSink(const Setting& sink) {
    sink.AllowKeys({"webhook", "format", "headers", "secret", "ca_file", "timeout", "max_records"});
    endpoint_ = net::ParseEndpoint(sink.Require("webhook"), sink, std::chrono::seconds(30));
    as_array_ = sink["format"] && sink["format"].AsChoice({"jsonl", "json"}) == "json";
    if (sink["max_records"]) max_records_ = sink["max_records"].AsInt();
    if (max_records_ < 1) sink["max_records"].Refuse("must be at least 1");
  }

  deliver::Receipt Write(const deliver::OutgoingBatch& outgoing, FileSystem& /*files*/) override {
    constexpr size_t kLargestBody = 4 << 20;
    const std::string progress_key = deliver::DeliveryId(outgoing) + outgoing.view.sha256;
    if (progress_key != progress_key_) accepted_ = 0;
    progress_key_ = progress_key;

    deliver::RecordStream records(outgoing.view);
    int64_t count = 0;
    while (count < accepted_ && records.Skip()) ++count;
    std::string body;
    for (Json record; records.Next(record);) {
      if (as_array_) body += body.empty() ? '[' : ',';
      record.AppendTo(body);
      if (!as_array_) body += '\n';
      if (++count - accepted_ == max_records_ || body.size() >= kLargestBody)
        Post(outgoing, std::exchange(body, {}), count);
    }
    if (!body.empty()) Post(outgoing, std::move(body), count);
    progress_key_.clear();
    return {count};
  }

  std::optional<std::string> Check(const std::vector<std::string>& /*feeds*/,
                                   FileSystem& /*files*/) const override {
    net::CheckConnection(endpoint_);
    return net::HostOf(endpoint_.url) + " accepts connections; nothing was sent";
  }

 private:
  // Sends the batch's records from `accepted_` up to `end`. Every refusal is tried again, since the
  // alternative is to lose records.
  void Post(const deliver::OutgoingBatch& outgoing, std::string body, int64_t end) {
    const Time now = SystemClock().Now();
    if (now < wait_until_) {
      Fail(ErrorCode::kUnavailable, "{} asked Weir to wait until {}", net::HostOf(endpoint_.url),
           FormatTime(wait_until_));
    }
    if (as_array_) body += ']';
    const std::string id = fmt::format("{}-{}-{}", deliver::DeliveryId(outgoing), accepted_ + 1, end);
    net::HttpRequest request = net::WebhookRequest(endpoint_, id, std::move(body), now,
                                                   as_array_ ? "application/json" : "application/x-ndjson");
    request.headers.insert(request.headers.end(), {{"Idempotency-Key", id},
                                                   {"Weir-Product", net::PercentEncode(outgoing.product)},
                                                   {"Weir-Feed", net::PercentEncode(outgoing.batch.feed)},
                                                   {"Weir-Batch", net::PercentEncode(outgoing.batch.name)},
                                                   {"Weir-Generation", std::to_string(outgoing.generation)}});
    const net::HttpResponse response = net::Send(request);
    if (!response.ok()) {
      wait_until_ = now + std::min<Duration>(net::RetryAfter(response, now).value_or(Duration(0)),
                                             std::chrono::hours(1));
      Fail(ErrorCode::kUnavailable, "{}", net::DescribeRefusal(endpoint_.url, response));
    }
    accepted_ = end;
  }

  net::Endpoint endpoint_;
  bool as_array_ = false;
  int64_t max_records_ = 1000;

  // How much of a batch the receiver has, so that a retry resumes there.
  std::string progress_key_;
  int64_t accepted_ = 0;
  Time wait_until_;
};

const deliver::SinkRegistration kWebhookSink("webhook", [](const Setting& sink) {
  return std::make_shared<WebhookSink>(sink);
});

}  // namespace
}  // namespace weir::sinks
