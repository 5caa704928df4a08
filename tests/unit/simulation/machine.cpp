#include "machine.h"

#include "base/hash.h"
#include "base/text.h"
#include "config/parse.h"
#include "inspect/inspection.h"
#include "recover/release.h"
#include "recover/shadow/shadow.h"
#include "recover/verify.h"

namespace weir::simulation {
namespace {

constexpr std::string_view kConfiguration = R"(
state: /state
feeds: {orders: {}, customers: {}}
products:
  sales: {inputs: {orders: [category_code]}, sink: {directory: /out/sales, join: true}}
  joined: {inputs: {orders: [category_code], customers: [region]}, sink: {directory: /out/joined, format: jsonl, join: true}}
  totals: {inputs: {orders: [amount]}, sink: {directory: /out/totals}}
)";
constexpr const char* kTrial =
    "  trial: {inputs: {orders: [category_code]}, mode: observe, sink: {directory: /out/trial}}\n";
constexpr const char* kRepair = "steps:\n  - move: {from: category.code, to: category_code}\n";
constexpr IncidentId kIncident{1};

void RequireDelivered(const deliver::Deliveries& deliveries) {
  for (const auto& [product, delivered] : deliveries) {
    if (delivered.failure) throw Error(*delivered.failure);
  }
}

}  // namespace

service::Workspace& Machine::workspace() {
  if (workspace_) return *workspace_;
  service::Config config{
      .path = "/weir.yaml",
      .folder = "/",
      .root = Setting::Parse(std::string(kConfiguration) + (with_trial_ ? kTrial : ""), "/weir.yaml")};
  config.options = config::ParseOptions(config.root, config.folder, deliver::DescribeSink);
  const service::Surroundings surroundings{
      disk_.get(), &clock, sqlite_.name(), {.segment_bytes = 800, .frame_bytes = 160}};
  workspace_ = std::make_unique<service::Workspace>(config, service::Workspace::TryLock(config, surroundings),
                                                    surroundings);
  return *workspace_;
}

// The disk stops first, so that no destructor can tidy up.
void Machine::Stop() {
  disk_->Plan(Fault::kStop, 1);
  workspace_.reset();
}

void Machine::Kill() {
  Stop();
  disk_->Restart();
}

void Machine::CutPower(uint64_t seed) {
  Stop();
  disk_->CutPower(seed);
}

void Machine::Ingest(const std::string& feed, int day) {
  std::string lines;
  for (int number = 0; number < kRecordsPerBatch; ++number)
    lines += MakeRecord(feed, day, number, false).Dump() + "\n";
  const auto bytes = StringSource(lines);
  workspace().intake().Land(
      {{.feed = feed, .name = fmt::format("2026-01-{:02}.jsonl", day), .bytes = bytes.get()}});
}

void Machine::Advance() {
  inspect::InspectPending(workspace().for_inspect());
  std::vector<std::string> products;
  for (const config::ProductOptions& product : workspace().options().products)
    products.push_back(product.name);
  RequireDelivered(deliver::DeliverEach(workspace().for_deliver(), products));
  recover::VerifyReplays(workspace().for_contain());
}

void Machine::TestRepair() {
  const repair::Repair repair = repair::Repair::Parse(kRepair, "fix.yaml", nullptr);
  const control::ShadowResult result =
      recover::Shadow(workspace().for_inspect(), kIncident, {repair.sha256(), repair}, "ana");
  if (!result.passed) Fail(ErrorCode::kRefused, "shadow failed: {}", Json(result.problems).Dump());
}

void Machine::Approve() {
  if (workspace().tables().incidents.Get(kIncident).state == control::State::kResolved) return;
  recover::Approve(workspace().for_inspect(), {kIncident, Sha256Hex(kRepair), 100, "ana"});
}

Json MakeRecord(const std::string& feed, int day, int number, bool as_expected) {
  Json record = Json::Object({{"id", fmt::format("{}-{}-{}", feed, day, number)}});
  if (feed == "customers") {
    record.Set("region", number == 0 ? "north" : "south");
    return record;
  }
  const std::string code = fmt::format("C{}", number);
  record.Set("amount", 10 + day + number);
  if (as_expected || day < kDayOfChange) {
    record.Set("category_code", code);
  } else {
    record.Set("category", Json::Object({{"code", code}}));
  }
  return record;
}

std::vector<Json> Received(const SimulatedDisk& disk, const std::string& product) {
  std::multimap<std::string, std::string> by_name;
  for (const auto& [path, bytes] : disk.Contents()) {
    if (path.starts_with("/out/" + product + "/") && !BaseName(path).starts_with('.'))
      by_name.emplace(BaseName(path), bytes);
  }
  std::vector<Json> records;
  for (const auto& [name, bytes] : by_name) {
    for (const std::string& line : Split(bytes, '\n')) {
      if (!line.empty()) records.push_back(Json::Parse(line));
    }
  }
  return records;
}

}  // namespace weir::simulation
