#include <gmock/gmock.h>

#include "outbound/alerts/notifier.h"
#include "support/fake_clock.h"
#include "support/http_stub.h"
#include "support/temp_folder.h"
#include "support/test_database.h"

namespace weir::outbound {
namespace {

using std::chrono::hours;
using std::chrono::minutes;
using ::testing::ElementsAre;
using testing::HttpStub;

class AlertDelivery : public ::testing::Test {
 protected:
  void Tell(const std::string& incident, const std::string& event, bool needs_person = true) {
    const Message message{
        .event = event,
        .thread = "incident-" + incident,
        .status = event == "resolved" ? Message::Status::kResolved : Message::Status::kFiring,
        .incident = incident,
        .started = clock_.Now()};
    Outbox outbox(*tables_, clock_);
    Notifier(*tables_, outbox).Tell(destinations_, {message, event, needs_person}, clock_.Now());
  }

  // Opens the state anew, as after a restart, and returns what the receiver is sent.
  std::vector<std::string> Flush(Outbox::Pace pace = Outbox::Pace::kBackOff) {
    tables_.reset();
    database_.reset();
    database_ = testing::OpenControlState(folder_ / "state.db");
    tables_ = std::make_unique<control::Tables>(*database_);
    const size_t before = receiver_.requests().size();
    Outbox(*tables_, clock_).Flush(destinations_, pace);
    const auto requests = receiver_.requests();
    std::vector<std::string> sent;
    for (size_t i = before; i < requests.size(); ++i) {
      const Json body = Json::Parse(requests[i].body);
      sent.push_back(body["incident"].text() + " " + body["event"].text());
    }
    return sent;
  }

  testing::TempFolder folder_;
  testing::FakeClock clock_;
  std::unique_ptr<store::Database> database_ = testing::OpenControlState(folder_ / "state.db");
  std::unique_ptr<control::Tables> tables_ = std::make_unique<control::Tables>(*database_);
  std::function<net::HttpResponse(const std::string&)> answer_ = [](auto&) { return net::HttpResponse{200}; };
  HttpStub receiver_{[this](const HttpStub::Request& request) { return answer_(request.body); }};
  std::vector<Destination> destinations_ = {
      {.name = "hook", .remind = hours(4), .endpoint = {receiver_.url("/a")}}};
};

TEST_F(AlertDelivery, BacksOffThenSendsInOrderUnderTheSameId) {
  answer_ = [](auto&) { return net::HttpResponse{503}; };
  Tell("1", "opened");
  Tell("1", "resolved");
  EXPECT_THAT(Flush(), ElementsAre("1 opened"));
  EXPECT_THAT(Flush(), ElementsAre());
  answer_ = [](auto&) { return net::HttpResponse{200}; };
  clock_.Advance(minutes(1));
  EXPECT_THAT(Flush(), ElementsAre("1 opened", "1 resolved"));
  EXPECT_EQ(receiver_.requests()[0].Header("webhook-id"), receiver_.requests()[1].Header("webhook-id"));
  EXPECT_NE(receiver_.requests()[1].Header("webhook-id"), receiver_.requests()[2].Header("webhook-id"));
  EXPECT_THAT(Flush(), ElementsAre());
}

TEST_F(AlertDelivery, RetriesAndRemindersGoOnWhenTheClockGoesBack) {
  answer_ = [](auto&) { return net::HttpResponse{503}; };
  Tell("1", "opened");
  Flush();
  answer_ = [](auto&) { return net::HttpResponse{200}; };
  clock_.Advance(-hours(48));
  EXPECT_THAT(Flush(), ElementsAre("1 opened"));
  Tell("1", "opened");
  EXPECT_THAT(Flush(), ElementsAre("1 reminder"));
  Tell("1", "opened");
  EXPECT_THAT(Flush(), ElementsAre());
}

TEST_F(AlertDelivery, AMessageThatCannotBeStruckOffIsNotSentAgain) {
  Tell("1", "opened");
  Outbox outbox(*tables_, clock_);
  const char* read_only =
      database_->shared() ? "SET default_transaction_read_only = {}" : "PRAGMA query_only = {}";
  database_->ExecuteScript(fmt::format(fmt::runtime(read_only), 1));
  for (int i = 0; i < 3; ++i) EXPECT_ANY_THROW(outbox.Flush(destinations_, Outbox::Pace::kBackOff));
  database_->ExecuteScript(fmt::format(fmt::runtime(read_only), 0));
  outbox.Flush(destinations_, Outbox::Pace::kBackOff);
  EXPECT_EQ(receiver_.requests().size(), 1U);
  EXPECT_EQ(outbox.Health("hook").waiting, 0);
}

TEST_F(AlertDelivery, ObeysRetryAfterEvenInAHurry) {
  answer_ = [](auto&) { return net::HttpResponse{429, {{"Retry-After", "600"}}}; };
  Tell("1", "opened");
  Flush();
  clock_.Advance(minutes(9));
  EXPECT_THAT(Flush(Outbox::Pace::kNow), ElementsAre());
  clock_.Advance(minutes(1));
  EXPECT_THAT(Flush(), ElementsAre("1 opened"));
}

TEST_F(AlertDelivery, AMessageThatKeepsFailingBlocksOnlyItsThread) {
  answer_ = [](auto& body) {
    return net::HttpResponse{Json::Parse(body)["incident"].text() == "1" ? 500 : 200};
  };
  Tell("1", "opened");
  Tell("1", "resolved");
  Tell("2", "opened");
  Flush();
  EXPECT_THAT(Flush(Outbox::Pace::kNow), ElementsAre("2 opened", "1 opened"));
}

TEST_F(AlertDelivery, ARefusalIsFinalUntilTheAddressIsMended) {
  answer_ = [](auto&) { return net::HttpResponse{404, {}, "no_service"}; };
  Tell("1", "opened");
  Flush();
  const DestinationHealth health = Outbox(*tables_, clock_).Health("hook");
  EXPECT_TRUE(health.refused);
  EXPECT_THAT(health.problem, ::testing::EndsWith("HTTP 404 (no_service)"));
  Tell("1", "opened");
  EXPECT_THAT(Flush(Outbox::Pace::kNow), ElementsAre());
  destinations_[0].endpoint.url = receiver_.url("/b");
  Tell("1", "opened");
  EXPECT_THAT(Flush(), ElementsAre("1 opened"));
}

TEST_F(AlertDelivery, RemindsWhileAPersonIsNeededAndNeverPilesRemindersUp) {
  Tell("1", "opened");
  clock_.Advance(hours(5));
  Tell("1", "opened");
  EXPECT_THAT(Flush(), ElementsAre("1 opened"));
  Tell("1", "opened");
  Tell("1", "opened");
  EXPECT_THAT(Flush(), ElementsAre("1 reminder"));
  Tell("1", "acknowledged", false);
  EXPECT_THAT(Flush(), ElementsAre("1 acknowledged"));
  clock_.Advance(hours(50));
  Tell("1", "acknowledged", false);
  Tell("1", "resolved");
  Tell("1", "resolved");
  Tell("1", "reopened");
  EXPECT_THAT(Flush(), ElementsAre("1 resolved", "1 reopened"));
}

TEST_F(AlertDelivery, ADailyJobIsClaimedOnceAfterItsHour) {
  Outbox outbox(*tables_, clock_);
  Notifier notifier(*tables_, outbox);
  const Time midnight = clock_.Now();
  const auto claim = [&](int hour) {
    return notifier.Claim("digest", hours(24), hours(8), midnight + hours(hour));
  };
  EXPECT_EQ(claim(0), std::nullopt);
  EXPECT_EQ(claim(7), std::nullopt);
  EXPECT_EQ(claim(9), midnight);
  EXPECT_EQ(claim(31), std::nullopt);
  EXPECT_EQ(claim(100), midnight + hours(9));
}

TEST_F(AlertDelivery, ADailyJobIsClaimedOnceOnTheDaysThatClocksChange) {
  Outbox outbox(*tables_, clock_);
  Notifier notifier(*tables_, outbox);
  const Zone berlin("Europe/Berlin");
  const auto claims = [&](const char* from) {
    std::vector<std::string> times;
    for (Time now = *ParseTime(from); now < *ParseTime(from) + hours(60); now += std::chrono::minutes(15)) {
      if (notifier.Claim(from, hours(24), std::chrono::minutes(150), now, berlin))
        times.push_back(FormatTime(now));
    }
    return times;
  };
  EXPECT_THAT(claims("2026-03-28"),
              ElementsAre("2026-03-28T01:30:00Z", "2026-03-29T01:00:00Z", "2026-03-30T00:30:00Z"));
  EXPECT_THAT(claims("2026-10-24"),
              ElementsAre("2026-10-24T00:30:00Z", "2026-10-25T00:30:00Z", "2026-10-26T01:30:00Z"));
}

}  // namespace
}  // namespace weir::outbound
