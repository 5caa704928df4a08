#include "http/metrics.h"

#include <algorithm>

#include "http/api.h"
#include "report/status.h"

namespace weir::http {
namespace {

double UnixSeconds(Time time) { return static_cast<double>(ToMillis(time)) / 1000; }

void WriteProductMetrics(const view::Deps& deps, Time now, PrometheusText& text) {
  std::vector<Json> products;
  products.reserve(deps.options.products.size());
  for (const config::ProductOptions& product : deps.options.products)
    products.push_back(report::ProductReport(deps, product));
  const auto each = [&](const std::function<double(const Json&)>& value) {
    for (const Json& product : products) text.Sample({{"product", product["name"].text()}}, value(product));
  };

  text.Gauge("weir_product_held", "1 while the product's gate is held.");
  each([](const Json& product) { return product["gate"].text() == "held"; });
  text.Gauge("weir_product_sink_failing", "1 while deliveries to the product's sink fail.");
  each([](const Json& product) { return !product["sink_error"].is_null(); });
  text.Gauge("weir_product_backlog_records", "Inspected records that the product does not have yet.");
  each([](const Json& product) { return product["backlog"].AsDouble(); });
  text.Gauge("weir_product_lag_seconds", "How long the oldest batch that the product lacks has waited.");
  each([&](const Json& product) {
    return UnixSeconds(now) - UnixSeconds(ParseTime(product["oldest_waiting"].text()).value_or(now));
  });
  text.Counter("weir_product_delivered_records_total",
               "Records delivered in the product's present generation.");
  for (const Json& product : products) {
    for (const Json& input : product["inputs"].items()) {
      text.Sample({{"product", product["name"].text()}, {"feed", input["feed"].text()}},
                  input["delivered"].AsDouble());
    }
  }
}

void WriteFeedMetrics(const config::Options& options, control::Tables& tables, PrometheusText& text) {
  const auto each = [&](const std::function<std::optional<double>(const std::string&)>& value) {
    for (const config::FeedOptions& feed : options.feeds) {
      if (const std::optional<double> known = value(feed.name)) text.Sample({{"feed", feed.name}}, *known);
    }
  };
  text.Gauge("weir_feed_uninspected_batches", "Batches that have landed and await inspection.");
  each([&](const std::string& feed) { return tables.batches.CountUninspected(feed); });
  text.Gauge("weir_feed_stalled", "1 while the feed's next batch cannot be inspected.");
  each([&](const std::string& feed) { return tables.feeds.Get(feed).stalled.empty() ? 0 : 1; });
  text.Gauge("weir_feed_last_landed_timestamp_seconds", "When the feed's latest batch landed.");
  each([&](const std::string& feed) {
    const std::vector<control::Batch> last = tables.batches.Latest(feed, 1);
    return last.empty() ? std::nullopt : std::optional(UnixSeconds(last.front().arrived));
  });
  text.Counter("weir_findings_total", "Findings of every severity.");
  for (const control::FindingCount& count : tables.findings.Counts())
    text.Sample({{"feed", count.feed}, {"kind", count.kind}}, static_cast<double>(count.findings));
  text.Gauge("weir_incidents", "Incidents that are not resolved.");
  const std::vector<control::Incident> incidents = tables.incidents.Unresolved();
  for (const auto state :
       {control::State::kContained, control::State::kAwaitingApproval, control::State::kReplaying}) {
    text.Sample({{"state", std::string(Name(state))}},
                static_cast<double>(std::ranges::count(incidents, state, &control::Incident::state)));
  }
}

void WriteDiskMetrics(FileSystem& files, const config::Options& options, PrometheusText& text) {
  uint64_t log_bytes = 0;
  const bool has_log = files.Stat(options.state.log()).has_value();  // Among workers, only one has.
  for (const std::string& name : has_log ? files.List(options.state.log()) : std::vector<std::string>()) {
    log_bytes += files.Stat(JoinPath(options.state.log(), name)).value_or(FileInfo()).size;
  }
  const DiskSpace space = files.Space(options.state.root);
  text.Gauge("weir_log_bytes", "The size of the landing log.");
  text.Sample({}, static_cast<double>(log_bytes));
  text.Gauge("weir_disk_free_bytes", "Free space on the state folder's disk.");
  text.Sample({}, static_cast<double>(space.free_bytes));
  text.Gauge("weir_disk_size_bytes", "The size of the state folder's disk.");
  text.Sample({}, static_cast<double>(space.total_bytes));
}

Response AnswerMetrics(const Visit& visit) {
  const service::Host::Lease lease = visit.api.host().Borrow();
  PrometheusText text;
  WriteProductMetrics(lease.workspace().for_view(), lease.workspace().clock().Now(), text);
  WriteFeedMetrics(lease.workspace().options(), lease.workspace().tables(), text);
  WriteDiskMetrics(lease.workspace().files(), lease.workspace().options(), text);
  text.Counter("weir_decisions_lock_seconds_total",
               "Time for which this worker has held the locks of feeds, added up.");
  text.Sample({}, cluster::SecondsSpentDeciding());
  visit.api.counts().WriteTo(text);
  return {.content_type = std::string(PrometheusText::kContentType), .body = text.text()};
}

const EndpointRegistration kMetricsEndpoint{
    {"metrics", "Metrics in Prometheus's text format", service::Role::kRead, "GET /metrics", AnswerMetrics}};

}  // namespace

void RequestCounts::Add(const std::string& operation, int status, double seconds) {
  const std::scoped_lock lock(mutex_);
  ++requests_[{operation, status}];
  seconds_[operation] += seconds;
}

void RequestCounts::WriteTo(PrometheusText& text) {
  const std::scoped_lock lock(mutex_);
  text.Counter("weir_http_requests_total", "Requests answered.");
  for (const auto& [key, count] : requests_)
    text.Sample({{"operation", key.first}, {"code", std::to_string(key.second)}}, static_cast<double>(count));
  text.Counter("weir_http_request_seconds_total", "Time spent answering requests.");
  for (const auto& [operation, seconds] : seconds_) text.Sample({{"operation", operation}}, seconds);
}

}  // namespace weir::http
