// One incident from first batch to replay. Each of its I/O calls is made to fail in turn; then Weir
// recovers, the step that was not acknowledged is tried again, and the sinks are checked, with what Weir says
// of them.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "deliver/plan.h"
#include "inspect/inspection.h"
#include "machine.h"
#include "report/escapes.h"
#include "report/gate.h"
#include "report/incidents.h"

namespace weir::simulation {
namespace {

struct Step {
  enum class Kind { kLand, kAdvance, kShadow, kApprove } kind;
  std::string feed;
  int day = 0;
};

const std::vector<Step> kStory = {{Step::Kind::kLand, "orders", 1},
                                  {Step::Kind::kLand, "orders", 2},
                                  {Step::Kind::kAdvance},
                                  {Step::Kind::kLand, "orders", 3},
                                  {Step::Kind::kLand, "customers", 3},
                                  {Step::Kind::kAdvance},
                                  {Step::Kind::kShadow},
                                  {Step::Kind::kApprove},
                                  {Step::Kind::kLand, "orders", 4},
                                  {Step::Kind::kAdvance}};
constexpr size_t kApprovalStep = 7;

void Perform(Machine& machine, const Step& step) {
  switch (step.kind) {
    case Step::Kind::kLand:
      return machine.Ingest(step.feed, step.day);
    case Step::Kind::kAdvance:
      return machine.Advance();
    case Step::Kind::kShadow:
      return machine.TestRepair();
    case Step::Kind::kApprove:
      return machine.Approve();
  }
}

// What a product is promised once `steps` of the story are done. It knows nothing of Weir.
std::vector<std::string> PromisedBatch(const std::string& product, size_t steps) {
  std::vector<std::string> promised;
  for (size_t i = 0; i < steps; ++i) {
    const Step& step = kStory[i];
    if (step.kind != Step::Kind::kLand || (step.feed == "customers" && product != "joined")) continue;
    const bool held = product == "sales" || product == "joined";
    if (held && step.day >= kDayOfChange && steps <= kApprovalStep) break;
    // The others got the changed batch before there was a repair.
    const bool repaired = held || i > kApprovalStep;
    for (int number = 0; number < kRecordsPerBatch; ++number)
      promised.push_back(MakeRecord(step.feed, step.day, number, repaired).Dump());
  }
  return promised;
}

// With `complete`, each sink must hold exactly what is promised. Otherwise it may lack some of that.
void CheckSinks(const SimulatedDisk& disk, size_t steps, bool complete) {
  for (const std::string product : {"sales", "joined", "totals", "trial"}) {
    std::vector<std::string> received;
    for (const Json& record : Received(disk, product)) received.push_back(record.Dump());
    std::vector<std::string> promised = PromisedBatch(product, steps);
    if (!complete)
      std::erase_if(promised,
                    [&](const std::string& record) { return std::ranges::count(received, record) == 0; });
    ASSERT_EQ(received, promised) << product;
  }
}

// An open gate must mean that the sink has all that has landed, as the product expects it. With `settled`,
// nothing is on its way, so the reverse holds too. Observe mode shuts no gate.
void CheckGates(Machine& machine, bool settled) {
  service::Workspace& workspace = machine.workspace();
  for (const config::ProductOptions& product : workspace.options().products) {
    bool every_input_has_sent = true;
    std::multiset<std::string> landed;
    for (const auto& [feed, use] : product.inputs) {
      const std::vector<control::Batch> batches = workspace.tables().batches.After(feed, {});
      every_input_has_sent &= !batches.empty();
      for (const control::Batch& batch : batches) {
        for (int number = 0; number < kRecordsPerBatch; ++number)
          landed.insert(MakeRecord(feed, std::stoi(batch.name.substr(8)), number, true)["id"].text());
      }
    }
    std::multiset<std::string> received;
    for (const Json& record : Received(machine.disk(), product.name)) received.insert(record["id"].text());
    const Json gate = report::GateReport(workspace.for_view(), product, machine.clock.Now(), {});
    const bool may_run = every_input_has_sent && received == landed;
    if (settled || gate["open"].AsBool()) {
      EXPECT_EQ(gate["open"].AsBool(), may_run) << gate.Dump();
    }
  }
}

// `escaped` must list just the changed records in the sinks of the products that use the field.
void CheckEscaped(Machine& machine) {
  std::vector<std::string> truth;
  for (const std::string product : {"joined", "sales", "trial"}) {
    for (const Json& record : Received(machine.disk(), product)) {
      if (!record["category"].is_null()) truth.push_back(product + " " + record["id"].text());
    }
  }
  std::vector<std::string> listed;
  for (const control::Incident& incident : machine.workspace().tables().incidents.Latest(10)) {
    const Json escaped = report::EscapedRecords(machine.workspace().for_view(), incident, 100);
    for (const Json& one : escaped["records"].items()) {
      const Json record = MakeRecord("orders", std::stoi(one["batch"].text().substr(8)),
                                     static_cast<int>(one["line"].AsInt()) - 1, false);
      listed.push_back(one["product"].text() + " " + record["id"].text());
    }
    EXPECT_EQ(report::IncidentReport(machine.workspace().for_view(), incident)["escaped"].AsInt(),
              std::ssize(truth));
  }
  EXPECT_EQ(listed, truth);
}

enum class Aftermath { kCarryOn, kKill, kPowerCut, kTornPowerCut };

struct Trouble {
  std::string name;
  Fault fault;
  Aftermath aftermath;
};

void PrintTo(const Trouble& trouble, std::ostream* out) { *out << trouble.name; }

// Runs the story from step `first` with one call of that step failing. False if it makes fewer calls.
bool RunWithTrouble(const SimulatedDisk& start, size_t first, const Trouble& trouble, int call) {
  Machine machine(start.Clone(), /*with_trial=*/true);
  if (first > 0) machine.workspace();
  machine.disk().Plan(trouble.fault, call);
  size_t next = first;
  try {
    Perform(machine, kStory[first]);
    ++next;
  } catch (const Error& error) {
    EXPECT_TRUE(machine.disk().struck()) << error.what();
  }
  if (!machine.disk().struck()) return false;
  SCOPED_TRACE(fmt::format("step {}, call {}: {}", first, call, machine.disk().struck_call()));

  machine.disk().Heal();
  if (trouble.aftermath == Aftermath::kKill) machine.Kill();
  if (trouble.aftermath == Aftermath::kPowerCut) machine.CutPower(0);
  if (trouble.aftermath == Aftermath::kTornPowerCut) machine.CutPower(first * 1000 + call);
  CheckSinks(machine.disk(), first + 1, false);

  // As far as the next delivery. What was acknowledged is never repeated, so if it is lost that shows.
  try {
    CheckGates(machine, false);
    for (; next == first || kStory[next - 1].kind != Step::Kind::kAdvance; ++next)
      Perform(machine, kStory[next]);
    machine.CutPower(0);
    CheckSinks(machine.disk(), next, true);
    const std::vector<control::Incident> incidents = machine.workspace().tables().incidents.Latest(10);
    EXPECT_EQ(incidents.size(), next > 3 ? 1U : 0U);
    for (const control::Incident& incident : incidents) {
      EXPECT_EQ(Name(incident.state), next == kStory.size() ? "resolved" : "contained");
    }
    machine.Advance();
    CheckSinks(machine.disk(), next, true);
    CheckGates(machine, true);
    CheckEscaped(machine);
  } catch (const Error& error) {
    ADD_FAILURE() << "Weir did not recover: " << error.what();
  }
  return true;
}

TEST(Approval, CountsADeliveryThatWasOnItsWayWhenItWasGiven) {
  Machine machine;
  for (int day = 1; day <= kDayOfChange; ++day) machine.Ingest("orders", day);
  service::Workspace& workspace = machine.workspace();
  inspect::InspectPending(workspace.for_inspect());
  const config::ProductOptions& sales = workspace.options().Product("sales");
  const std::vector<deliver::OutgoingBatch> outgoing_batches =
      deliver::NextBatches(workspace.for_deliver(), sales, 1);
  const deliver::Receipt receipt =
      workspace.outputs().Of("sales").sink->Write(outgoing_batches.at(0), machine.disk());

  machine.TestRepair();
  machine.Approve();
  const deliver::Checkpoints checkpoints =
      deliver::CheckpointsOf(workspace.tables(), workspace.outputs().Of("sales"));
  checkpoints.Commit(deliver::ProgressOf(checkpoints, outgoing_batches, {receipt}));
  machine.Advance();
  EXPECT_EQ(Name(workspace.tables().incidents.Get(IncidentId{1}).state), "resolved");
}

class Incident : public ::testing::TestWithParam<Trouble> {};

TEST_P(Incident, NothingAcknowledgedIsLostDoubledOrReordered) {
  auto start = std::make_unique<SimulatedDisk>();
  int runs = 0;
  for (size_t step = 0; step < kStory.size(); ++step) {
    for (int call = 1; RunWithTrouble(*start, step, GetParam(), call); ++call, ++runs) {
      if (HasFailure()) return;
    }
    Machine machine(std::move(start), /*with_trial=*/true);
    Perform(machine, kStory[step]);
    machine.Kill();
    start = machine.disk().Clone();
  }
  CheckSinks(*start, kStory.size(), true);
  EXPECT_GT(runs, 100);
  RecordProperty("runs", runs);
}

INSTANTIATE_TEST_SUITE_P(EveryCall, Incident,
                         ::testing::Values(Trouble{"PowerCut", Fault::kStop, Aftermath::kPowerCut},
                                           Trouble{"TornPowerCut", Fault::kStop, Aftermath::kTornPowerCut},
                                           Trouble{"Kill", Fault::kStop, Aftermath::kKill},
                                           Trouble{"OneError", Fault::kErrorOnce, Aftermath::kCarryOn},
                                           Trouble{"LastingErrors", Fault::kErrorLasting, Aftermath::kKill},
                                           Trouble{"FullDisk", Fault::kFull, Aftermath::kCarryOn}),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace weir::simulation
