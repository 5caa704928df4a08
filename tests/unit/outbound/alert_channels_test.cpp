#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/error.h"
#include "base/text.h"
#include "outbound/alerts/send.h"

namespace weir::outbound {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

AlertOptions AlertsFrom(const std::string& yaml) {
  return ParseAlertOptions(Setting::Parse("alerts: " + yaml, "weir.yaml")["alerts"]);
}

Message MessageAbout(const std::string& text, size_t lines = 1) {
  return {.event = "opened",
          .thread = "incident-1",
          .severity = detect::Severity::kBreaking,
          .title = "orders: " + text,
          .feed = "orders",
          .incident = "1",
          .owners = {"ana@example.com", "Team Blue"},
          .started = *ParseTime("2026-01-05T10:00:00Z"),
          .sections = {{"What changed", std::vector<std::string>(lines, text)},
                       {"Held", std::vector<std::string>(lines, text)},
                       {"Next", {"weir show " + text}, true}}};
}

Envelope AnEnvelope(bool first = true) {
  return {"msg_1", "weir-1-incident-1", first, *ParseTime("2026-01-05T11:00:00Z")};
}

TEST(AlertOptions, NamesDestinationsAndAppliesDefaults) {
  const AlertOptions options =
      AlertsFrom(R"([{webhook: "http://a.example/"}, {webhook: "http://b.example/", remind: never},
      {pagerduty: 0123456789abcdef0123456789abcdef}, {alertmanager: ["http://c.example", "http://d.example/"]},
      {heartbeat: "http://e.example/", every: 5m}])");
  std::vector<std::string> names;
  names.reserve(options.destinations.size());
  for (const Destination& destination : options.destinations) names.push_back(destination.name);
  EXPECT_THAT(names, ElementsAre("webhook", "webhook-2", "pagerduty", "alertmanager", "alertmanager-2"));
  EXPECT_EQ(options.destinations[0].remind, std::chrono::hours(4));
  EXPECT_EQ(options.destinations[1].remind, std::nullopt);
  EXPECT_EQ(options.destinations[2].severity, detect::Severity::kBreaking);
  EXPECT_EQ(options.destinations[4].endpoint.url, "http://d.example/api/v2/alerts");
  EXPECT_EQ(options.heartbeats.at(0).every, std::chrono::minutes(5));
}

TEST(AlertOptions, ExplainsMistakesWithoutQuotingSecrets) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"[{slak: s3cret}]", "slack"},
      {"[{slack: hooks.example/s3cret}]", "https://"},
      {"[s3cret]", "expected a destination"},
      {"[{pagerduty: s3cret}]", "32-character"},
      {"[{slack: 'http://a.example/s3cret', teams: x}]", "both slack and teams"},
      {"[{webhook: 'http://a.example', secret: 'whsec_s3cret!'}]", "base64"},
      {"[{webhook: 'http://a.example', headers: {A: \"s3cret\\r\\nB: c\"}}]", "header"},
      {"[{email: a@example.com, from: b@example.com, smtp: 'u:s3cret@host'}]", "smtp://"},
      {"[{alertmanager: 'http://a.example', labels: {feed: x}}]", "itself"},
      {"[{slack: 'http://a.example', name: x}, {teams: 'http://a.example', name: x}]", "already called"}};
  for (const auto& test : cases) {
    EXPECT_THAT([&] { AlertsFrom(test.first); },
                ::testing::ThrowsMessage<Error>(
                    AllOf(HasSubstr("weir.yaml:1"), HasSubstr(test.second), Not(HasSubstr("s3cret")))));
  }
}

TEST(AlertRouting, FollowsOwnerFeedAndSeverity) {
  const auto routes = [](const std::string& keys, const Message& message) {
    return Routes(AlertsFrom("[{webhook: 'http://a.example', " + keys + "}]").destinations.at(0), message);
  };
  Message message = MessageAbout("x");
  EXPECT_TRUE(routes("owners: [Team Blue], feeds: orders, severity: breaking", message));
  EXPECT_FALSE(routes("owners: [Team Red]", message));
  EXPECT_FALSE(routes("feeds: [ads]", message));
  message.severity = detect::Severity::kWarning;
  EXPECT_FALSE(routes("severity: breaking", message));
}

RC_GTEST_PROP(AlertRendering, AnyTextStaysTextWithinEachChannelsLimits, ()) {
  const auto pieces = *rc::gen::container<std::vector<std::string>>(
      rc::gen::element<std::string>("<!channel>", "&", "```", "[a](http://x)", "\r\nBcc: x@example.com", "é",
                                    "\xff", "\"", "{{DATE(x)}}", "=?", " "));
  std::string text = "x";
  for (int repeat = *rc::gen::element(1, 12); repeat > 0; --repeat) text += Join(pieces, "");
  const Message message = MessageAbout(text, *rc::gen::element(1, 12));

  const Json slack = RenderSlack(message);
  RC_ASSERT(slack.Dump().size() < 13000U);
  RC_ASSERT(slack.Dump().find('<') == std::string::npos);
  RC_ASSERT(slack["blocks"].At(0)["text"]["text"].text().size() <= 150U);
  for (const Json& block : slack["blocks"].items()) RC_ASSERT(block["text"]["text"].text().size() <= 3000U);

  const std::string teams = RenderTeams(message).Dump();
  RC_ASSERT(teams.size() < 21000U);
  RC_ASSERT(teams.find("\"TextBlock\"") == std::string::npos);
  RC_ASSERT(teams.find("{{DATE") == std::string::npos);

  RC_ASSERT(RenderPagerDuty(message, AnEnvelope(), "key")["payload"]["summary"].text().size() <= 1024U);

  Message warning = message;
  warning.incident.clear();  // Its title becomes the subject.
  const net::Mail mail =
      RenderEmail(warning, AnEnvelope(), {.from = "w@example.com", .to = {"a@example.com"}});
  for (const std::string& line : Split(mail.content.substr(0, mail.content.find("\r\n\r\n")), '\n')) {
    RC_ASSERT(!line.starts_with("Bcc"));
  }
  for (const std::string& line : Split(mail.content, '\n')) RC_ASSERT(line.size() < 998U);
}

TEST(AlertRendering, PagerDutyFollowsOneAlertFromTriggerToResolve) {
  Message message = MessageAbout("x");
  std::vector<std::string> actions;
  for (const auto status :
       {Message::Status::kFiring, Message::Status::kAcknowledged, Message::Status::kResolved}) {
    message.status = status;
    const Json event = RenderPagerDuty(message, AnEnvelope(), "key");
    EXPECT_EQ(event["dedup_key"].text(), "weir-1-incident-1");
    actions.push_back(event["event_action"].text());
  }
  EXPECT_THAT(actions, ElementsAre("trigger", "acknowledge", "resolve"));
}

TEST(AlertRendering, LaterMailsAnswerTheFirstAndReachOwnersThatAreAddresses) {
  const Destination destination{.from = "w@example.com", .to_owners = true};
  const net::Mail first = RenderEmail(MessageAbout("x"), AnEnvelope(), destination);
  const size_t at = first.content.find("Message-ID: ") + 12;
  const std::string id = first.content.substr(at, first.content.find('\r', at) - at);
  EXPECT_THAT(first.to, ElementsAre("ana@example.com"));
  EXPECT_THAT(RenderEmail(MessageAbout("y"), AnEnvelope(false), destination).content,
              AllOf(HasSubstr("In-Reply-To: " + id), Not(HasSubstr("Message-ID: " + id))));
}

TEST(AlertRendering, AMessageIdHasNoSpaces) {
  Envelope envelope = AnEnvelope();
  envelope.thread = "destination on call";
  const net::Mail mail = RenderEmail(MessageAbout("x"), envelope, {.from = "w@example.com"});
  EXPECT_THAT(mail.content, ::testing::ContainsRegex("Message-ID: <[^ >]+@example.com>\r"));
}

}  // namespace
}  // namespace weir::outbound
