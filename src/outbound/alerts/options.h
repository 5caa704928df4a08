#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/setting.h"
#include "detect/finding.h"
#include "net/endpoint.h"
#include "net/smtp_client.h"
#include "time/zone.h"

namespace weir::outbound {

enum class Channel { kSlack, kTeams, kPagerDuty, kAlertmanager, kEmail, kWebhook };

std::string_view Name(Channel channel);  // Its key in the configuration.

// One place that alerts go to.
struct Destination {
  Channel channel = Channel::kWebhook;
  std::string name;  // Unique and safe to show. The outbox knows a destination by this alone.

  // Routing. An empty list lets everything through.
  std::vector<std::string> owners;
  std::vector<std::string> feeds;
  detect::Severity severity = detect::Severity::kWarning;  // The least that is sent.

  std::optional<Duration> remind;  // For Alertmanager, how often an open alert is posted again.
  std::optional<Duration> digest;
  Duration digest_at{0};  // Since midnight in `digest_zone`.
  Zone digest_zone;

  net::Endpoint endpoint;  // All but email.
  std::string routing_key;
  net::Headers labels;  // Alertmanager's.
  net::SmtpServer smtp;
  std::string from;
  std::vector<std::string> to;
  bool to_owners = false;  // Also mails each concerned owner that is an address.

  // Changes when the destination comes to mean another receiver.
  std::string Fingerprint() const;
};

// A URL that is fetched regularly, so that the service behind it notices when Weir has died.
struct Heartbeat {
  std::string name;
  net::Endpoint endpoint;
  Duration every = std::chrono::minutes(1);
};

struct AlertOptions {
  std::vector<Destination> destinations;
  std::vector<Heartbeat> heartbeats;
};

// From the top-level `alerts:` key.
AlertOptions ParseAlertOptions(const Setting& alerts);

}  // namespace weir::outbound
