#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "detect/finding.h"
#include "time/time.h"

namespace weir::outbound {

// What a person is told, before any channel's markup. Every string may hold feed text.
struct Message {
  enum class Status {
    kFiring,
    kAcknowledged,
    kResolved,
    kNotice,  // Stands alone, and nothing ends it: a digest or a test.
  };
  struct Section {
    std::string label;  // Weir's own words.
    std::vector<std::string> lines;
    bool commands = false;
  };

  std::string event;   // opened, reminder, resolved and so on; docs/alerts.md lists them.
  std::string thread;  // The same for all messages about one incident or warning.
  Status status = Status::kFiring;
  detect::Severity severity = detect::Severity::kWarning;
  std::string title;
  std::string feed;
  std::string incident;  // Empty for a warning.
  std::vector<std::string> owners;
  Time started;
  std::string url;
  std::vector<Section> sections;
  Json data;  // The same facts for programs; a webhook's body has these members too.
};

std::string_view Name(Message::Status status);

Json ToJson(const Message& message);
Message MessageFromJson(const Json& json);

// One line of at most `max_bytes`, with control characters made visible.
std::string OneLine(std::string_view text, size_t max_bytes);
// A section's lines within `max_bytes`, ending in "... and 12 more" if need be.
std::string SectionText(const Message::Section& section, size_t max_bytes, std::string_view separator = "\n");
// All but the title.
std::string PlainText(const Message& message);

}  // namespace weir::outbound
