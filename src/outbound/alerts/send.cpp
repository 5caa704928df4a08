#include "outbound/alerts/send.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace weir::outbound {
namespace {

Json RenderForHttp(const Destination& destination, const Message& message, const Envelope& envelope) {
  switch (destination.channel) {
    case Channel::kSlack:
      return RenderSlack(message);
    case Channel::kTeams:
      return RenderTeams(message);
    case Channel::kPagerDuty:
      return RenderPagerDuty(message, envelope, destination.routing_key);
    case Channel::kAlertmanager:
      return RenderAlertmanager(message, envelope, destination.labels);
    case Channel::kWebhook:
    case Channel::kEmail:
      break;
  }
  return RenderWebhook(message, envelope);
}

SendResult ResultOfMail(const std::vector<net::RejectedRecipient>& rejected) {
  if (rejected.empty()) return {};
  SendResult result;
  for (const net::RejectedRecipient& one : rejected) {
    result.problem += (result.problem.empty() ? "" : "; ") + one.problem;
    if (!one.final) result.still_to.push_back(one.address);
  }
  result.outcome = result.still_to.empty() ? SendResult::Outcome::kRefused : SendResult::Outcome::kTryAgain;
  return result;
}

// A Teams connector answers 200 to what it drops, and gives the true status in its text.
void TakeStatusOfTeams(net::HttpResponse& response) {
  constexpr std::string_view kBefore = "returned HTTP error ";
  if (const size_t at = response.body.find(kBefore); at != std::string::npos)
    response.status = static_cast<int>(ParseInt(response.body.substr(at + kBefore.size(), 3)).value_or(500));
}

bool Intersect(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  return std::find_first_of(a.begin(), a.end(), b.begin(), b.end()) != a.end();
}

}  // namespace

bool Routes(const Destination& destination, const Message& message) {
  if (message.severity < destination.severity) return false;
  if (!destination.feeds.empty() && !Intersect(destination.feeds, {message.feed})) return false;
  if (!destination.owners.empty() && !Intersect(destination.owners, message.owners)) return false;
  return destination.channel != Channel::kEmail || !MailRecipients(message, destination).empty();
}

SendResult SendAlert(const Destination& destination, const Message& message, const Envelope& envelope,
                     const std::atomic<bool>* cancel) {
  using Outcome = SendResult::Outcome;
  try {
    if (destination.channel == Channel::kEmail) {
      net::Mail mail = RenderEmail(message, envelope, destination);
      if (!envelope.only_to.empty()) mail.to = envelope.only_to;
      if (mail.to.empty())
        return {Outcome::kRefused, "no owner of the products concerned is an email address"};
      return ResultOfMail(net::SendMail(destination.smtp, mail, cancel));
    }
    net::HttpRequest request =
        net::WebhookRequest(destination.endpoint, envelope.id,
                            RenderForHttp(destination, message, envelope).Dump(), envelope.now);
    request.cancel = cancel;
    net::HttpResponse response = net::Send(request);
    if (destination.channel == Channel::kTeams) TakeStatusOfTeams(response);
    if (response.ok()) return {};
    return {net::IsPassingStatus(response.status) ? Outcome::kTryAgain : Outcome::kRefused,
            net::DescribeRefusal(request.url, response),
            std::min<Duration>(net::RetryAfter(response, envelope.now).value_or(Duration(0)),
                               std::chrono::hours(1))};
  } catch (const Error& error) {
    return {error.code() == ErrorCode::kUnavailable ? Outcome::kTryAgain : Outcome::kRefused, error.what()};
  }
}

std::string SendHeartbeat(const Heartbeat& heartbeat, const std::atomic<bool>* cancel) {
  net::HttpRequest request = heartbeat.endpoint.Request("GET");
  request.cancel = cancel;
  try {
    const net::HttpResponse response = net::Send(request);
    return response.ok() ? "" : net::DescribeRefusal(request.url, response);
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace weir::outbound
