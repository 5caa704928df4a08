#include "outbound/alerts/options.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "net/url.h"
#include "time/format.h"

namespace weir::outbound {
namespace {

constexpr Duration kAlertTimeout = std::chrono::seconds(10);

// In the order of Channel, with the heartbeat last.
const std::vector<std::string>& EntryKinds() {
  static const std::vector<std::string> kinds = {"slack", "teams",   "pagerduty", "alertmanager",
                                                 "email", "webhook", "heartbeat"};
  return kinds;
}

size_t KindOfEntry(const Setting& entry) {
  const std::vector<std::string>& kinds = EntryKinds();
  if (!entry.is_map()) entry.Refuse("expected a destination, such as `- webhook: ${ALERT_URL}`");
  const auto given = [&](const std::string& kind) { return entry.Has(kind); };
  const auto found = std::find_if(kinds.begin(), kinds.end(), given);
  if (found == kinds.end()) {
    entry.AllowKeys(kinds);
    entry.Refuse("needs one of " + Join(kinds, ", "));
  }
  if (const auto second = std::find_if(found + 1, kinds.end(), given); second != kinds.end()) {
    entry.Refuse(fmt::format("has both {} and {}; start each with a dash of its own", *found, *second));
  }
  return found - kinds.begin();
}

std::vector<std::string> KeysOfChannel(Channel channel) {
  std::vector<std::string> keys = {
      std::string(Name(channel)), "name", "owners", "feeds", "severity", "timeout", "ca_file"};
  const auto add = [&](std::initializer_list<std::string> more) { keys.insert(keys.end(), more); };
  if (channel == Channel::kPagerDuty) {
    add({"url"});
  } else if (channel == Channel::kAlertmanager) {
    add({"headers", "labels", "resend"});
  } else {
    add({"remind", "digest", "digest_at"});
  }
  if (channel == Channel::kWebhook) add({"headers", "secret"});
  if (channel == Channel::kEmail) add({"smtp", "from", "user", "password", "tls"});
  return keys;
}

std::string ParseMailAddress(const Setting& setting) {
  std::string address = setting.AsString();
  if (!net::IsMailAddress(address)) setting.Refuse("expected a bare address, such as data@example.com");
  return address;
}

void ParseEmail(const Setting& entry, Destination& destination) {
  for (const Setting& recipient : entry.Require("email").Items()) {
    if (recipient.AsString() == "owners") {
      destination.to_owners = true;
    } else {
      destination.to.push_back(ParseMailAddress(recipient));
    }
  }
  if (destination.to.empty() && !destination.to_owners) entry.Refuse("email needs an address, or `owners`");
  destination.from = ParseMailAddress(entry.Require("from"));

  net::SmtpServer& smtp = destination.smtp;
  smtp.url = entry.Require("smtp").AsString();
  const auto parts = net::ParseUrl(smtp.url);
  if (!parts || (parts->scheme != "smtp" && parts->scheme != "smtps")) {
    entry["smtp"].Refuse("expected smtp://HOST:PORT or smtps://HOST:PORT");
  }
  smtp.require_tls = entry["tls"] ? entry["tls"].AsBool() : !net::IsLoopbackHost(parts->host);
  if (entry["user"] || entry["password"]) {
    smtp.user = entry.Require("user").AsString();
    smtp.password = entry.Require("password").AsString();
  }
  if (entry["ca_file"]) smtp.ca_file = entry["ca_file"].AsPath();
  smtp.timeout = entry["timeout"] ? net::ParseInterval(entry["timeout"]) : kAlertTimeout;
}

void ParsePagerDuty(const Setting& entry, Destination& destination) {
  destination.routing_key = Trim(entry.Require("pagerduty").AsString());
  if (destination.routing_key.size() != 32) {
    entry["pagerduty"].Refuse("expected the 32-character routing key of an Events API v2 integration");
  }
  const Setting standard = Setting::Parse("https://events.pagerduty.com/v2/enqueue", "");
  destination.endpoint = net::ParseEndpoint(entry["url"] ? entry["url"] : standard, entry, kAlertTimeout);
}

net::Headers ParseLabels(const Setting& labels) {
  static const std::set<std::string> reserved = {"alertname", "feed", "incident", "thread"};
  net::Headers parsed;
  for (const Setting& label : labels.Entries()) {
    const std::string name = ToLower(label.key());
    if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") != std::string::npos ||
        name.find_first_not_of("0123456789") != 0) {
      label.Refuse("a label's name is letters, digits and _, and does not start with a digit");
    }
    if (reserved.contains(label.key())) label.Refuse("Weir sets this label itself");
    parsed.emplace_back(label.key(), label.AsString());
  }
  return parsed;
}

void ParseSchedule(const Setting& entry, Destination& destination) {
  if (destination.channel == Channel::kPagerDuty) return;  // It escalates by itself.
  if (destination.channel == Channel::kAlertmanager) {
    destination.remind = entry["resend"] ? net::ParseInterval(entry["resend"]) : std::chrono::minutes(1);
    return;
  }
  const Setting remind = entry["remind"];
  if (!remind) {
    destination.remind = std::chrono::hours(4);
  } else if (remind.AsString() != "never") {
    destination.remind = net::ParseInterval(remind);
  }
  if (entry["digest"] || entry["digest_at"]) destination.digest = net::ParseInterval(entry.Require("digest"));
  if (const Setting at = entry["digest_at"]) {
    const std::string text = at.AsString();
    const auto [reading, zone] = SplitZoneName(text);
    const auto time = ReadRfc3339("1970-01-01T" + std::string(reading));
    if (!time || (time->offset && !zone.empty()))
      at.Refuse("expected a time of day in UTC, such as 08:00, or with a zone, such as 08:00 Europe/Berlin");
    if (!zone.empty()) destination.digest_zone = AsZone(at, zone);
    destination.digest_at = time->instant().time_since_epoch();
  }
}

// Several for a cluster of Alertmanagers, each of which must get every alert.
std::vector<Destination> ParseDestinations(const Setting& entry, Channel channel) {
  entry.AllowKeys(KeysOfChannel(channel));
  Destination destination{.channel = channel,
                          .owners = entry["owners"].AsStrings(),
                          .feeds = entry["feeds"].AsStrings(),
                          .labels = ParseLabels(entry["labels"])};
  const bool only_breaking = entry["severity"]
                                 ? entry["severity"].AsChoice({"warning", "breaking"}) == "breaking"
                                 : channel == Channel::kPagerDuty;
  if (only_breaking) destination.severity = detect::Severity::kBreaking;
  ParseSchedule(entry, destination);

  const Setting target = entry.Require(Name(channel));
  if (channel == Channel::kEmail) {
    ParseEmail(entry, destination);
  } else if (channel == Channel::kPagerDuty) {
    ParsePagerDuty(entry, destination);
  } else if (channel != Channel::kAlertmanager) {
    destination.endpoint = net::ParseEndpoint(target, entry, kAlertTimeout);
  } else {
    std::vector<Destination> members;
    for (const Setting& url : target.Items()) {
      net::Endpoint& endpoint = members.emplace_back(destination).endpoint;
      endpoint = net::ParseEndpoint(url, entry, kAlertTimeout);
      while (endpoint.url.ends_with('/')) endpoint.url.pop_back();
      if (!endpoint.url.ends_with("/api/v2/alerts")) endpoint.url += "/api/v2/alerts";
    }
    if (members.empty()) target.Refuse("needs at least one URL");
    return members;
  }
  return {destination};
}

}  // namespace

std::string_view Name(Channel channel) { return EntryKinds().at(static_cast<size_t>(channel)); }

std::string Destination::Fingerprint() const {
  // Passwords stay out, as even their hash would help someone who reads the state to guess them.
  const auto host = [](const std::string& url) {
    const net::UrlParts parts = net::ParseUrl(url).value_or(net::UrlParts{});
    return Join({parts.host, parts.port, parts.path, parts.query}, " ");
  };
  return Sha256Hex(Join({host(endpoint.url), routing_key, host(smtp.url), from, Join(to, ",")}, "\n"))
      .substr(0, 8);
}

AlertOptions ParseAlertOptions(const Setting& alerts) {
  AlertOptions options;
  std::map<std::string, int> uses;
  std::set<std::string> names;
  const auto next_name = [&](const Setting& entry, const std::string& kind, bool may_repeat) {
    const std::string stem = entry["name"] ? entry["name"].AsString() : kind;
    const int use = ++uses[stem];
    std::string name = use == 1 ? stem : fmt::format("{}-{}", stem, use);
    if ((use > 1 && entry["name"] && !may_repeat) || !names.insert(name).second) {
      entry.Refuse(fmt::format("another destination is already called '{}'", stem));
    }
    return name;
  };

  for (const Setting& entry : alerts.Items()) {
    const size_t index = KindOfEntry(entry);
    const std::string& kind = EntryKinds()[index];
    if (kind == "heartbeat") {
      entry.AllowKeys({"heartbeat", "name", "every", "headers", "timeout", "ca_file"});
      Heartbeat& heartbeat = options.heartbeats.emplace_back();
      heartbeat.name = next_name(entry, kind, false);
      heartbeat.endpoint = net::ParseEndpoint(entry.Require(kind), entry, kAlertTimeout);
      if (entry["every"]) heartbeat.every = net::ParseInterval(entry["every"]);
      continue;
    }
    bool further_member = false;
    for (Destination& destination : ParseDestinations(entry, static_cast<Channel>(index))) {
      destination.name = next_name(entry, kind, std::exchange(further_member, true));
      options.destinations.push_back(std::move(destination));
    }
  }
  return options;
}

}  // namespace weir::outbound
