#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <vector>

#include "time/time.h"

namespace weir::net {

struct SmtpServer {
  std::string url;          // smtp://host:587, or smtps://host:465 for TLS from the first byte.
  bool require_tls = true;  // For smtp://, through STARTTLS. If false, TLS is not used.
  std::string user;
  std::string password;
  std::string ca_file;
  Duration timeout = std::chrono::seconds(30);
};

struct Mail {
  std::string from;
  std::vector<std::string> to;
  std::string content;  // Headers and body, with CRLF line ends.
};

struct RejectedRecipient {
  std::string address;
  bool final = false;  // If not, the server may take it later.
  std::string problem;
};

// Succeeds if the server takes the mail for at least one recipient, and returns the others. Throws
// Error(kRefused) when it declines for good (5xx), and Error(kUnavailable) for whatever may pass.
std::vector<RejectedRecipient> SendMail(const SmtpServer& server, const Mail& mail,
                                        const std::atomic<bool>* cancel = nullptr);

// Connects and logs in, and sends nothing. Throws as SendMail does.
void CheckSmtp(const SmtpServer& server);

// A bare address, such as ops@example.com, that is safe in a header and in an SMTP command.
bool IsMailAddress(std::string_view text);

}  // namespace weir::net
