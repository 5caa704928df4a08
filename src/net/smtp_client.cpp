#include "net/smtp_client.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "net/transfer.h"
#include "net/url.h"

namespace weir::net {
namespace {

size_t GiveMailBytes(char* buffer, size_t item_size, size_t items, void* context) {
  auto& rest = *static_cast<std::string_view*>(context);
  const size_t size = rest.copy(buffer, item_size * items);
  rest.remove_prefix(size);
  return size;
}

size_t IgnoreReply(char* /*data*/, size_t /*item_size*/, size_t size, void* /*context*/) { return size; }

bool IsFinalReply(int64_t reply) { return reply >= 500 && reply != 530; }  // 530 asks for a login.

// libcurl tells of the reply to each recipient only in its trace.
struct RecipientReplies {
  static int Follow(CURL* /*handle*/, curl_infotype type, char* data, size_t size, void* context) {
    auto& replies = *static_cast<RecipientReplies*>(context);
    const std::string_view line(data, size);
    constexpr std::string_view kCommand = "RCPT TO:<";
    if (type == CURLINFO_HEADER_OUT && line.starts_with(kCommand))
      replies.asked = line.substr(kCommand.size(), line.find('>') - kCommand.size());
    if (type != CURLINFO_HEADER_IN || replies.asked.empty()) return 0;
    if (const int64_t reply = ParseInt(line.substr(0, 3)).value_or(0); reply >= 400) {
      replies.rejected.push_back(
          {replies.asked, IsFinalReply(reply),
           fmt::format("{} answered with SMTP code {} for {}", replies.host, reply, replies.asked)});
    }
    replies.asked.clear();
    return 0;
  }

  std::string host;
  std::string asked;
  std::vector<RejectedRecipient> rejected;
};

void Converse(Transfer& transfer, const SmtpServer& server) {
  transfer.Set(CURLOPT_USE_SSL, static_cast<long>(server.require_tls ? CURLUSESSL_ALL : CURLUSESSL_NONE));
  transfer.Set(CURLOPT_FORBID_REUSE, 1L);
  transfer.Set(CURLOPT_WRITEFUNCTION, IgnoreReply);
  if (!server.user.empty()) {
    transfer.Set(CURLOPT_USERNAME, server.user.c_str());
    transfer.Set(CURLOPT_PASSWORD, server.password.c_str());
  }
  const CURLcode code = transfer.Perform();
  if (code == CURLE_OK) return;
  const std::string host = HostOf(server.url);
  const int reply = transfer.ResponseCode();
  // Both are mended in the configuration, and the mail should then still go out.
  if (code == CURLE_LOGIN_DENIED) Fail(ErrorCode::kUnavailable, "{} refused the user name or password", host);
  if (code == CURLE_USE_SSL_FAILED) Fail(ErrorCode::kUnavailable, "{} does not offer TLS (STARTTLS)", host);
  if (reply >= 400) {
    Fail(IsFinalReply(reply) ? ErrorCode::kRefused : ErrorCode::kUnavailable, "{} answered with SMTP code {}",
         host, reply);
  }
  transfer.FailWith(code);
}

std::string InAngleBrackets(const std::string& address) {
  if (!IsMailAddress(address)) Fail(ErrorCode::kInvalid, "'{}' is not an email address", address);
  return "<" + address + ">";
}

}  // namespace

std::vector<RejectedRecipient> SendMail(const SmtpServer& server, const Mail& mail,
                                        const std::atomic<bool>* cancel) {
  std::vector<std::string> recipients(mail.to.size());
  std::transform(mail.to.begin(), mail.to.end(), recipients.begin(), InAngleBrackets);
  std::string_view rest = mail.content;
  RecipientReplies replies{.host = HostOf(server.url)};

  Transfer transfer(server.url, "smtp,smtps", server.ca_file, server.timeout, cancel);
  transfer.Set(CURLOPT_MAIL_FROM, InAngleBrackets(mail.from).c_str());
  transfer.SetList(CURLOPT_MAIL_RCPT, recipients);
  transfer.Set(CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);  // libcurl 7 spells it so.
  transfer.Set(CURLOPT_UPLOAD, 1L);
  transfer.Set(CURLOPT_READFUNCTION, GiveMailBytes);
  transfer.Set(CURLOPT_READDATA, &rest);
  transfer.Set(CURLOPT_DEBUGFUNCTION, RecipientReplies::Follow);
  transfer.Set(CURLOPT_DEBUGDATA, &replies);
  transfer.Set(CURLOPT_VERBOSE, 1L);
  try {
    Converse(transfer, server);
  } catch (const Error& error) {
    // If all are rejected, the error is only the last one's.
    const auto passing = std::ranges::find(replies.rejected, false, &RejectedRecipient::final);
    if (error.code() != ErrorCode::kRefused || passing == replies.rejected.end()) throw;
    throw Error(ErrorCode::kUnavailable, passing->problem);
  }
  return replies.rejected;
}

void CheckSmtp(const SmtpServer& server) {
  Transfer transfer(server.url, "smtp,smtps", server.ca_file, server.timeout, nullptr);
  transfer.Set(CURLOPT_CUSTOMREQUEST, "NOOP");
  Converse(transfer, server);
}

bool IsMailAddress(std::string_view text) {
  const size_t at = text.find('@');
  if (at == 0 || at == std::string_view::npos || at + 1 == text.size() || at != text.rfind('@')) return false;
  return text.size() <= 254 && std::all_of(text.begin(), text.end(), [](char c) {
           return c > ' ' && c < 0x7f && std::string_view("<>()[],;:\\\"").find(c) == std::string_view::npos;
         });
}

}  // namespace weir::net
