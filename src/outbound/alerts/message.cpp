#include "outbound/alerts/message.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace weir::outbound {
namespace {

constexpr int kMessageVersion = 1;
constexpr std::array<std::string_view, 4> kStatusNames = {"firing", "acknowledged", "resolved", "notice"};

}  // namespace

std::string_view Name(Message::Status status) { return kStatusNames.at(static_cast<size_t>(status)); }

Json ToJson(const Message& message) {
  Json sections = Json::Array();
  for (const Message::Section& section : message.sections) {
    sections.Push(
        Json::Object({{"label", section.label}, {"lines", section.lines}, {"commands", section.commands}}));
  }
  return Json::Object({{"version", kMessageVersion},
                       {"event", message.event},
                       {"thread", message.thread},
                       {"status", Name(message.status)},
                       {"severity", Name(message.severity)},
                       {"title", message.title},
                       {"feed", message.feed},
                       {"incident", message.incident},
                       {"owners", message.owners},
                       {"started", FormatTime(message.started)},
                       {"url", message.url},
                       {"sections", std::move(sections)},
                       {"data", message.data}});
}

Message MessageFromJson(const Json& json) {
  const auto* status = std::find(kStatusNames.begin(), kStatusNames.end(), json["status"].text());
  if (json["version"].IntOr(0) != kMessageVersion || status == kStatusNames.end()) {
    Fail(ErrorCode::kCorrupt, "a stored alert is damaged, or was written by a newer Weir");
  }
  Message message{.event = json["event"].text(),
                  .thread = json["thread"].text(),
                  .status = static_cast<Message::Status>(status - kStatusNames.begin()),
                  .severity = detect::ParseSeverity(json["severity"].text()).value(),
                  .title = json["title"].text(),
                  .feed = json["feed"].text(),
                  .incident = json["incident"].text(),
                  .owners = json["owners"].AsStrings(),
                  .started = ParseTime(json["started"].text()).value(),
                  .url = json["url"].text(),
                  .data = json["data"]};
  for (const Json& section : json["sections"].items()) {
    message.sections.push_back(
        {section["label"].text(), section["lines"].AsStrings(), section["commands"].AsBool()});
  }
  return message;
}

std::string OneLine(std::string_view text, size_t max_bytes) { return Shorten(Printable(text), max_bytes); }

std::string SectionText(const Message::Section& section, size_t max_bytes, std::string_view separator) {
  constexpr size_t kRoomForTheRest = 32;
  WEIR_CHECK(max_bytes > 2 * kRoomForTheRest);
  const size_t room = max_bytes - kRoomForTheRest;
  std::string text;
  for (size_t i = 0; i < section.lines.size(); ++i) {
    const std::string line = OneLine(section.lines[i], room);
    if (i > 0) text += separator;
    if (i > 0 && text.size() + line.size() > room) {
      return text + fmt::format("... and {} more", section.lines.size() - i);
    }
    text += line;
  }
  return text;
}

std::string PlainText(const Message& message) {
  constexpr size_t kSectionBytes = 8000;
  std::string text;
  for (const Message::Section& section : message.sections) {
    const std::string_view gap = section.lines.size() > 1 || section.commands ? "\n  " : " ";
    text += fmt::format("{}:{}{}\n", section.label, gap, SectionText(section, kSectionBytes, "\n  "));
  }
  if (!message.url.empty()) text += message.url + "\n";
  return text;
}

}  // namespace weir::outbound
