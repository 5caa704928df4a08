#include <algorithm>

#include "base/text.h"
#include "outbound/alerts/render.h"

namespace weir::outbound {
namespace {

// Long enough for a daily `weir check` to keep an alert firing. Ends are always sent.
constexpr Duration kAlertLifetime = std::chrono::hours(26);
constexpr Duration kNoticeLifetime = std::chrono::minutes(5);

const char* PagerSeverity(const Message& message) {
  if (message.status == Message::Status::kNotice) return "info";
  return message.severity == detect::Severity::kBreaking ? "critical" : "warning";
}

Json TextOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace

Json RenderPagerDuty(const Message& message, const Envelope& envelope, const std::string& routing_key) {
  Json event = Json::Object(
      {{"routing_key", routing_key}, {"event_action", "trigger"}, {"dedup_key", envelope.thread}});
  if (message.status == Message::Status::kAcknowledged || message.status == Message::Status::kResolved) {
    event.Set("event_action", message.status == Message::Status::kResolved ? "resolve" : "acknowledge");
    return event;
  }
  Json details = Json::Object();
  for (const Message::Section& section : message.sections)
    details.Set(section.label, SectionText(section, 8000));
  event.Set("payload", Json::Object({{"summary", OneLine(message.title, 1024)},
                                     {"source", message.feed.empty() ? "weir" : OneLine(message.feed, 255)},
                                     {"severity", PagerSeverity(message)},
                                     {"timestamp", FormatTime(message.started)},
                                     {"custom_details", std::move(details)}}));
  event.Set("client", "Weir");
  if (!message.url.empty()) {
    event.Set("links", Json::Array({Json::Object({{"href", message.url}, {"text", "Open in Weir"}})}));
  }
  return event;
}

Json RenderAlertmanager(const Message& message, const Envelope& envelope, const net::Headers& labels) {
  const bool notice = message.status == Message::Status::kNotice;
  // The labels are the alert's identity, so they hold nothing that changes within a thread.
  Json identity = Json::Object({{"alertname", notice                     ? "WeirNotice"
                                              : message.incident.empty() ? "WeirWarning"
                                                                         : "WeirIncident"},
                                {"thread", envelope.thread},
                                {"severity", PagerSeverity(message)}});
  if (!message.feed.empty()) identity.Set("feed", message.feed);
  if (!message.incident.empty()) identity.Set("incident", message.incident);
  for (const auto& [name, value] : labels) identity.Set(name, value);

  Time ends = envelope.now + (notice ? kNoticeLifetime : kAlertLifetime);
  // A moment ago, in case the receiver's clock is behind.
  if (message.status == Message::Status::kResolved) ends = envelope.now - std::chrono::seconds(1);
  Json alert = Json::Object(
      {{"labels", std::move(identity)},
       {"annotations", Json::Object({{"summary", OneLine(message.title, 1024)},
                                     {"description", PlainText(message)},
                                     {"owners", Join(message.owners, ", ")},
                                     {"status", Name(message.status)}})},
       {"startsAt", FormatTime(std::min(message.started, envelope.now - std::chrono::seconds(2)))},
       {"endsAt", FormatTime(ends)}});
  if (!message.url.empty()) alert.Set("generatorURL", message.url);
  return Json::Array({alert});
}

Json RenderWebhook(const Message& message, const Envelope& envelope) {
  Json body = Json::Object({{"version", 1},
                            {"id", envelope.id},
                            {"event", message.event},
                            {"thread", envelope.thread},
                            {"status", Name(message.status)},
                            {"severity", Name(message.severity)},
                            {"title", message.title},
                            {"text", OneLine(message.title, 1024) + "\n" + PlainText(message)},
                            {"feed", TextOrNull(message.feed)},
                            {"incident", TextOrNull(message.incident)},
                            {"owners", message.owners},
                            {"started", FormatTime(message.started)},
                            {"url", TextOrNull(message.url)}});
  for (const Json::Member& member : message.data.members()) body.Set(member.key, member.value);
  return body;
}

}  // namespace weir::outbound
