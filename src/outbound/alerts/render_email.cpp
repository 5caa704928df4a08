#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "base/text.h"
#include "outbound/alerts/render.h"
#include "time/format.h"

namespace weir::outbound {
namespace {

// RFC 2047, for a subject that is not plain ASCII or that looks encoded already.
std::string EncodeSubject(std::string_view subject) {
  const bool plain = std::all_of(subject.begin(), subject.end(), [](char c) { return c >= ' ' && c <= '~'; });
  if (plain && subject.find("=?") == std::string_view::npos) return std::string(subject);
  std::vector<std::string> words;
  while (!subject.empty()) {
    size_t size = 0;
    while (size < subject.size() && size < 36) size += std::max<size_t>(Utf8Length(subject.substr(size)), 1);
    words.push_back("=?UTF-8?B?" + ToBase64(subject.substr(0, size)) + "?=");
    subject.remove_prefix(size);
  }
  return Join(words, "\r\n ");
}

std::string QuotedPrintable(std::string_view text) {
  constexpr size_t kLongestLine = 75;
  std::string encoded;
  size_t column = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto c = static_cast<unsigned char>(text[i]);
    if (c == '\n') {
      encoded += "\r\n";
      column = 0;
      continue;
    }
    const bool ends_line = i + 1 == text.size() || text[i + 1] == '\n';
    const bool literal = (c > ' ' && c <= '~' && c != '=') || (c == ' ' && !ends_line);
    const std::string piece = literal ? std::string(1, text[i]) : fmt::format("={:02X}", c);
    if (column + piece.size() > kLongestLine) {
      encoded += "=\r\n";
      column = 0;
    }
    encoded += piece;
    column += piece.size();
  }
  return encoded;
}

// Mail programs thread by subject as well as by reference, so it stays the same for an incident.
std::string SubjectOf(const Message& message, const Envelope& envelope) {
  const std::string alert = message.incident.empty()
                                ? message.title
                                : fmt::format("Incident {} on feed {}", message.incident, message.feed);
  return OneLine(fmt::format("{}[Weir] {}", envelope.first ? "" : "Re: ", alert), 200);
}

}  // namespace

std::vector<std::string> MailRecipients(const Message& message, const Destination& destination) {
  std::vector<std::string> to = destination.to;
  if (!destination.to_owners) return to;
  for (const std::string& owner : message.owners) {
    if (net::IsMailAddress(owner) && std::find(to.begin(), to.end(), owner) == to.end()) to.push_back(owner);
  }
  return to;
}

net::Mail RenderEmail(const Message& message, const Envelope& envelope, const Destination& destination) {
  net::Mail mail{.from = destination.from, .to = MailRecipients(message, destination)};
  const std::string domain = destination.from.substr(destination.from.find('@'));
  const std::string root =
      fmt::format("<{}.{:x}{}>", net::PercentEncode(envelope.thread), Hash64(destination.name), domain);
  const auto header = [&](std::string_view name, std::string_view value) {
    mail.content += fmt::format("{}: {}\r\n", name, value);
  };
  header("From", "Weir <" + mail.from + ">");
  header("To", Join(mail.to, ",\r\n "));
  header("Subject", EncodeSubject(SubjectOf(message, envelope)));
  header("Date", TimeFormat("%a, %d %b %Y %T %z").Write({ToMillis(envelope.now) / 1000}));
  header("Message-ID", envelope.first ? root : "<" + envelope.id + domain + ">");
  if (!envelope.first) {
    header("In-Reply-To", root);
    header("References", root);
  }
  header("Auto-Submitted", "auto-generated");
  header("MIME-Version", "1.0");
  header("Content-Type", "text/plain; charset=utf-8");
  header("Content-Transfer-Encoding", "quoted-printable");
  mail.content += "\r\n" + QuotedPrintable(OneLine(message.title, 1024) + "\n\n" + PlainText(message));
  return mail;
}

}  // namespace weir::outbound
