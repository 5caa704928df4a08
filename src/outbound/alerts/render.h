#pragma once

#include <string>

#include "net/smtp_client.h"
#include "outbound/alerts/message.h"
#include "outbound/alerts/options.h"

namespace weir::outbound {

// What tells one sending of a message from another.
struct Envelope {
  std::string id;      // The same on every retry.
  std::string thread;  // The message's thread, made unique among installations.
  bool first = true;   // Whether it starts its thread at this destination.
  Time now;
  std::vector<std::string> only_to;  // Of a mail that its other recipients have already.
};

// Each keeps within its channel's size limits, and gives feed text no way to become a mention, a
// link, markup or a header.
Json RenderSlack(const Message& message);
Json RenderTeams(const Message& message);
Json RenderPagerDuty(const Message& message, const Envelope& envelope, const std::string& routing_key);
Json RenderAlertmanager(const Message& message, const Envelope& envelope, const net::Headers& labels);
Json RenderWebhook(const Message& message, const Envelope& envelope);
net::Mail RenderEmail(const Message& message, const Envelope& envelope, const Destination& destination);

// Empty if the destination mails only owners, and none of the message's is an address.
std::vector<std::string> MailRecipients(const Message& message, const Destination& destination);

}  // namespace weir::outbound
