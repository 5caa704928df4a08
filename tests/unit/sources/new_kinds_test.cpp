// A source and a sink that nothing outside this file knows of.

#include <gmock/gmock.h>

#include "base/files.h"
#include "deliver/delivery.h"
#include "deliver/record_stream.h"
#include "inspect/inspection.h"
#include "service/connections/doctor.h"
#include "service/workspace.h"
#include "sources/runner.h"
#include "sources/source.h"
#include "support/fake_clock.h"
#include "support/temp_folder.h"

namespace weir::sources {
namespace {

// Each run lands one record, with the next multiple of its step.
class CounterSource final : public Source {
 public:
  explicit CounterSource(const Setting& source) : step_(source.Require("counter").AsInt()) {
    source.AllowKeys({"counter", "every"});
  }

  std::vector<SourceNotice> Fetch(const SourceContext& /*context*/, SourceIntake& intake) const override {
    const int64_t next = intake.State().IntOr(0) + step_;
    const std::string line = Json::Object({{"n", next}}).Dump() + "\n";
    intake.Land(fmt::format("count-{}.jsonl", next), *StringSource(line), next);
    return {};
  }

  Duration default_every() const override { return std::chrono::hours(1); }

 private:
  const int64_t step_;
};

const SourceRegistration kCounterSource({.key = "counter",
                                         .example = "STEP",
                                         .make = [](const Setting& source) {
                                           return std::make_unique<CounterSource>(source);
                                         }});

std::vector<std::string> noted_records;

class NotebookSink final : public deliver::Sink {
 public:
  deliver::Receipt Write(const deliver::OutgoingBatch& outgoing, FileSystem& /*files*/) override {
    deliver::RecordStream stream(outgoing.view);
    for (Json record; stream.Next(record);) noted_records.push_back(record.Dump());
    return {outgoing.view.records};
  }
};

const deliver::SinkRegistration kNotebookSink("notebook", [](const Setting&) {
  return std::make_shared<NotebookSink>();
});

class NewKinds : public ::testing::Test {
 protected:
  NewKinds() { noted_records.clear(); }

  void Open(const std::string& source) {
    WriteFile(SystemFiles(), folder_ / "weir.yaml",
              "feeds: {numbers: {source: " + source +
                  "}}\n"
                  "products: {notes: {inputs: {numbers: [n]}, sink: {notebook: true}}}\n");
    const service::Config config = service::LoadConfig(SystemFiles(), folder_ / "weir.yaml");
    workspace_.emplace(config, service::Workspace::TryLock(config), service::Surroundings{.clock = &clock_});
  }

  // Returns how many batches landed.
  int64_t RunAfter(Duration pause) {
    clock_.Advance(pause);
    const int64_t landed = RunSourceIfDue(workspace_->for_sources(), workspace_->options().Feed("numbers"),
                                          folder_.path(), clock_.Now());
    inspect::InspectPending(workspace_->for_inspect());
    deliver::Deliver(workspace_->for_deliver(), "notes");
    return landed;
  }

  testing::TempFolder folder_;
  testing::FakeClock clock_;
  std::optional<service::Workspace> workspace_;
};

TEST_F(NewKinds, AFeedLandsAndIsDeliveredThroughThem) {
  Open("{counter: 5}");
  EXPECT_EQ(RunAfter({}), 1);
  EXPECT_EQ(RunAfter({}), 0);
  EXPECT_EQ(RunAfter(std::chrono::hours(1)), 1);
  EXPECT_THAT(noted_records, ::testing::ElementsAre(R"({"n":5})", R"({"n":10})"));
}

TEST_F(NewKinds, EveryOverrulesTheDefault) {
  Open("{counter: 1, every: 1s}");
  EXPECT_EQ(RunAfter({}), 1);
  EXPECT_EQ(RunAfter(std::chrono::seconds(1)), 1);
}

TEST_F(NewKinds, DoctorSaysThatItCouldNotTryThem) {
  Open("{counter: 1}");
  const Json report = service::Diagnose(*workspace_, false);
  std::vector<std::string> unchecked;
  for (const Json& check : report["checks"].items()) {
    if (check["result"].text() == "unchecked") unchecked.push_back(check["subject"].text());
  }
  EXPECT_THAT(unchecked, ::testing::ElementsAre("source of numbers", "sink of notes"));
}

TEST_F(NewKinds, MessagesListTheNewSource) {
  for (const auto& [source, message] : std::map<std::string, std::string>{
           {"{every: 1h}", "needs one of directory, poll, command, s3, azure, gcs, adbc, counter, delta"},
           {"{countr: 1}", "did you mean 'counter'?"},
           {"5",
            "expected {directory: PATH}, {poll: URL}, {command: [PROGRAM, ...]}, {counter: STEP} or {kafka: "
            "TOPIC}"}}) {
    EXPECT_THAT([&] { Open(source); }, ::testing::ThrowsMessage<Error>(::testing::HasSubstr(message)));
  }
}

}  // namespace
}  // namespace weir::sources
